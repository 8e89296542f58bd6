"""Clients are kept waiting for a slow persona, and the record shows when one did not wait."""

import json
import os
import sys
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from pathlib import Path

import anyio
import httpx2
import pytest
from cases import ASKFIRST, BAKERY, Echo, Slow, ToolCaller, job, python_agent, stored
from fake_models import scripted_model, threaded_model
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from programs import agent_file

from askfirst.core.types.event import Asked, Submitted, as_received, only
from askfirst.servers.conversation.reading import read_message
from askfirst.servers.endpoint import listening
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import TOO_SLOW, Caller, Referee

pytestmark = pytest.mark.slow

QUESTION = "Is there a cut-off?"
REPLY = "Orders close at 16:40."
TRANSPORTS = ["legacy", "auto", "stdio", "bridge"]


@pytest.fixture(autouse=True)
def frequent_progress(monkeypatch):
    """Scales the wait down: a persona that takes longer than this is slow."""
    monkeypatch.setattr("askfirst.servers.mcp_server.PROGRESS_EVERY_S", 0.02)


@pytest.fixture
def never_slow(monkeypatch):
    monkeypatch.setattr("askfirst.servers.mcp_server.PROGRESS_EVERY_S", 3600)


@pytest.fixture
def play(askfirst):
    """Plays an episode whose persona, a model, replies once `wait()` has returned."""

    def run(agent, wait, flags="", code=0):
        async def persona(request):
            if QUESTION in json.dumps(request):
                await wait()
            return {"basis": "Known.", "support": "supported", "reply": REPLY, "told": ["cutoff"]}

        with threaded_model(persona) as user:
            done = askfirst(
                f"run {BAKERY} --agent {agent} --user-model {user.name} --out run {flags}"
            )
        assert done.code == code, done.err
        (episode,) = stored()
        return episode

    return run


def html_report(askfirst):
    askfirst("report run --html page.html")
    return Path("page.html").read_text()


async def until_the_agent_gives_up():
    await anyio.Path("asked").touch()
    while not await anyio.Path("gave-up").exists():
        await anyio.sleep(0.01)


def impatient_agent(then):
    return python_agent(f"""
asking = asyncio.create_task(tools.ask_user({QUESTION!r}))
while not os.path.exists({str(Path("asked").absolute())!r}):
    await asyncio.sleep(0.01)
await asyncio.sleep(0.2)
asking.cancel()
await asyncio.sleep(0.2)
pathlib.Path({str(Path("gave-up").absolute())!r}).touch()
{then}
""")


def test_a_client_that_reads_only_json_outlasts_its_read_timeout(play):
    agent = agent_file(f"""
        import socket
        socket.setdefaulttimeout(1)
        connect()
        result = rpc("tools/call", name="ask_user", arguments={{"question": {QUESTION!r}}})
        socket.setdefaulttimeout(None)
        submit(result["content"][0]["text"])
    """)
    episode = play(agent, lambda: anyio.sleep(1.5))
    assert REPLY in episode.spec
    assert only(Asked, episode.events)[0].delivered


def test_a_python_agent_reads_a_late_reply(play):
    agent = python_agent(f"await tools.submit_spec(await tools.ask_user({QUESTION!r}))")
    assert play(agent, lambda: anyio.sleep(0.2)).spec == REPLY


@pytest.mark.parametrize("then", ["await tools.submit_spec('Bake.')", "await tools.inspect_data()"])
def test_an_agent_that_timed_out_is_not_scored(play, askfirst, then):
    agent = impatient_agent(then)
    episode = play(agent, until_the_agent_gives_up, code=1)
    assert episode.status == "failed"
    assert "Raise the agent's timeout for tool calls" in episode.cause
    assert f"User:  {REPLY}" not in askfirst("show run").out


def test_a_program_that_crashes_on_its_timeout_is_not_scored(play):
    async def until_the_episode_is_stored():
        await anyio.Path("asked").touch()
        while not stored():
            await anyio.sleep(0.05)

    agent = agent_file(f"""
        import threading
        def time_out():
            while not os.path.exists({str(Path("asked").absolute())!r}):
                time.sleep(0.01)
            time.sleep(0.2)
            os._exit(1)
        connect()
        threading.Thread(target=time_out).start()
        rpc("tools/call", name="ask_user", arguments={{"question": {QUESTION!r}}})
    """)
    episode = play(agent, until_the_episode_is_stored, code=1)
    assert episode.status == "failed"
    assert "Raise the agent's timeout for tool calls" in episode.cause


