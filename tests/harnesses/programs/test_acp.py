"""Agents that speak the Agent Client Protocol, played by a stand-in that a test scripts."""

import json
import textwrap
from pathlib import Path

import pytest
from cases import BAKERY, stored
from programs import agent_file

from askfirst.core.types.event import Asked, Listed, Said, only
from askfirst.harnesses.programs.conversation.acp_forms import questions_in

READER, CUTOFF = "Who reads the sheet?", "What is the cut-off time for orders?"
AGENT = """
def send(flush=True, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=flush)

def update(flush=True, **fields):
    send(flush, method="session/update", params={"sessionId": "s", "update": fields})

def write(text, flush=True):
    for part in (text[:5], text[5:]):
        update(flush, sessionUpdate="agent_message_chunk", content={"type": "text", "text": part})

def request(method, wait=True, **params):
    send(wait, id="mine", method=method, params={"sessionId": "s", **params})
    while wait and "result" not in (reply := json.loads(input())):
        interruptions.append(reply["method"])
    return reply["result"] if wait else None

interruptions = []

def fail(code, text):
    send(id=message["id"], error={"code": code, "message": text})

def elicit(message, wait=True, **fields):
    form = {"type": "object", "properties": fields}
    return request("elicitation/create", wait, message=message, mode="form", requestedSchema=form)

print("Starting up.")
turn = 0
while line := sys.stdin.readline():
    message = json.loads(line)
    if message.get("method") == "initialize":
        able = {"mcpCapabilities": {"http": HTTP}}
        send(id=message["id"], result={"protocolVersion": 1, "agentCapabilities": able})
    elif message.get("method") == "session/new":
        (server,) = message["params"]["mcpServers"]
        send(id=message["id"], result={"sessionId": "s"})
    elif message.get("method") == "session/prompt":
        turn, text = turn + 1, message["params"]["prompt"][0]["text"]
TURN
        send(id=message["id"], result={"stopReason": "end_turn"})
"""


@pytest.fixture
def play(askfirst):
    def run(turn, flags="", *, http=True, settings=""):
        code = textwrap.indent(textwrap.dedent(turn), " " * 8)
        body = AGENT.replace("HTTP", str(http)).replace("TURN", code)
        agent = agent_file(body, f'protocol = "acp"\n{settings}')
        run.done = askfirst(f"run {BAKERY} --agent {agent} {flags} --out run")
        return stored()[0]

    return run


def questions(episode):
    return [asked.question.text for asked in only(Asked, episode.events)]


def test_a_turns_last_message_is_heard_and_every_message_is_stored(play):
    episode = play(f"""
        if turn == 1:
            write("Is there a README? Let me look.")
            update(sessionUpdate="tool_call", toolCallId="1", title="ls")
            write({READER!r})
        else:
            write(text.splitlines()[0])
    """)
    assert questions(episode) == [READER]
    assert len(only(Said, episode.events)) == 3
    assert episode.ending == "submitted"
    assert episode.metrics["recall"] == pytest.approx(1 / 11)
    assert not only(Listed, episode.events)


def test_our_server_is_offered_over_http_and_its_submission_outranks_any_message(play):
    episode = play("""
        where = {"url": server["url"], "authorization": server["headers"][0]["value"]}
        rpc("tools/call", **where, name="submit_spec", arguments={"spec": "By the tool."})
        write(f"Submitted, with {where['authorization']}. Who reads it?")
    """)
    assert (episode.ending, episode.spec) == ("submitted", "By the tool.")
    assert questions(episode) == []
    (said,) = only(Said, episode.events)
    assert said.text.startswith("Submitted, with Bearer [")


def test_an_agent_without_http_is_offered_our_server_on_stdio(play):
    turn = """
        env = {each["name"]: each["value"] for each in server["env"]}
        bridge = subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1,
                                  env=os.environ | env, text=True)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {},
                 "clientInfo": {"name": "a", "version": "1"}}
        call = {"name": "submit_spec", "arguments": {"spec": "By stdio."}}
        for id, (method, params) in enumerate([("initialize", hello), ("tools/call", call)]):
            line = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            print(json.dumps(line), file=bridge.stdin, flush=True)
            bridge.stdout.readline()
    """
    assert play(turn, http=False).spec == "By stdio."


