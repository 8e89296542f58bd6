"""`askfirst serve` with `next_task`, through real server processes."""

import json
import os
import re
import shlex
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from any_role import any_role
from cases import ASKFIRST, BAKERY, ToolCaller, stored
from fake_models import Fault, threaded_model
from mcp import Client, StdioServerParameters

from askfirst.core.storage.run_folder import RunFolder

pytestmark = pytest.mark.slow

TWO = "--suite starter --limit 2"
NONE_LEFT = "No task is left."
SPEC = "Bake 7 percent extra."
RUN = RunFolder(Path("run"))


def command(flags):
    return [*ASKFIRST, "serve", *shlex.split(flags), "--out", "run"]


def request(tool, arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}


def text_of(response):
    result = response["result"]
    return ("REFUSED " if result.get("isError") else "") + result["content"][0]["text"]


class Stdio:
    """A client that speaks to its server directly, so that a test can kill it at any moment."""

    def __init__(self, process):
        self.process = process
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.send({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
        self.instructions = self.receive()["result"]["instructions"]
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def __call__(self, tool, **arguments):
        self.send(request(tool, arguments))
        return text_of(self.receive())

    def leave(self):
        self.process.stdin.close()
        return self.process.wait(60)


@contextmanager
def running(flags, **streams):
    with subprocess.Popen(command(flags), stdout=subprocess.PIPE, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def session(flags):
    with running(flags, stdin=subprocess.PIPE) as process:
        yield Stdio(process)


def once(flags, tool, **arguments):
    """Starts a server for one call, and kills it as soon as the result is there."""
    with session(flags) as call:
        return call(tool, **arguments)


def on_http(process, token=None):
    url, printed = (process.stdout.readline().strip().split("=", 1)[1] for _ in range(2))
    headers = {"Authorization": f"Bearer {token or printed}"}

    def call(tool, **arguments):
        body = request(tool, arguments)
        return text_of(httpx2.post(url, json=body, headers=headers, timeout=60).json())

    call.url = url
    return call


def play_all(call, ask=False):
    """Returns the briefs that were handed out."""
    briefs = []
    while not (brief := call("next_task")).startswith(NONE_LEFT):
        briefs.append(brief)
        assert len(briefs) < 10
        if ask:
            call("ask_user", question="Who reads it?")
        call("submit_spec", spec=SPEC)
    return briefs


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


def let_time_pass(seconds):
    for opened in RUN.open_episodes.all():
        RUN.open_episodes.save(opened.model_copy(update={"deadline": opened.deadline - seconds}))


def seconds_left(brief):
    return int(re.search(r"Seconds left: (\d+)", brief)[1])


def warnings(askfirst):
    return [warning["text"] for warning in askfirst("report run --json").json["warnings"]]


def judged_by(model):
    Path("judge.py").write_text(
        "async def score(task, episode, model):\n"
        "    return {'length': len(await model.text(episode.spec))}\n"
    )
    return f"--judge judge.py:{model.name} --price {model.name}=10000/0"


def test_the_printed_configuration_takes_a_client_through_each_task_and_repeat(askfirst):
    Path("ids").write_text("bakery-orders\nfreezer-alarms\n")
    printed = askfirst("serve --suite starter --task @ids --repeats 2 --out run --configure").out
    entry = json.loads(next(line for line in printed.splitlines() if "mcpServers" in line))
    server = StdioServerParameters(**entry["mcpServers"]["askfirst"], cwd="/", env=dict(os.environ))

    async def agent():
        async with Client(server) as client:
            call = ToolCaller(client)
            assert "Call next_task" in client.instructions
            assert "next_task" in [tool.name for tool in (await client.list_tools()).tools]
            assert "Call next_task" in await call("ask_user", question="Who reads it?")
            assert not Path("run").exists()
            for topic in ["bake sheet", "freezer"] * 2:
                assert topic in await call("next_task")
                assert topic in (await client.get_prompt("brief")).messages[0].content.text
                closing = await call("submit_spec", spec=SPEC)
                assert "next_task" in closing
                assert "stop now" not in closing.lower()
            for _ in range(2):
                assert (await call("next_task")).startswith(f"{NONE_LEFT} 4 of 4 are done.")

    anyio.run(agent)
    assert [(e.status, e.repeat) for e in stored()] == [("scored", 0), ("scored", 1)] * 2
    assert {(e.client, e.arm.time_limit) for e in stored()} == {("default", 1800)}
    assert "without listing" not in askfirst("check run").out
    (warning,) = warnings(askfirst)
    assert "played several tasks or repeats (4 episodes)" in warning


def test_budgets_hold_for_a_single_task_whose_server_is_killed_after_every_call():
    flags = f"{BAKERY} --turns 1"
    assert "bake sheet" in once(flags, "next_task")
    assert "16:40" in once(flags, "ask_user", question="Is there a cut-off time for orders?")
    assert "No questions are left" in once(flags, "ask_user", question="Who reads it?")
    again = once(flags, "next_task")
    assert "bake sheet" in again
    assert "[Questions left: 0. Inspections left: 5. Tool calls left: 34.]" in again
    assert once(flags, "submit_spec", spec=SPEC).startswith("Submitted.")
    with session(flags) as call:
        assert call("ask_user", question="Who reads it?").startswith("REFUSED No task is open")
        assert call("next_task").startswith(NONE_LEFT)
        assert call.leave() == 0
    (episode,) = stored()
    assert [event.type for event in episode.events] == ["briefed", "asked", "refused", "submitted"]
    assert episode.metrics["recall"] > 0


def test_next_task_in_an_episode_that_began_without_it_gives_no_fresh_budget():
    with session(BAKERY) as call:
        call("ask_user", question="Who reads it?")
        assert "[Questions left: 4." in call("next_task")
        call("submit_spec", spec=SPEC)
        assert call("next_task").startswith(NONE_LEFT)
        assert call.leave() == 0
    assert "Call next_task" in once(BAKERY, "ask_user", question="Who reads it?")
    (episode,) = stored()
    assert (episode.status, episode.arm.time_limit) == ("scored", 86_400)


def test_an_episode_without_next_task_leaves_an_open_one_alone():
    flags = f"{BAKERY} --time-limit 600 --client"
    with session(f"{flags} a --repeats 2") as first, session(f"{flags} b") as second:
        first("next_task")
        second("submit_spec", spec="Draft.", final=False)
        first("submit_spec", spec="First.")
        assert first("next_task").startswith(NONE_LEFT)
        second("submit_spec", spec="Second.")
    assert [(e.repeat, e.spec) for e in stored()] == [(0, "First."), (1, "Second.")]


def test_overlapping_processes_of_one_client_share_one_episode_and_its_budget():
    async def slowly(body):
        await anyio.sleep(0.3)
        return any_role(body)

    with threaded_model(slowly) as user:
        flags = f"{TWO} --turns 1 --user-model {user.name}"
        with session(flags) as a, session(flags) as b, ThreadPoolExecutor() as pool:
            assert all("bake" in it for it in pool.map(lambda call: call("next_task"), [a, b]))
            asked = pool.map(lambda call, it: call("ask_user", question=it), [a, b], ["A?", "B?"])
            assert sorted("No questions are left" in reply for reply in asked) == [False, True]
    assert len(user.requests) == 1
    assert len(RUN.open_episodes.all()) == 1


def test_clients_that_work_at_once_never_get_the_same_episode():
    flags = "--suite starter --limit 3 --repeats 2 --client"
    with session(f"{flags} a") as a, session(f"{flags} b") as b, ThreadPoolExecutor() as pool:
        list(pool.map(lambda call: call("next_task"), [a, b]))
        assert sum(map(len, pool.map(play_all, [a, b]))) == 6
    assert [episode.status for episode in stored()] == ["scored"] * 6
    assert {episode.client for episode in stored()} == {"a", "b"}


def test_an_abandoned_episode_is_scored_on_its_draft_when_another_client_comes():
    with session(f"{TWO} --client gone") as call:
        call("next_task")
        call("submit_spec", spec=SPEC, final=False)
    with session(TWO) as call:
        assert len(play_all(call)) == 1
        assert "Other clients are playing 1." in call("next_task")
        let_time_pass(1800)
        assert "2 of 2 are done" in call("next_task")
    abandoned = stored()[0]
    assert (abandoned.spec, abandoned.cause) == (SPEC, "The agent ran out of time (1800 s).")
    assert abandoned.metrics["recall"] > 0


def test_a_submission_after_the_time_limit_is_refused_and_goes_to_no_other_task():
    once(TWO, "next_task")
    let_time_pass(1000)
    with session(TWO) as call:
        assert 0 < seconds_left(call("next_task")) <= 800
        let_time_pass(800)
        assert call("submit_spec", spec=SPEC).startswith("REFUSED No task is open")
    (episode,) = stored()
    assert (episode.ending, episode.spec) == ("stopped", episode.request)


def test_other_commands_leave_an_open_episode_alone_until_judge_finds_it_out_of_time(askfirst):
    with session(TWO) as call:
        call("next_task")
        call("submit_spec", spec=SPEC, final=False)
    before = RUN.open_episodes.all()
    assert any("1 open" in warning for warning in warnings(askfirst))
    for line in ("judge run", "run --out run"):
        assert askfirst(line).code == 0
    assert (stored(), RUN.open_episodes.all()) == ([], before)
    let_time_pass(1800)
    assert askfirst("judge run --unjudged").code == 0
    assert [(episode.status, episode.spec) for episode in stored()] == [("scored", SPEC)]
    assert RUN.open_episodes.all() == []


def test_an_episode_that_was_stored_just_before_a_kill_is_not_open_any_more():
    with session(TWO) as call:
        call("next_task")
        (opened,) = RUN.open_episodes.all()
        call("submit_spec", spec=SPEC)
        RUN.open_episodes.save(opened)
        assert call("submit_spec", spec="Another.").startswith("REFUSED No task is open")
    assert [episode.spec for episode in stored()] == [SPEC]


@pytest.mark.parametrize(("asks_again", "status"), [(True, "scored"), (False, "failed")])
def test_a_kill_during_a_slow_reply_costs_the_agent_no_time_and_no_score(asks_again, status):
    async def first_never_comes(body):
        if len(user.requests) == 1:
            await anyio.sleep_forever()
        return any_role(body)

    with threaded_model(first_never_comes) as user:
        flags = f"{TWO} --user-model {user.name}"
        with session(flags) as call:
            call("next_task")
            (before,) = RUN.open_episodes.all()
            call.send(request("ask_user", {"question": "Who reads it?"}))
            until(lambda: user.requests and RUN.open_episodes.all()[0].overdue)
        assert RUN.open_episodes.all()[0].deadline > before.deadline + 2
        with session(flags) as call:
            if asks_again:
                assert "Questions left: 4" in call("ask_user", question="Who reads it?")
            call("submit_spec", spec=SPEC)
    assert [episode.status for episode in stored()] == [status]


def test_judging_that_a_kill_cut_off_is_finished_without_paying_for_a_verdict_twice():
    killed = threading.Event()

    async def hangs_at_first(_):
        if not killed.is_set():
            await anyio.sleep_forever()
        return "Fine."

    with threaded_model(["Fine."]) as quick, threaded_model(hangs_at_first) as slow:
        flags = f"{TWO} {judged_by(quick)} {judged_by(slow)}"
        with session(flags) as call:
            call("next_task")
            call.send(request("submit_spec", {"spec": SPEC}))
            until(lambda: slow.requests and stored()[0].judgings)
        killed.set()
        assert "freezer" in once(flags, "next_task")
        assert (len(quick.requests), len(slow.requests)) == (1, 2)
        once(flags, "submit_spec", spec=SPEC)
    assert (len(quick.requests), len(slow.requests)) == (2, 3)
    assert [episode.status for episode in stored()] == ["scored", "scored"]


def test_failed_episodes_get_a_second_try_and_more_only_after_a_restart():
    down = True
    with threaded_model(lambda body: "No JSON." if down else any_role(body)) as user:
        flags = f"{TWO} --user-model {user.name}"
        with session(flags) as call:
            assert ["bake" in it for it in play_all(call, ask=True)] == [True, False] * 2
            assert play_all(call) == []
            assert call.leave() == 1
        assert [(e.status, len(e.attempts)) for e in stored()] == [("failed", 1)] * 2
        down = False
        with session(flags) as call:
            assert len(play_all(call, ask=True)) == 2
            assert call.leave() == 0
    assert [(e.status, len(e.attempts)) for e in stored()] == [("scored", 2)] * 2


def test_a_bad_key_stops_the_suite_after_one_episode(capfd):
    with threaded_model([Fault(401)]) as user, session(f"{TWO} --user-model {user.name}") as call:
        assert len(play_all(call, ask=True)) == 1
        assert call.leave() == 1
    assert "Stopped early. The persona failed." in capfd.readouterr().err


def test_a_judge_that_fails_is_asked_again_only_after_a_restart():
    down = True
    with threaded_model(lambda _: Fault(500) if down else "Fine.") as judge:
        with session(f"{TWO} {judged_by(judge)}") as call:
            play_all(call)
            assert call.leave() == 1
        assert [len(episode.judgings[-1].verdicts) for episode in stored()] == [1, 1]
        down = False
        assert "2 of 2 are done" in once(f"{TWO} {judged_by(judge)}", "next_task")


def test_the_cap_counts_what_earlier_servers_spent_and_what_other_clients_will(capfd):
    with threaded_model(["Fine."]) as judge:
        flags = f"--suite starter --limit 4 {judged_by(judge)}"
        with session(f"{flags} --max-cost 2.5") as call:
            call("next_task")
            call("submit_spec", spec=SPEC)
            call("next_task")
            assert once(f"{flags} --client other", "next_task").startswith(NONE_LEFT)
            assert len(play_all(call)) == 1
            assert call.leave() == 1
        printed = capfd.readouterr().err
        assert "not what your agent spends" in printed
        assert "$2.00 is spent, and another episode could pass --max-cost 2.5" in printed
        with session(f"{flags} --max-cost 4") as call:
            assert len(play_all(call)) == 2
    assert len(judge.requests) == 4


def test_one_http_server_and_the_users_token_serve_a_suite_across_a_restart(monkeypatch, capfd):
    token = "my-own-token-1234"
    monkeypatch.setenv("ASKFIRST_MCP_TOKEN", token)
    flags = f"{TWO} --http 0 --grace 1"
    with running(flags) as server:
        call = on_http(server, token)
        assert httpx2.post(call.url, headers={"Authorization": "Bearer other"}).status_code == 401
        call("next_task")
        call("ask_user", question=f"Is {token} a secret?")
    assert token not in next(Path("run/open").iterdir()).read_text()
    with running(flags) as server:
        assert "[Questions left: 4." in play_all(on_http(server, token))[0]
        assert server.wait(60) == 0
    assert [episode.status for episode in stored()] == ["scored", "scored"]
    files = [file.read_text() for file in Path().rglob("*") if file.is_file()]
    assert not any(token in text for text in [*files, *capfd.readouterr()])


def test_an_http_server_scores_an_episode_whose_client_never_returns_and_exits():
    with running(f"{BAKERY} --http 0 --grace 0") as server:
        call = on_http(server)
        call("next_task")
        call("submit_spec", spec=SPEC, final=False)
        let_time_pass(1800)
        assert server.wait(60) == 0
    assert [(episode.status, episode.spec) for episode in stored()] == [("scored", SPEC)]


@pytest.mark.parametrize("token", ["", "  ", "two words", "clé-secrète"])
def test_a_token_that_cannot_be_sent_is_refused(askfirst, monkeypatch, token):
    monkeypatch.setenv("ASKFIRST_MCP_TOKEN", token)
    done = askfirst(f"serve {TWO} --http 0")
    assert done.code == 2
    assert "ASKFIRST_MCP_TOKEN" in done.err
    assert not token.strip() or token not in done.err


def test_the_file_of_priors_that_a_brief_names_outlives_the_server():
    brief = once("--suite starter-preferences --limit 2 --priors", "next_task")
    assert json.loads(Path(re.search(r"JSON file (\S+),", brief)[1]).read_text())


def test_a_report_counts_the_submissions_of_agents_that_never_fetched_their_brief(askfirst):
    with session(BAKERY) as call:
        call.send({"jsonrpc": "2.0", "id": 2, "method": "prompts/get", "params": {"name": "brief"}})
        call.receive()
        call("submit_spec", spec=SPEC)
        call.leave()
    assert warnings(askfirst) == []
    with session(BAKERY) as call:
        assert "bake sheet" in call.instructions
        call("submit_spec", spec=SPEC)
        call.leave()
    (warning,) = warnings(askfirst)
    assert "without having fetched its brief, in 1 of 2 episodes" in warning
    for episode in stored():
        RUN.save(episode.model_copy(update={"client": None}))
    assert warnings(askfirst) == []


def test_a_task_that_is_added_or_changed_between_servers_is_still_checked(askfirst):
    Path("mine").mkdir()
    Path("mine/suite.toml").write_text('kind = "requirements"\n')
    task = (
        'request = "Plan a rota."\npersona = "Ada."\n'
        '[[fact]]\nid = "day"\ntext = "It starts on Monday."\nevidence = "monday"\ncues = "{}"\n'
    )
    Path("mine/a.toml").write_text(task.format("week"))
    assert askfirst("run --suite mine --agent silent --out run").code == 0
    serve = "serve --suite mine --out run --configure"
    assert askfirst(serve).code == 0
    Path("mine/b.toml").write_text(task.format("(week"))
    assert "not a regular expression" in askfirst(serve).err
    Path("mine/b.toml").replace("mine/a.toml")
    assert "has changed" in askfirst(serve).err