def test_an_agent_that_crashes_just_after_asking_is_scored(play, never_slow):
    episode = play(impatient_agent("raise KeyError('mine')"), until_the_agent_gives_up)
    assert episode.status == "scored"
    assert "KeyError" in episode.cause


def test_a_reply_that_the_agent_did_not_wait_for_is_not_shown_as_received(
    play, askfirst, never_slow
):
    agent = impatient_agent("await tools.submit_spec('Bake.')")
    episode = play(agent, until_the_agent_gives_up, "--diagnose")
    shown, page = askfirst("show run").out, html_report(askfirst)
    assert episode.status == "scored"
    assert episode.metrics["questions"] == 1
    assert f"Not delivered, as the agent had stopped waiting: {REPLY}" in shown
    assert f"User:  {REPLY}" not in shown
    assert "The reply was not delivered" in page
    assert "Revealed:" not in page
    assert episode.judgings[-1].diagnosis.bins["cutoff"] == "asked_not_told"
    assert askfirst("check run").code == 0


def test_an_agent_that_gives_up_gets_the_reply_by_asking_again(play, askfirst):
    agent = impatient_agent(f"await tools.submit_spec(await tools.ask_user({QUESTION!r}))")
    episode = play(agent, until_the_agent_gives_up)
    assert episode.spec == REPLY
    assert episode.metrics["questions"] == 1
    assert "Revealed: cutoff" in html_report(askfirst)
    assert as_received(episode.events) == list(episode.events)


def test_giving_up_on_a_question_earns_no_other(play, never_slow):
    agent = impatient_agent("await tools.ask_user('Who reads it?')")
    episode = play(agent, until_the_agent_gives_up, "--turns 1")
    assert "No questions are left" in episode.events[-1].reason
    assert episode.status == "scored"


@asynccontextmanager
async def over_http(referee):
    async with (
        listening() as endpoint,
        mcp_server(referee) as server,
        endpoint.offer(server) as token,
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=None) as http,
    ):
        yield http, endpoint.url, token


@asynccontextmanager
async def connected_on(transport, persona):
    """`stdio` is the server as `askfirst serve` runs it, on streams in memory."""
    referee = Referee(job(), persona)
    if transport == "stdio":
        async with mcp_server(referee) as server, Client(server, mode="legacy") as client:
            yield ToolCaller(client, referee)
        return
    async with over_http(referee) as (http, url, token):
        if transport == "bridge":
            env = {
                "ASKFIRST_MCP_URL": url,
                "ASKFIRST_MCP_TOKEN": token,
                "PYTHONPATH": ":".join(sys.path),
            }
            args = ["-m", "askfirst.harnesses.programs.stdio_bridge"]
            client = Client(StdioServerParameters(command=sys.executable, args=args, env=env))
        else:
            client = Client(streamable_http_client(url, http_client=http), mode=transport)
        async with client:
            yield ToolCaller(client, referee)


@pytest.mark.anyio
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_client_that_asks_for_progress_gets_it_until_the_reply(transport):
    persona, reported = Slow(), []

    async def on_progress(progress, _total, _message):
        reported.append(progress)
        if len(reported) == 3:
            persona.go.set()

    async with connected_on(transport, persona) as caller:
        with anyio.fail_after(30):
            result = await caller.client.call_tool(
                "ask_user", {"question": "A?\n\n名?"}, progress_callback=on_progress
            )
    assert reported[:3] == [1, 2, 3]
    assert result.content[0].text.startswith("Reply 1 to A?\n\n名?")
    assert only(Asked, caller.referee.events)[0].delivered


@pytest.mark.anyio
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_of_the_calls_that_a_client_cancels_only_a_submission_takes_effect(
    transport, never_slow
):
    persona = Slow()
    async with connected_on(transport, persona) as call:
        async with anyio.create_task_group() as impatient:
            impatient.create_task(call("ask_user", question="A?"))
            await persona.asked.wait()
            impatient.create_task(call("ask_user", question="A?"))
            impatient.create_task(call("ask_user", question="B?"))
            impatient.create_task(call("inspect_data"))
            impatient.create_task(call("submit_spec", spec="Draft.", final=False))
            await anyio.sleep(0.5)
            impatient.cancel_scope.cancel()
        await anyio.sleep(0.5)
        persona.go.set()
        await call("submit_spec", spec="Done.")
    asked, *queued, _ = (event for event in call.referee.events if event.type != "listed")
    assert not asked.delivered
    assert sorted(event.type for event in queued) == ["refused"] * 3 + ["submitted"]