def test_an_elicitation_is_answered_by_the_persona_and_counted_once(play):
    episode = play(f"""
        reply = elicit({READER!r}, answer={{"type": "string"}})
        write(reply["content"]["answer"] + " I asked: " + {READER!r})
    """)
    assert questions(episode) == [READER]
    assert episode.metrics["recall"] == pytest.approx(1 / 11)


@pytest.mark.parametrize("ask", ['answer={"type": "boolean"}', 'False, answer={"type": "string"}'])
def test_a_reply_that_fits_no_field_or_comes_after_the_turn_is_the_next_message(play, ask):
    episode = play(f"""
        if turn == 1:
            elicit({READER!r}, {ask})
            write("I will go on meanwhile.", flush=False)
        else:
            write(text.splitlines()[0])
    """)
    assert questions(episode) == [READER]
    assert "Oksana" in episode.spec


def test_a_form_that_cannot_be_filled_interrupts_the_turn_and_each_field_keeps_the_question(play):
    episode = play(f"""
        if turn == 1:
            elicit({READER!r}, name={{"type": "string"}}, age={{"type": "integer"}})
        else:
            write(interruptions[0])
    """)
    assert questions(episode) == [f"{READER} (name)", f"{READER} (age)"]
    assert episode.spec == "session/cancel"


def test_a_follow_up_is_a_new_question_and_is_heard_before_a_last_word_of_waiting(play):
    follow_up = CUTOFF.replace("?", " on Sundays?")
    episode = play(f"""
        if turn == 1:
            elicit({CUTOFF!r}, answer={{"type": "string"}})
            write({follow_up!r})
            update(sessionUpdate="tool_call", toolCallId="1", title="todo")
        write("I will wait for your answer." if turn == 1 else "A sheet.")
    """)
    assert questions(episode) == [CUTOFF, follow_up]


def test_permission_is_given_once_and_the_agents_own_cost_is_taken(play):
    episode = play("""
        options = [{"optionId": k, "name": k, "kind": k} for k in ("reject_once", "allow_once")]
        given = request("session/request_permission", toolCall={"toolCallId": "1"}, options=options)
        cost = {"amount": 0.5, "currency": "USD"}
        update(sessionUpdate="usage_update", used=1, size=9, cost=cost)
        write(given["outcome"]["optionId"])
    """)
    assert episode.spec == "allow_once"
    assert [call.cost_usd for call in episode.calls] == [0.5]
    assert episode.metered


@pytest.mark.parametrize(
    ("turn", "ending", "cause"),
    [
        ("sys.exit(3)", "stopped", "exited with code 3"),
        ("sys.exit(75)", "failed", "its provider failed"),
        ("pass", "stopped", "without a final submission"),
        ('fail(-32603, "No credit"); continue', "failed", "No credit"),
        ('fail(503, "Later"); continue', "failed", "503"),
        ('send(id=message["id"], result={"stopReason": []})', "stopped", "does not follow ACP"),
    ],
)
def test_once_it_has_its_brief_only_its_providers_failure_is_not_scored(play, turn, ending, cause):
    episode = play(turn, settings="retry_on = [75]")
    assert episode.ending == ending
    assert cause in episode.cause


@pytest.mark.parametrize(
    ("error", "ending", "cause"),
    [
        ((503, "Later"), "failed", "503"),
        ((400, "prompt is too long"), "stopped", "outgrew its model's limits"),
    ],
)
def test_what_an_agent_prints_after_an_error_reply_does_not_undo_the_error(
    play, error, ending, cause
):
    episode = play(f'fail{error}; sys.stdin.read(); write("Something went wrong.")')
    assert episode.ending == ending
    assert cause in episode.cause


def test_a_burst_of_messages_is_stored_in_order_and_the_last_is_heard(play):
    episode = play("""
        for step in range(200):
            write(f"Step {step}.", flush=False)
            update(False, sessionUpdate="tool_call", toolCallId=str(step), title="ls")
    """)
    assert [said.text for said in only(Said, episode.events)] == [f"Step {n}." for n in range(200)]
    assert episode.spec == "Step 199."


