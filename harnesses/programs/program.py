"""The interface of an agent that is a separate program."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import anyio

from askfirst.core.kinds import KINDS
from askfirst.core.types.call import Effort
from askfirst.core.types.task import Brief
from askfirst.harnesses.programs.adapter import ConversationWay
from askfirst.harnesses.programs.confinement import describe_limits
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Launch, McpAddress, TempFolders, describe
from askfirst.harnesses.programs.process.supervisor import Supervisor

VERSION_TIMEOUT_S = 60


@dataclass(frozen=True)
class LaunchRequest:
    """How a program is to be started. `model` is the value of --model."""

    model: str | None = None
    effort: Effort | None = None
    mcp: McpAddress | None = None
    """The episode's server. With None, the program gets none of our tools."""
    steps: int = 0
    rehearsal_url: str | None = None
    conversation: bool = False
    builds: bool = False
    """Whether it works in a repository, with its own tools on."""
    session: str | None = None
    """The session to resume, for a CLI that is started anew for each turn."""


class Program(ABC):
    """An agent CLI or an agent file's command. In each method, `model` is the value of --model."""

    name: str
    adapter: str | None = None
    digest: str | None = None
    """The hash of the agent file and of the files that it uses."""
    misread_digest: str | None = None
    """`digest` with the text decoded as Windows-1252, to recognise runs that stored that hash."""
    takes_model: bool = True
    ask_tool: str = "ask_user"
    """The name under which `ask_user` must be served."""
    conversation: ConversationWay | None = None
    """How to talk to it over several turns, if that is possible."""
    always_converses: bool = False
    commands: tuple[tuple[str, ...], ...]
    """The commands that it starts, to show to the user. An adapter's own flags are left out."""
    variables: tuple[str, ...]
    """The environment variables that its agent file asks for."""

    @abstractmethod
    def missing_setup(self, rehearse: bool) -> list[str]:
        """What the user must install or set before the program can run with any model."""

    @abstractmethod
    def payer(self, model: str | None) -> str: ...

    @abstractmethod
    def check_model(self, model: str) -> None:
        """Raise UsageError if the program cannot use this model."""

    @abstractmethod
    def check_effort(self, effort: Effort, model: str | None) -> None:
        """Raise UsageError if the program cannot pass this level on to this model."""

    @abstractmethod
    def on_vertex(self, model: str | None) -> str | None:
        """The value of --model that sends a Claude or Gemini model through Vertex AI.

        Any other model, or one that the program cannot call there, is returned unchanged.
        """

    @abstractmethod
    async def prove_login(self, model: str | None, effort: Effort | None = None) -> None:
        """Raise SetupError unless one short call succeeds."""

    @abstractmethod
    def launch(self, folders: TempFolders, request: LaunchRequest) -> Launch:
        """Describe how to start the program."""

    @abstractmethod
    def new_invocation(self, model: str | None, effort: Effort | None = None) -> Invocation: ...

    @abstractmethod
    def _query_version(self) -> str | None: ...

    def check_without_own_tools(self) -> None:  # noqa: B027 (most programs have nothing to check)
        """Raise UsageError if the program can play only build tasks."""

    def priced(self, model: str | None) -> bool:
        """Whether an episode that runs to its end will have a known cost."""
        return self.new_invocation(model).priced

    def version(self) -> str | None:
        """The program's version, or None if it is not installed or reports none."""
        return self._version

    def request(
        self,
        brief: Brief,
        mcp: McpAddress | None,
        model: str | None,
        effort: Effort | None,
        rehearsal_url: str | None,
    ) -> LaunchRequest:
        """How to start the program for a brief. Without `mcp` it only writes a plan."""
        builds = KINDS[brief.kind].builds
        return LaunchRequest(
            model,
            effort,
            # On a build task a built-in CLI gets none of our tools: `ask_user` would prompt it to
            # ask.
            None if builds and self.adapter else mcp,
            brief.budget.steps,
            rehearsal_url,
            conversation=brief.conversation and mcp is not None,
            builds=builds,
        )

    def preview(
        self,
        brief: Brief,
        model: str | None,
        plan_first: bool,
        effort: Effort | None = None,
        *,
        no_sandbox: bool = False,
    ) -> str:
        """The command line, environment and config files, as a dry run shows them."""

        def shown(mcp: McpAddress | None) -> str:
            request = self.request(brief, mcp, model, effort, None)
            folders = TempFolders(Path("/TEMP"), Path("/WORKSPACE") if request.builds else None)
            launch = self.launch(folders, request)
            limits = [describe_limits(launch, no_sandbox)] if request.builds else []
            return "\n".join([describe(launch), *limits])

        acting = shown(McpAddress("http://127.0.0.1:PORT/mcp", "TOKEN"))
        if plan_first and self.adapter:
            return f"To plan, without tools:\n{shown(None)}\n\nThen, to act on the plan:\n{acting}"
        return acting

    @cached_property
    def _version(self) -> str | None:
        # In a thread, since the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._query_version).result()


def version_output(make_launch: Callable[[TempFolders], Launch]) -> str | None:
    """Run a version command and return what it prints, or None if it fails."""

    async def ask() -> str | None:
        command = Supervisor()
        with anyio.move_on_after(VERSION_TIMEOUT_S):
            await command.run(make_launch, "")
        if command.exit_code != 0:
            return None
        printed = command.stdout.text.strip() or command.stderr.text
        return " ".join(printed.split())[:200] or None

    return anyio.run(ask)