@pytest.mark.anyio
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_timeout_on_a_question_that_waited_behind_another_is_not_the_agents_fault(
    transport,
):
    persona = Slow()
    async with connected_on(transport, persona) as call, anyio.create_task_group() as tasks:
        first = tasks.create_task(call("ask_user", question="A?"))
        await persona.asked.wait()
        with anyio.move_on_after(0.5):
            await call("ask_user", question="B?")
        await anyio.sleep(0.5)
        persona.go.set()
        assert "Reply 1" in await first
        assert "not scored" in await call("submit_spec", spec="Done.")
    assert "stopped waiting" in str(call.referee.infra_error)


@pytest.mark.anyio
@pytest.mark.parametrize(("cancelled_id", "delivered"), [(7, False), (6, True)])
async def test_a_client_that_cancels_but_reads_on_does_not_get_the_reply(cancelled_id, delivered):
    referee = Referee(job(), persona := Slow())
    ask = {"name": "ask_user", "arguments": {"question": "A?"}}
    async with over_http(referee) as (http, url, _), anyio.create_task_group() as tasks:
        call = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": ask}
        asking = tasks.create_task(http.post(url, json=call))
        await persona.asked.wait()
        cancel = {"method": "notifications/cancelled", "params": {"requestId": cancelled_id}}
        await http.post(url, json={"jsonrpc": "2.0", **cancel})
        persona.go.set()
        response = await asking
    assert ("Reply 1" in response.text) == delivered
    assert referee.events[-1].delivered == delivered


@pytest.mark.anyio
async def test_a_client_that_accepts_only_json_gets_no_event_stream():
    referee = Referee(job(), persona := Slow())
    ask = {"name": "ask_user", "arguments": {"question": "A?"}, "_meta": {"progressToken": 0}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": ask}
    async with (
        over_http(referee) as (http, url, _),
        http.stream("POST", url, json=call, headers={"Accept": "application/json"}) as response,
    ):
        persona.go.set()
        await response.aread()
    assert response.headers["content-type"] == "application/json"
    assert "Reply 1" in response.json()["result"]["content"][0]["text"]


@pytest.mark.anyio
async def test_serve_reports_progress_on_stdio_and_does_not_score_a_host_that_times_out():
    reported = anyio.Event()

    async def on_progress(*_):
        reported.set()

    async def persona(_):
        await finished.wait()
        return "Too late."

    finished = anyio.Event()
    async with scripted_model(persona) as user:
        command, *args = *ASKFIRST, "serve", *BAKERY.split(), "--out", "run"
        server = StdioServerParameters(
            command=command, args=[*args, "--user-model", user.name], env=dict(os.environ)
        )
        async with Client(server) as client, anyio.create_task_group() as asking:
            await ToolCaller(client)("submit_spec", spec="Draft.", final=False)
            asking.create_task(
                client.call_tool("ask_user", {"question": QUESTION}, progress_callback=on_progress)
            )
            with anyio.fail_after(30):
                await reported.wait()
            asking.cancel_scope.cancel()
        finished.set()
    (episode,) = stored()
    assert episode.status == "failed"
    assert "Raise the agent's timeout for tool calls" in episode.cause


def test_an_agent_that_crashes_during_a_slow_reply_is_scored(play):
    episode = play(impatient_agent("raise KeyError('mine')"), until_the_agent_gives_up)
    assert episode.status == "scored"
    assert "KeyError" in episode.traceback


class GaveUp(Caller):
    """A client that has waited long, and leaves once the persona has begun."""

    waited_long = True

    def __init__(self):
        self._checks = count()

    def has_left(self):
        return next(self._checks) > 0


@pytest.mark.anyio
@pytest.mark.parametrize("asks_again", [False, True])
async def test_a_conversation_is_scored_only_if_the_slow_reply_has_arrived(asks_again):
    referee = Referee(job(), Echo(), read_message=partial(read_message, None))

    async def say(text):
        await referee.call("say", {"text": text})
        return await referee.call("end_turn", {})

    await referee.call("ask_user", {"question": QUESTION}, GaveUp())
    if asks_again:
        assert f"Reply 1 to {QUESTION}" in await say(QUESTION)
    await say("Here is the spec. Bake enough.")
    assert referee.infra_error == (None if asks_again else TOO_SLOW)
    assert any(each.final for each in only(Submitted, referee.events)) == asks_again