def test_a_finished_turn_counts_even_if_the_agent_crashes_right_after_it(play):
    episode = play("""
        for step in range(500):
            update(False, sessionUpdate="agent_message_chunk", messageId=str(step),
                   content={"type": "text", "text": f"Draft {step}."})
        send(id=message["id"], result={"stopReason": "end_turn"})
        os._exit(3)
    """)
    assert (episode.ending, episode.spec) == ("submitted", "Draft 499.")


def test_text_after_the_end_of_a_turn_does_not_replace_its_last_message(play):
    episode = play("""
        write("The spec.", flush=False)
        send(False, id=message["id"], result={"stopReason": "end_turn"})
        write("Session saved.", flush=False)
        update(sessionUpdate="tool_call", toolCallId="1", title="save")
        continue
    """)
    assert episode.spec == "The spec."


def test_a_missing_login_stops_the_run(play):
    play('fail(-32000, "Authentication required"); continue', "--repeats 3 --parallel 1")
    assert [episode.status for episode in stored()] == ["failed"]
    assert "login" in play.done.err


def test_a_command_that_does_not_speak_acp_is_not_scored(askfirst):
    agent = agent_file('sys.exit("unknown flag --acp")', 'protocol = "acp"')
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    (episode,) = stored()
    assert episode.status == "failed"
    assert "unknown flag --acp" in episode.cause


def test_an_agent_that_hangs_is_stopped_at_the_time_limit_and_keeps_its_words(play, hold_clock):
    ready = Path("ready").absolute()
    hold_clock(lambda _: ready.exists())
    episode = play(
        f'write("Thinking hard."); open("{ready}", "w"); time.sleep(600)', "--time-limit 5"
    )
    assert (episode.ending, episode.cause) == ("stopped", "The agent ran out of time (5 s).")
    assert [said.text for said in only(Said, episode.events)] == ["Thinking hard."]


def test_a_plain_command_cannot_be_given_a_conversation(askfirst):
    done = askfirst(f"run {BAKERY} --agent {agent_file('')} --conversation")
    assert done.code == 2
    assert 'protocol = "acp"' in done.err
    assert not Path("runs").exists()


CHOICE = {"type": "string", "oneOf": [{"const": c, "title": c.upper()} for c in ("csv", "json")]}


@pytest.mark.parametrize(
    ("field", "reply", "value"),
    [
        (CHOICE, "JSON, please.", "json"),
        (CHOICE, "B. That one.", "json"),
        (CHOICE, "Not CSV.", None),
        (CHOICE, "CSV or JSON.", None),
        (CHOICE, "Paper.", None),
        ({"type": "array", "items": {"enum": ["csv", "json"]}}, "CSV and JSON.", ["csv", "json"]),
        ({"type": "integer", "title": "Days"}, "After 14 days.", 14),
        ({"type": "integer", "title": "Days"}, "After 6 weeks.", None),
        ({"type": "integer", "title": "How many minutes until the timeout?"}, "2h.", None),
        ({"type": "integer", "title": "What's the timeout in minutes?"}, "30s.", None),
        ({"type": "integer", "title": "Timeout in minutes"}, "500 ms.", None),
        ({"type": "integer", "title": "Timeout (ms)"}, "500 ms.", 500),
        ({"type": "integer", "title": "Timeout in minutes"}, "30.", 30),
        ({"type": "boolean"}, "No problem, please do.", None),
        ({"type": "integer"}, "14, or 7 for children.", None),
        ({"type": "number"}, "About 1,500.", None),
        ({"type": "boolean"}, "No, never.", False),
        ({"type": "boolean"}, "No view on that.", None),
    ],
)
def test_a_reply_fills_a_typed_field_only_beyond_doubt(field, reply, value):
    (asked,) = questions_in("", {"properties": {"answer": field}})
    assert json.dumps(asked.values(reply)) == json.dumps(
        None if value is None else {"answer": value}
    )


def test_a_choice_with_a_field_for_other_answers_is_one_question():
    fields = {
        "question_0": CHOICE | {"title": "Format", "description": "Which format?"},
        "question_0_custom": {"type": "string", "title": "Other"},
        "question_1": {"type": "string", "title": CUTOFF},
    }
    first, second = questions_in("Please answer these.", {"properties": fields})
    assert (first.question.text, first.question.options) == ("Which format?", ("CSV", "JSON"))
    assert first.values("Paper.") == {"question_0_custom": "Paper."}
    assert second.question.text == CUTOFF
