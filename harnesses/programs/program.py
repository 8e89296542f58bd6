"""What the rest of askfirst knows of an agent that is a program."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import anyio

from askfirst.core.types.task import Brief
from askfirst.harnesses.agent import Agent
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Folders, Launch, Mcp, describe
from askfirst.harnesses.programs.process.supervisor import Supervisor
from askfirst.harnesses.programs.workflow import ProgramAgent

SECONDS_FOR_VERSION = 60


class Program(ABC):
    """`model` is always what the user gave to --model."""

    name: str
    adapter: str | None = None
    digest: str | None = None
    """The hash of the agent file and of the files that it pulls in."""
    misread_digest: str | None = None
    """The same, with the text taken for Windows-1252."""
    takes_model: bool = True
    ask_tool: str = "ask_user"
    """The name under which `ask_user` must be served."""
    tested_version: str | None = None
    commands: tuple[tuple[str, ...], ...]
    """What it starts, for the user to read: without the flags that an adapter adds."""
    variables: tuple[str, ...]
    """The variables that its agent file asks for."""

    @abstractmethod
    def missing_setup(self, rehearse: bool) -> list[str]:
        """What the user has to do first, whichever model is used."""

    @abstractmethod
    def payer(self, model: str | None) -> str: ...

    @abstractmethod
    def check_model(self, model: str) -> None:
        """Raise UsageError if the program cannot use this model."""

    @abstractmethod
    async def prove_login(self, model: str | None) -> None:
        """Raise SetupError unless one short call succeeds."""

    @abstractmethod
    def launch(
        self,
        folders: Folders,
        *,
        model: str | None,
        mcp: Mcp | None,
        steps: int,
        rehearsal_url: str | None,
    ) -> Launch:
        """Without `mcp`, it is to have no tools."""

    @abstractmethod
    def new_run(self, model: str | None) -> Invocation: ...

    @abstractmethod
    def _ask_version(self) -> str | None: ...

    def priced(self, model: str | None) -> bool:
        """Whether an episode that runs to its end will have a known cost."""
        return self.new_run(model).priced

    def version(self) -> str | None:
        """None if the program is not installed, or does not say."""
        return self._version

    def agent(self, model: str | None, *, plan_first: bool, rehearsal_url: str | None) -> Agent:
        return ProgramAgent(self, model, plan_first, rehearsal_url)

    def preview(self, brief: Brief, model: str | None, plan_first: bool) -> str:
        def shown(mcp: Mcp | None) -> str:
            folders, steps = Folders(Path("/TEMP")), brief.budget.steps
            launch = self.launch(folders, model=model, mcp=mcp, steps=steps, rehearsal_url=None)
            return describe(launch)

        acting = shown(Mcp("http://127.0.0.1:PORT/mcp", "TOKEN"))
        if plan_first and self.adapter:
            return f"To plan, without tools:\n{shown(None)}\n\nThen, to act on the plan:\n{acting}"
        return acting

    @cached_property
    def _version(self) -> str | None:
        # In a thread, since the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._ask_version).result()


def printed_by(plan: Callable[[Folders], Launch]) -> str | None:
    """What a short command prints, if it succeeds."""

    async def ask() -> str | None:
        command = Supervisor()
        with anyio.move_on_after(SECONDS_FOR_VERSION):
            await command.run(plan, "")
        said = command.stdout.text.strip() or command.stderr.text
        return " ".join(said.split())[:200] or None if command.exit_code == 0 else None

    return anyio.run(ask)
