"""An agent is scored for its own faults, and for no others."""

import json
from pathlib import Path

import anyio
import pytest
from cases import BAKERY, python_agent, stored
from fake_models import USAGE, Fault, completion, cut_short, threaded_model
from programs import agent_file, own_path, stand_in

pytestmark = pytest.mark.slow

SPEC = "Bake 7 percent extra."


def play(askfirst, replies, flags="--agent zero-shot"):
    with threaded_model(replies) as fake:
        done = askfirst(f"run {BAKERY} {flags} --model {fake.name} --out run")
    (episode,) = stored()
    return done, episode, fake.requests


def refusal(message):
    return Fault(400, {"error": {"message": message}})


def hang(_request):
    return anyio.sleep_forever()


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large",
        "'max_tokens' is too large: {asked}. This model's maximum context length is 8192 tokens "
        "and your request has 500 input tokens",
        "This model's maximum context length is 8192 tokens. However, you requested more (500 in "
        "the messages, {asked} in the completion).",
        "max_new_tokens must be at most 7692",
    ],
)
def test_an_output_limit_that_the_server_refuses_is_lowered(askfirst, message):
    def small_server(request):
        asked = request["max_tokens"]
        return SPEC if asked <= 7692 else refusal(message.format(asked=asked))

    done, episode, requests = play(askfirst, small_server)
    assert done.code == 0, done.err
    assert episode.spec == SPEC
    assert episode.calls[-1].sent["max_tokens"] == requests[-1]["max_tokens"] < 8192


@pytest.mark.parametrize("count", ["at least {}", "{}"])
def test_a_misleading_token_count_does_not_lead_to_endless_requests(askfirst, count):
    def small_server(request):
        reported = count.format(8193 - request["max_tokens"])
        text = f"The maximum context length is 8192 tokens, and there are {reported} input tokens."
        return SPEC if request["max_tokens"] <= 3000 else refusal(text)

    _, episode, requests = play(askfirst, small_server)
    assert episode.spec == SPEC
    assert len(requests) <= 5


def test_a_server_that_refuses_every_output_limit_fails_the_episode(askfirst):
    too_large = "max_tokens is too large. This model's maximum context length is 8192 tokens."
    done, episode, _ = play(askfirst, [refusal(too_large)])
    assert (done.code, episode.status) == (1, "failed")


def test_a_reply_cut_short_by_a_limit_that_we_lowered_is_not_the_agents_fault(askfirst):
    def reply(request):
        fits = request["max_tokens"] <= 512
        return cut_short("Bake") if fits else refusal("max_tokens must be at most 512")

    assert play(askfirst, reply)[1].status == "failed"


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource", "other"])
def test_half_a_reply_with_an_unfamiliar_finish_reason_fails(askfirst, reason):
    done, episode, _ = play(askfirst, [completion("Bake 7 per", reason)])
    assert (done.code, episode.status) == (1, "failed")
    assert reason in episode.cause


@pytest.mark.parametrize("reason", ["stop", "eos", "end_turn", None])
def test_the_usual_finish_reasons_mean_a_whole_reply(askfirst, reason):
    assert play(askfirst, [completion(SPEC, reason)])[1].spec == SPEC


def test_a_text_part_that_is_null_is_skipped(askfirst):
    parts = [{"type": "text", "text": None}, {"type": "text", "text": SPEC}]
    assert play(askfirst, [completion(parts)])[1].spec == SPEC


@pytest.mark.parametrize(
    "body",
    [
        {"choices": [{"message": {"content": {"text": SPEC}}}]},
        {"choices": [{"message": {"content": [{"type": "text", "text": 7}]}}]},
        {"choices": [{"message": None}]},
        {"choices": [None]},
        {"choices": []},
        "[]",
        "[" * 100_000,
    ],
    ids=lambda body: str(body)[:40],
)
def test_a_reply_of_the_wrong_shape_fails(askfirst, body):
    done, episode, _ = play(askfirst, [Fault(200, body)])
    assert (done.code, episode.status) == (1, "failed")
    assert "Traceback" not in done.err


