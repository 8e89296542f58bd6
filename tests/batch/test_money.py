import signal
import subprocess
import threading
from pathlib import Path

import anyio
import pytest
from cases import ASKFIRST, BAKERY, python_agent, stored
from fake_models import USAGE, Fault, completion, cut_short, threaded_model

pytestmark = pytest.mark.slow


def a_dollar_a_call(fake):
    return f"--model {fake.name} --price {fake.name}=10000/0 --out run"


def test_the_cap_holds_with_many_at_once_and_does_not_restart_on_resume(askfirst):
    with threaded_model(["A spec."]) as fake:
        line = f"run --suite starter --agent fixed {a_dollar_a_call(fake)} --parallel 12"
        done = askfirst(f"{line} --max-cost 7")
        assert (done.code, len(fake.requests), "--max-cost 7" in done.err) == (1, 6, True)
        assert (askfirst("run --out run").code, askfirst(line).code) == (1, 1)
        assert len(fake.requests) == 6
        assert "cost: about $18.00" in askfirst(f"{line} --dry-run").out
        assert askfirst("run --out run --max-cost 24").code == 0
    assert len(fake.requests) == 24


def test_a_cap_refuses_to_start_without_a_price(askfirst):
    done = askfirst(f"run {BAKERY} --agent native --model openai/x@http://127.0.0.1:9 --max-cost 1")
    assert (done.code, "--price" in done.err, Path("runs").exists()) == (2, True, False)


def test_a_dry_run_counts_calls_and_prices_them(askfirst):
    out = askfirst("run --suite starter --agent adaptive --model openai/gpt-4o --dry-run").out
    assert "model calls: about 84" in out
    assert 0.5 < float(out.split("cost: about $")[1].split()[0]) < 2


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_what_a_stopped_run_spent_still_counts(askfirst, stop, code):
    second_call = threading.Event()

    async def reply(request):
        if len(fake.requests) == 2:
            second_call.set()
            await anyio.sleep_forever()
        return "A spec."

    with threaded_model(reply) as fake:
        line = f"run {BAKERY} --agent fixed {a_dollar_a_call(fake)}"
        with subprocess.Popen([*ASKFIRST, *line.split()]) as first:
            assert second_call.wait(60)
            first.send_signal(stop)
        assert (first.returncode, askfirst("run --out run").code) == (code, 0)
    assert askfirst("report run --json").json["arms"][0]["cost_usd"] == pytest.approx(3)


