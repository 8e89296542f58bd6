"""Small tasks, and ways to drive the product as an agent or a user would."""

import json
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
from mcp import Client

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.episode import Job
from askfirst.core.types.event import Reply
from askfirst.core.types.task import Brief, RequirementsKey, Rows, Task
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Referee

ASKFIRST = [sys.executable, "-m", "askfirst"]
ROOT = Path(__file__).resolve().parents[2]
BAKERY = "--suite starter --task bakery-orders"
KEY = RequirementsKey(persona="A baker.", requirement="Keep logs for 45 days. Use purple ink.")
ROWS = Rows(
    defining=tuple({"name": f"def-{n}"} for n in range(3)),
    non_defining=tuple({"name": f"non-{n}"} for n in range(7)),
)


def job(data=ROWS, repeat=0, task=None, **arm):
    settings = {"turns": 2, "inspections": 5, "steps": 20, "words": 50, "time_limit": 60} | arm
    return Job(
        task=task or Task(id="t", brief=Brief(request="Tidy my logs."), key=KEY, rows=data),
        arm=Arm(suite="s", agent="a", user_model="scripted", style="normal", **settings),
        repeat=repeat,
    )


class Echo:
    async def reply(self, question, history):
        return Reply(text=f"Reply {len(history) + 1} to {question.text}")


class Slow(Echo):
    def __init__(self):
        self.asked, self.go = anyio.Event(), anyio.Event()

    async def reply(self, question, history):
        self.asked.set()
        await self.go.wait()
        return await super().reply(question, history)


@dataclass
class ToolCaller:
    """Calls an episode's tools through a real MCP client."""

    client: Client
    referee: Referee = None

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        return ("REFUSED " if result.is_error else "") + result.content[0].text


@asynccontextmanager
async def connected(the_job=None, persona=None):
    referee = Referee(the_job or job(), persona or Echo())
    async with mcp_server(referee) as server, Client(server, mode="legacy") as client:
        yield ToolCaller(client, referee)


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def stored(folder="run"):
    return list(RunFolder(Path(folder)).episodes())


def python_agent(body, name="mine.py"):
    lines = "".join(f"    {line}\n" for line in body.strip("\n").splitlines())
    imports = "import asyncio, os, pathlib, time\n"
    Path(name).write_text(f"{imports}async def run(brief, tools, model):\n{lines}")
    return name