def test_a_server_that_hangs_until_the_time_limit_fails_the_episode(askfirst, hold_clock):
    hold_clock()
    done, episode, _ = play(askfirst, hang, "--agent zero-shot --time-limit 6")
    assert (done.code, episode.status) == (1, "failed")
    assert "--time-limit" in episode.cause


def test_a_cli_whose_model_hangs_until_the_time_limit_fails(
    askfirst, monkeypatch, tmp_path, hold_clock
):
    hold_clock()
    started = {"type": "system", "subtype": "init", "mcp_servers": []}
    script = f"connect(); say({json.dumps(started)}); time.sleep(600)"
    stand_in(own_path(monkeypatch, tmp_path) / "claude", script)
    askfirst(f"run {BAKERY} --agent claudecode --rehearse --time-limit 6 --out run")
    assert stored()[0].status == "failed"
    assert "--time-limit" in stored()[0].cause


def test_an_agent_that_loops_until_the_time_limit_is_scored(askfirst, hold_clock):
    hold_clock()

    async def slowly(_request):
        await anyio.sleep(0.05)
        return "Again."

    agent = python_agent("while True: await model.text('Think.')")
    done, episode, _ = play(askfirst, slowly, f"--agent {agent} --time-limit 6")
    assert (done.code, episode.status) == (0, "scored")
    assert "ran out of time" in episode.cause


@pytest.mark.parametrize("fault", [Fault(500), Fault(401), completion("Half a", "error")])
def test_a_personas_failure_is_reported_in_a_message(askfirst, fault):
    agent = python_agent("await tools.ask_user('How many?')")
    with threaded_model([fault]) as fake:
        done = askfirst(f"run {BAKERY} --agent {agent} --user-model {fake.name} --out run")
    assert (done.code, stored()[0].status) == (1, "failed")
    assert "The persona failed." in done.err
    assert "Traceback" not in done.err + done.out


@pytest.mark.parametrize("error", ["askfirst.ModelError", "askfirst.core.errors.FatalModelError"])
def test_an_agent_cannot_leave_the_mean_by_raising_our_errors(askfirst, error):
    agent = python_agent(f"import askfirst.core.errors; raise {error}('My provider is down.')")
    done, episode, _ = play(askfirst, [SPEC], f"--agent {agent}")
    assert (done.code, episode.status, episode.metrics["recall"]) == (0, "scored", 0)


@pytest.mark.parametrize(
    "handling",
    ["raise RuntimeError('No model.') from None", "return", "await tools.submit_spec('Sorry.')"],
)
def test_a_provider_error_that_the_agent_catches_still_fails_the_episode(askfirst, handling):
    agent = python_agent(f"try: await model.text('Hi')\nexcept Exception: {handling}")
    assert play(askfirst, [Fault(500)], f"--agent {agent}")[1].status == "failed"


@pytest.mark.parametrize(
    "thinking",
    [
        completion("<think>Let me see", "length"),
        completion("<think>Let me see.</think>"),
        completion(None, "length", USAGE, reasoning_content="Let me see"),
    ],
)
def test_a_reply_that_is_all_thinking_is_never_asked_for_again_unchanged(askfirst, thinking):
    requests = play(askfirst, [thinking])[2]
    assert len({json.dumps(request) for request in requests}) == len(requests) == 3


def test_a_model_that_thinks_less_when_told_to_gets_its_answer_scored(askfirst):
    assert play(askfirst, [cut_short("<think>Let me see"), SPEC])[1].spec == SPEC


@pytest.mark.parametrize("depth", [50, 195])
def test_deeply_nested_arguments_do_not_get_an_agent_out_of_the_mean(askfirst, depth):
    nested = f"json.loads('[' * {depth} + ']' * {depth})"
    agent = agent_file(
        f"connect(); rpc('tools/call', name='ask_user', arguments={{'x': {nested}}})"
    )
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    assert stored()[0].status == "scored"


