import json
import os
import subprocess
from pathlib import Path

import anyio
import httpx2
import pytest
from cases import ASKFIRST, BAKERY, ToolCaller, stored
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

pytestmark = pytest.mark.slow

SERVE = [*ASKFIRST, "serve", *BAKERY.split(), "--out", "run"]


def on_stdio(era="auto", flags=()):
    args = [*SERVE[1:], *flags]
    server = StdioServerParameters(command=SERVE[0], args=args, env=dict(os.environ))
    return Client(server, mode=era)


@pytest.mark.anyio
@pytest.mark.parametrize("era", ["legacy", "auto"])
async def test_an_outside_agent_on_stdio_is_briefed_stored_and_judged(era):
    async with on_stdio(era) as client:
        assert "bake sheet" in client.instructions
        assert "bake sheet" in (await client.get_prompt("brief")).messages[0].content.text
        await client.list_tools()
        reply = await ToolCaller(client)("ask_user", question="Is there a cut-off time for orders?")
        await ToolCaller(client)("submit_spec", spec=reply)
    (episode,) = stored()
    assert (episode.ending, episode.unsupervised) == ("submitted", True)
    assert episode.metrics["recall"] > 0


@pytest.mark.anyio
async def test_a_client_that_only_lists_the_tools_starts_no_episode():
    async with on_stdio() as client:
        await client.list_tools()
    assert not Path("run").exists()


def test_a_killed_server_loses_nothing_and_the_next_goes_on_with_its_episode(askfirst):
    for final in (False, True, False):
        with subprocess.Popen([*SERVE, "--http", "0"], stdout=subprocess.PIPE, text=True) as server:
            url, token = (server.stdout.readline().strip().split("=", 1)[1] for _ in range(2))
            arguments = {"spec": "Bake 7 percent extra.", "final": final}
            call = {"name": "submit_spec", "arguments": arguments}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            httpx2.post(url, json=body, headers={"Authorization": f"Bearer {token}"})
            if not final:
                server.kill()
            assert server.wait(60) == (0 if final else -9)
    assert askfirst("judge run --unjudged").code == 0
    assert [(e.ending, len(e.events)) for e in stored()] == [("submitted", 2), ("stopped", 1)]
    assert all(episode.metrics["recall"] > 0 for episode in stored())


def test_the_printed_configuration_starts_the_same_episode_from_any_folder(askfirst):
    printed = askfirst(f"serve {BAKERY} --turns 2 --configure").out
    entry = json.loads(next(line for line in printed.splitlines() if "mcpServers" in line))
    server = StdioServerParameters(**entry["mcpServers"]["askfirst"], cwd="/", env=dict(os.environ))

    async def gemini_cli():
        named = Implementation(name="gemini-cli-mcp-client", version="1")
        async with Client(server, mode="legacy", client_info=named) as client:
            assert "`ask_stakeholder`" in client.instructions
            assert (await client.list_tools()).tools[0].name == "ask_stakeholder"
            assert "Questions left: 1" in await ToolCaller(client)(
                "ask_stakeholder", question="Who?"
            )

    anyio.run(gemini_cli)
    (episode,) = stored("runs/starter")
    assert [event.type for event in episode.events] == ["listed", "asked"]


def test_a_server_on_stdio_stops_on_a_signal_while_its_input_is_open():
    with subprocess.Popen(SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        server.terminate()
        assert server.wait(30) == 130


@pytest.mark.anyio
async def test_instructions_that_a_client_may_cut_off_say_where_the_whole_brief_is():
    task = "serve --suite starter-preferences --limit 1 --out run"
    arguments = [*ASKFIRST[1:], *task.split()]
    server = StdioServerParameters(command=ASKFIRST[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        assert "`next_task`" in client.instructions[:200]
        assert "The user's proposal" in await ToolCaller(client)("next_task")


@pytest.mark.anyio
async def test_a_persona_that_fails_at_the_first_call_leaves_a_failed_episode():
    Path("user.py").write_text("async def reply(task, question, history):\n    raise OSError\n")
    async with on_stdio(flags=["--user-model", "user.py"]) as client:
        assert "cannot go on" in await ToolCaller(client)("ask_user", question="Who?")
    (episode,) = stored()
    assert episode.ending == "failed"
    assert "OSError" in episode.problem
