"""Plays episodes with agents that are programs, and stands in for what they talk to."""

import json
import os
import re
import shutil
import socket
import sys
import textwrap
from collections.abc import Callable
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import anyio
import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from cases import ROOT, Echo, job
from starlette.responses import JSONResponse

from askfirst.core.http_server import serve
from askfirst.core.models.rehearsal.api import application
from askfirst.core.types.ending import decide
from askfirst.harnesses.agent import EpisodeHandle, Trace
from askfirst.harnesses.programs.program_agent import ProgramAgent
from askfirst.harnesses.programs.registry import load_program
from askfirst.servers.conversation.reading import read_message
from askfirst.servers.endpoint import listening
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Referee

INSTALLED = ROOT / ".agents/node_modules/.bin"
OPENCODE_2 = ROOT / ".agents/opencode2/node_modules/.bin/opencode"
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


def own_path(monkeypatch, tmp_path, *more):
    """A PATH without any agent CLI that this machine happens to have."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for tool in filter(None, [_NODE, *map(shutil.which, ["sh", "env", "sleep", *more])]):
        (folder / Path(tool).name).symlink_to(Path(tool).resolve())
    monkeypatch.setenv("PATH", str(folder))
    return folder


def real_cli(adapter, folder):
    """Puts the pinned binary in `folder`, and returns its adapter. It takes `opencode2` too."""
    binary = OPENCODE_2 if adapter == "opencode2" else INSTALLED / BINARIES[adapter]
    if not binary.exists():
        skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        skip(f"{binary.name} is not installed: run `make agents`")
    (folder / binary.name).symlink_to(binary.resolve())
    return adapter.removesuffix("2")


@contextmanager
def dead_proxy(monkeypatch):
    """Sends whatever would leave this machine to a port that takes no connection."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield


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


async def played(
    name, model=None, *, rehearsal=None, plan_first=False, the_job=None, until=None, effort=None
):
    """The agent is stopped as soon as `until()` holds."""
    program = load_program(str(name))
    agent = ProgramAgent(program, model, plan_first, rehearsal, effort)
    referee = Referee(the_job or job(), Echo(), read_message=partial(read_message, None))
    trace = Trace()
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
    """The rehearsal API, with every request kept. With a `status`, it refuses them all.

    It also answers at the paths that CLIs use on Vertex AI and Bedrock, and hands out a token.
    """

    status: int | None = None
    only: str = ""
    """Refuse only the requests with this in their path."""
    message: str = "Not now."
    when: Callable[[list], bool] = lambda _bodies: True
    """Refuse only if this holds for the requests so far."""
    edit: Callable[[bytes], bytes] | None = None
    """Changes the body of each reply."""
    reply_headers: dict = field(default_factory=dict)
    url: str = ""
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)

    @property
    def text(self):
        return json.dumps(self.bodies)

    async def __call__(self, scope, receive, send):
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        body, path = b"".join(part.get("body", b"") for part in parts), scope.get("path", "")
        if path == "/token":
            token = {"access_token": "dummy-google-token", "expires_in": 3600}
            await JSONResponse(token)(scope, receive, send)
            return
        if body:
            self.bodies.append(json.loads(body))
            self.headers.append(str(scope["headers"]))
            self.paths.append(path)
            path, body = _without_cloud(path, body)
            if b"AWS4-HMAC" in dict(scope["headers"]).get(b"authorization", b""):
                signed = dict(scope["headers"]) | {b"authorization": b"Bearer signed"}
                scope = scope | {"headers": list(signed.items())}

        async def again():
            return {"type": "http.request", "body": body}

        async def edited(message):
            if message["type"] == "http.response.start":
                kept = [it for it in message["headers"] if it[0] != b"content-length"]
                added = [(name.encode(), it.encode()) for name, it in self.reply_headers.items()]
                message = message | {"headers": kept + added}
            elif self.edit:
                message = message | {"body": self.edit(message.get("body", b""))}
            await send(message)

        refusal = {"error": {"code": self.status, "type": "error", "message": self.message}}
        refused = self.status and self.only in path and self.when(self.bodies)
        app = JSONResponse(refusal, self.status) if refused else application()
        await app(scope | {"path": path}, again, edited)


def _without_cloud(path, body):
    """A request to Vertex AI or Bedrock, as the model's maker would get it.

    Bedrock's binary stream is not served, so Claude Code asks again without streaming.
    """
    if gemini := re.search(r"/publishers/google(/models/.+)", path):
        return f"/v1beta{gemini[1]}", body
    if claude := re.search(
        r"/anthropic/models/(.+):\w+$|^/model/us\.anthropic\.(.+)/invoke$", path
    ):
        request = json.loads(body) | {"model": claude[1] or claude[2]}
        if claude[2]:
            project = "/v1/projects/p/locations/global/publishers/anthropic"
            kept = {
                name: request[name]
                for name in ("max_tokens", "messages", "tools")
                if name in request
            }
            request = kept | {"anthropic_version": "vertex-2023-10-16"}
            return f"{project}/models/{claude[2]}:rawPredict", json.dumps(request).encode()
        return "/v1/messages", json.dumps(request).encode()
    return path, body


@asynccontextmanager
async def overheard(status=None, **behaviour):
    api = Overheard(status, **behaviour)
    async with serve(api) as api.url:
        yield api


@contextmanager
def overheard_in_a_thread(status=None, **behaviour):
    """For a test that runs a command line."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(overheard(status, **behaviour)) as api,
    ):
        yield api


def log_in_to_google(url, monkeypatch):
    Path("subject").write_text("dummy")
    login = {
        "type": "external_account",
        "audience": "tests",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{url}/token",
        "credential_source": {"file": str(Path("subject").absolute())},
    }
    Path("login.json").write_text(json.dumps(login))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "login.json")