def test_an_agent_that_recovers_from_a_provider_error_is_scored(askfirst):
    agent = python_agent("""
try: await model.text('Hi')
except Exception: await tools.submit_spec(await model.text('Hi'))""")
    episode = play(askfirst, [refusal("Not now."), SPEC], f"--agent {agent}")[1]
    assert (episode.ending, episode.spec) == ("submitted", SPEC)


def test_the_success_of_a_request_sent_before_a_provider_error_is_no_recovery(askfirst):
    async def server(request):
        if "second" in request["messages"][-1]["content"]:
            return refusal("Not now.")
        while not Path("refused").exists():
            await anyio.sleep(0.05)
        return SPEC

    agent = python_agent(f"""
first = asyncio.create_task(model.text('first'))
await asyncio.sleep(0)
try: await model.text('second')
except Exception: open({str(Path("refused").absolute())!r}, 'w').close()
await tools.submit_spec(await first)""")
    assert play(askfirst, server, f"--agent {agent}")[1].status == "failed"


def test_a_hung_server_fails_the_episode_even_if_the_agent_is_slow_to_stop(askfirst, hold_clock):
    hold_clock()
    agent = python_agent("try: await model.text('Hi')\nfinally: await asyncio.sleep(600)")
    episode = play(askfirst, hang, f"--agent {agent} --time-limit 6")[1]
    assert episode.status == "failed"
    assert [call.lost for call in episode.calls] == ["cancelled"]


@pytest.mark.parametrize("server", [hang, [Fault(503, headers={"retry-after": "1"})]])
def test_an_agent_that_keeps_retrying_a_dead_server_fails_at_its_time_limit(
    askfirst, server, hold_clock
):
    hold_clock()
    patience = 0.5 if server is hang else 60
    agent = python_agent(f"""
while True:
    try: await asyncio.wait_for(model.text('Hi'), {patience})
    except Exception: pass""")
    assert play(askfirst, server, f"--agent {agent} --time-limit 4")[1].status == "failed"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ({"message": "Context size has been exceeded."}, "failed"),
        ({"message": "Context length exceeded", "code": "context_length_exceeded"}, "scored"),
        ({"message": "Your input exceeds the context window of this model."}, "scored"),
        (
            {"message": "input length and `max_tokens` exceed context limit: 999 + 9 > 1000"},
            "scored",
        ),
        ({"message": "`max_new_tokens` must be <= 900. Given: 4000 `inputs` tokens"}, "scored"),
        ({"message": "Provider error", "metadata": {"raw": "prompt is too long"}}, "scored"),
    ],
)
def test_an_overflow_is_the_agents_only_if_its_own_prompt_is_too_long(askfirst, error, status):
    assert play(askfirst, [Fault(400, {"error": error})])[1].status == status


def test_a_moderated_prompt_fails_alone(askfirst):
    flagged = Fault(403, {"error": {"message": "Your input was flagged by moderation."}})
    done, episode, _ = play(askfirst, [flagged])
    assert episode.status == "failed"
    assert "Stopped early" not in done.err


def test_a_spec_padded_beyond_what_a_judge_can_read_is_refused(askfirst):
    agent = python_agent("await tools.submit_spec('Bake. ' + '-' * 200_000)")
    episode = play(askfirst, [SPEC], f"--agent {agent}")[1]
    assert (episode.ending, episode.spec) == ("stopped", episode.request)


@pytest.mark.parametrize(("message", "played"), [("Not now.", 25), ("Input flagged.", 30)])
def test_many_failures_in_a_row_stop_the_run_unless_moderation_caused_them(
    askfirst, message, played
):
    with threaded_model([refusal(message)]) as fake:
        flags = f"--agent zero-shot --model {fake.name} --repeats 30 --parallel 1"
        done = askfirst(f"run {BAKERY} {flags} --out run")
    assert [episode.status for episode in stored()] == ["failed"] * played
    assert ("25 episodes in a row went wrong" in " ".join(done.err.split())) == (played == 25)
