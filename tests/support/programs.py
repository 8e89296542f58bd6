"""Plays episodes with agents that are programs, and stands in for what they talk to."""

import json
import os
import shutil
import sys
import textwrap
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import psutil
import pytest
from cases import ROOT, Echo, job
from starlette.responses import JSONResponse

from askfirst.core.http_server import serve
from askfirst.core.models.rehearsal.api import application
from askfirst.core.types.ending import decide
from askfirst.harnesses.agent import EpisodeHandle, Trace
from askfirst.harnesses.programs.registry import load_program
from askfirst.servers.endpoint import listening
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Referee

INSTALLED = ROOT / ".agents/node_modules/.bin"
STREAMS = ROOT / "tests/harnesses/programs/streams"
BINARIES = {
    "claudecode": "claude",
    "geminicli": "gemini",
    "cursorcli": "cursor-agent",
    "codex": "codex",
    "opencode": "opencode",
}
_NODE = shutil.which("node")

# What a stand-in program starts with: an MCP client over plain HTTP, quick to import.
PRELUDE = """
import json, os, pathlib, subprocess, sys, time, urllib.request

def rpc(method, url=None, authorization=None, **params):
    headers = {
        "Authorization": authorization or "Bearer " + os.environ["ASKFIRST_MCP_TOKEN"],
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    request = urllib.request.Request(url or os.environ["ASKFIRST_MCP_URL"], body, headers)
    return json.load(urllib.request.urlopen(request))["result"]

def connect():
    return rpc("tools/list")["tools"]

def submit(spec, final=True):
    return rpc("tools/call", name="submit_spec", arguments={"spec": spec, "final": final})

def say(event):
    print(json.dumps(event), flush=True)
"""


def own_path(monkeypatch, tmp_path):
    """A PATH without any agent CLI that this machine happens to have."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for tool in filter(None, [_NODE, *map(shutil.which, ["sh", "env", "sleep"])]):
        (folder / Path(tool).name).symlink_to(Path(tool).resolve())
    monkeypatch.setenv("PATH", str(folder))
    return folder


def real_cli(adapter, folder):
    """Puts the pinned binary in `folder`."""
    binary = INSTALLED / BINARIES[adapter]
    if not binary.exists():
        skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        skip(f"{binary.name} is not installed: run `make agents`")
    (folder / binary.name).symlink_to(binary.resolve())


def stand_in(path, body):
    version = 'if "--version" in sys.argv: sys.exit(print("stand-in 1.2.3"))\n'
    path.write_text(f"#!{sys.executable}\n{PRELUDE}\n{version}{textwrap.dedent(body)}")
    path.chmod(0o755)
    return path


def agent_file(body, settings=""):
    stand_in(Path("agent.py"), body)
    Path("agent.toml").write_text(f'command = ["./agent.py"]\n{settings}')
    return "agent.toml"


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Played:
    trace: Trace
    events: list
    token: str

    @property
    def decided(self):
        outcome = self.trace.outcome
        return decide(
            self.events,
            violation=outcome.violation,
            infra_error=outcome.infra_error,
            agent_error=outcome.agent_error,
        )

    @property
    def ending(self):
        return self.decided[0]

    @property
    def cause(self):
        return self.decided[1]

    @property
    def process(self):
        return self.trace.processes[-1]


async def played(name, model=None, *, rehearsal=None, plan_first=False, the_job=None, until=None):
    """The agent is stopped as soon as `until()` holds."""
    program = load_program(str(name))
    agent = program.agent(model, plan_first=plan_first, rehearsal_url=rehearsal)
    referee, trace = Referee(the_job or job(), Echo()), Trace()
    async with (
        listening() as endpoint,
        mcp_server(referee, ask_tool=program.ask_tool) as server,
        endpoint.offer(server) as token,
        anyio.create_task_group() as group,
    ):

        async def watch():
            while not (until and until()):
                await anyio.sleep(0.02)
            group.cancel_scope.cancel()

        group.start_soon(watch)
        await agent.run(EpisodeHandle(brief=referee.brief, url=endpoint.url, token=token), trace)
        group.cancel_scope.cancel()
    return Played(trace, referee.events, token)


@dataclass
class Overheard:
    """The rehearsal API, with every request kept. With a `status`, it refuses them all."""

    status: int | None = None
    url: str = ""
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)

    @property
    def text(self):
        return json.dumps(self.bodies)

    async def __call__(self, scope, receive, send):
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        body = b"".join(part.get("body", b"") for part in parts)
        if body:
            self.bodies.append(json.loads(body))
            self.headers.append(str(scope["headers"]))

        async def again():
            return {"type": "http.request", "body": body}

        refusal = {"error": {"code": self.status, "type": "error", "message": "Not now."}}
        app = JSONResponse(refusal, self.status) if self.status else application()
        await app(scope, again, send)


@asynccontextmanager
async def overheard(status=None):
    api = Overheard(status)
    async with serve(api) as api.url:
        yield api