def test_waiting_out_a_rate_limit_is_not_the_agents_time(askfirst, hold_clock):
    hold_clock()
    with threaded_model([Fault(429, headers={"retry-after": "7"}), "A spec."]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --time-limit 6 --out run")
    assert stored()[0].ending == "submitted"


@pytest.mark.parametrize("reply", [cut_short("On and"), Fault(400, "maximum context length is 8")])
def test_an_agent_that_outgrows_its_model_does_not_drop_out_of_the_mean(askfirst, reply):
    with threaded_model([reply]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --out run")
    assert (stored()[0].ending, stored()[0].metrics["recall"]) == ("stopped", 0)


def spent(askfirst):
    return askfirst("report run --json").json["arms"][0]["cost_usd"]


@pytest.mark.parametrize("cheap_calls", [1, 2, 10, 25])
def test_a_cheap_start_does_not_let_a_wide_run_pass_twice_the_cap(askfirst, cheap_calls):
    async def reply(_request):
        tokens = 1 if len(fake.requests) <= cheap_calls else 20
        await anyio.sleep(0.1)
        return completion("A spec.", usage={"prompt_tokens": tokens, "completion_tokens": 1})

    with threaded_model(reply) as fake:
        grid = "--suite starter --agent zero-shot --repeats 6"
        done = askfirst(f"run {grid} {a_dollar_a_call(fake)} --parallel 40 --max-cost 1")
    assert done.code == 1
    assert 0.8 < spent(askfirst) <= 2


def test_a_cap_that_is_far_off_lets_more_episodes_run_at_once(askfirst):
    waiting, four_at_once = [], anyio.Event()

    async def reply(request):
        if len(fake.requests) > 4:
            waiting.append(request)
            if len(waiting) == 4:
                four_at_once.set()
            await four_at_once.wait()
        return "A spec."

    with threaded_model(reply) as fake:
        line = f"run --suite starter --agent zero-shot {a_dollar_a_call(fake)} --time-limit 30"
        assert askfirst(f"{line} --parallel 4 --max-cost 100").code == 0


@pytest.mark.parametrize(
    "reply",
    [
        completion("A spec.", reasoning={"summary": "Thought."}),
        completion({"unexpected": "shape"}),
        completion("Half a", "error"),
        Fault(200, {"error": {"message": "Upstream failed", "code": 502}, "usage": USAGE}),
        Fault(500, {"error": {"message": "Upstream failed"}, "usage": USAGE}),
    ],
)
def test_any_reply_with_usage_is_counted(askfirst, reply):
    reply = Fault(reply.status, reply.body)
    with threaded_model([reply]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot {a_dollar_a_call(fake)}")
    assert spent(askfirst) == pytest.approx(len(fake.requests))


@pytest.mark.parametrize("limit", ["--model-timeout 0.3", "--time-limit 5"])
def test_a_reply_that_comes_too_late_makes_the_cost_unknown_and_stops_a_capped_run(
    askfirst, limit, hold_clock
):
    hold_clock()
    with threaded_model(lambda _: anyio.sleep_forever()) as fake:
        line = f"run --suite starter --agent zero-shot {a_dollar_a_call(fake)} {limit}"
        done = askfirst(f"{line} --max-cost 5")
    assert (done.code, len(stored())) == (1, 1)
    assert "--max-cost cannot be kept" in done.err
    assert "$0.00 spent" not in done.err
    assert spent(askfirst) is None


def test_a_lost_call_counts_towards_the_cap_as_the_most_expensive_one(askfirst):
    def reply(_request):
        return Fault(200, "<html>") if len(fake.requests) == 2 else "A spec."

    with threaded_model(reply) as fake:
        askfirst(f"run --suite starter --agent zero-shot {a_dollar_a_call(fake)} --max-cost 5")
        done = askfirst("run --out run")
    assert len(fake.requests) == 5
    assert "$4.00 is spent, and perhaps $1.00" in done.err
    assert "Without them it is $4.00" in " ".join(askfirst("report run").out.split())


@pytest.mark.parametrize("lines_left", [None, 0, 2], ids=["deleted", "emptied", "cut"])
def test_a_lost_spend_log_is_restored_from_the_episodes(askfirst, lines_left):
    spend_log = Path("run/spend.jsonl")
    with threaded_model(["A spec."]) as fake:
        askfirst(f"run --suite starter --agent zero-shot {a_dollar_a_call(fake)} --max-cost 4")
        whole = spend_log.read_text().split()
        spend_log.unlink()
        if lines_left is not None:
            spend_log.write_text("\n".join(whole[:lines_left]))
        assert spent(askfirst) == pytest.approx(4)
        done = askfirst("run --out run")
    assert len(fake.requests) == 4
    assert "$4.00 is spent" in done.err
    assert spend_log.read_text().split() == whole


def test_a_spend_log_that_is_deleted_during_a_run_does_not_restart_the_cap(askfirst):
    def reply(_request):
        if len(fake.requests) == 3:
            Path("run/spend.jsonl").unlink()
        return "A spec."

    with threaded_model(reply) as fake:
        line = f"run --suite starter --agent zero-shot {a_dollar_a_call(fake)} --max-cost 6"
        askfirst(line)
        askfirst(line)
    assert len(fake.requests) == 6


def test_a_personas_call_that_the_agent_does_not_wait_for_is_not_free(askfirst):
    def reply(_request):
        Path("asked").touch()
        return anyio.sleep_forever()

    agent = python_agent("""
asking = asyncio.create_task(tools.ask_user('Why?'))
while not os.path.exists('asked'): await asyncio.sleep(0.01)
os._exit(1)""")
    with threaded_model(reply) as fake:
        askfirst(f"run {BAKERY} --agent {agent} --user-model {fake.name} --out run")
    assert [(call.role, call.lost) for call in stored()[0].calls] == [("persona", "cancelled")]


def test_a_spent_cap_does_not_stop_judging_that_is_free(askfirst):
    with threaded_model(["A spec."]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot {a_dollar_a_call(fake)} --max-cost 0.5")
    assert askfirst("judge run").code == 0
