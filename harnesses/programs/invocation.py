"""Runs a program, and works out its cost and outcome from its output."""

import math
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
from anyio.abc import ObjectReceiveStream

from askfirst.core.models import prices, provider_errors
from askfirst.core.models.providers import PROVIDERS
from askfirst.core.secrets import redact
from askfirst.core.types.call import Usage, total_cost
from askfirst.harnesses.agent import AgentOutcome
from askfirst.harnesses.programs.adapter import Adapter, CliEvent, ModelChoice, parse_json_line
from askfirst.harnesses.programs.parsed_output import ParsedOutput, fatal_hint, signed_out
from askfirst.harnesses.programs.process.launch import Launch, TempFolders, temp_folders
from askfirst.harnesses.programs.process.stdin_pipe import StdinPipe
from askfirst.harnesses.programs.process.supervisor import Supervisor

_MISSING_FILE = re.compile(
    r"^bwrap: |ModuleNotFoundError|Cannot find (?:module|package)|No such file or directory"
    r"|error while loading shared libraries|Could not find platform independent libraries"
    r"|Read-only file system"
)
_PRICE_PROVIDERS = {provider.prefix: provider.price_provider for provider in PROVIDERS}


class Invocation:
    """One run of a program, over all its turns. Its output is captured and, if possible, parsed."""

    def __init__(
        self,
        adapter: Adapter | None,
        model: ModelChoice,
        sign_in: str = "Check its login, and the variables in its file's `env`.",
        *,
        parse_event: Callable[[CliEvent, ParsedOutput], None] | None = None,
        retry_on: tuple[int, ...] = (),
    ) -> None:
        """`sign_in` tells the user what to do if the key or login is refused.

        The last two are for an agent file's command, which has no adapter.
        """
        self.output = ParsedOutput()
        self.supervisor = Supervisor(self._on_stdout, self._on_stderr)
        self.seconds = 0.0
        self.builds = False
        """Whether the program works in a repository, where its own tools are allowed."""
        self._adapter = adapter
        self._model = model
        self._sign_in = sign_in
        self._parse_event = adapter.parse_event if adapter else parse_event
        self._retry_on = retry_on
        self._on_line: Callable[[str], None] = lambda _: None
        self._outlives_turns = False

    async def execute(self, make_launch: Callable[[TempFolders], Launch], prompt: str) -> None:
        with temp_folders() as folders:
            await self.execute_in(folders, make_launch(folders), prompt)

    async def execute_in(
        self, folders: TempFolders, launch: Launch, stdin: str | StdinPipe
    ) -> None:
        started = time.monotonic()
        try:
            await self.supervisor.run_in(folders, launch, stdin)
        finally:
            self.output.end_message()
            self.seconds = round(self.seconds + time.monotonic() - started, 3)

    @asynccontextmanager
    async def started(
        self, launch: Launch, folders: TempFolders, stdin: str | StdinPipe
    ) -> AsyncIterator[ObjectReceiveStream[str]]:
        """Runs the program during the block, and yields its lines, each after it was parsed."""

        async def execute() -> None:
            with lines_in:
                await self.execute_in(folders, launch, stdin)

        lines_in, lines = anyio.create_memory_object_stream[str](math.inf)
        self._on_line, self._outlives_turns = lines_in.send_nowait, isinstance(stdin, StdinPipe)
        with lines:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(execute)
                yield lines
                self._on_line = lambda _: None
                if isinstance(stdin, StdinPipe):
                    stdin.close()
                self.supervisor.stop_soon()

    @property
    def may_use_own_tools(self) -> bool:
        return self.builds or self._adapter is None

    @property
    def lacked_a_file(self) -> bool:
        """Whether the program seems to have stopped because the sandbox hides a file."""
        code = self.supervisor.exit_code
        return code in (126, 127) or bool(code and _MISSING_FILE.search(self._output_tail()))

    @property
    def turn_failed(self) -> bool:
        """Whether the turn that has just ended had an error.

        If one process plays all turns, its exit code is ignored, since it came after this turn.
        """
        outcome = self._outcome(None if self._outlives_turns else self.supervisor.exit_code)
        return bool(outcome.agent_error or outcome.infra_error or outcome.violation)

    @property
    def model(self) -> str:
        return next(iter(self.output.models), self.output.requested_model or self._model.name)

    @property
    def models(self) -> tuple[str, ...]:
        """The models that answered. If the replies named none, the one that was asked for."""
        output = self.output
        assumed = [output.requested_model] if output.requested_model and output.usage else []
        return tuple(output.models or ([] if output.error else assumed))

    @property
    def cost_usd(self) -> float | None:
        output = self.output
        if not output.usage_complete:
            return None
        if output.cost_usd is not None:
            return output.cost_usd
        costs = [self._at_list_price(model or self.model, it) for model, it in output.usage.items()]
        return total_cost(costs) if costs else None

    @property
    def priced(self) -> bool:
        """Whether the CLI reports its cost, or the model has a list price."""
        reported = self._adapter and self._adapter.reports_cost
        return bool(reported) or self._at_list_price(self.model, Usage()) is not None

    @property
    def last_wait(self) -> float:
        """How many seconds a CLI had been waiting for its model when it was stopped.

        If a CLI has only our tools, it prints each step, so once it has started, any time without
        output is spent waiting for the model.
        """
        started = self.output.requested_model or self.supervisor.stdout.text
        return self.supervisor.silence if started and not self.may_use_own_tools else 0

    @property
    def tool_use(self) -> tuple[list[str], list[str]]:
        if self._adapter and not self.builds:
            return self._adapter.tool_use(self.output)
        return [], []

    @property
    def outcome(self) -> AgentOutcome:
        return self._outcome(self.supervisor.exit_code)

    def _outcome(self, code: int | None) -> AgentOutcome:
        ran = ", ".join(dict.fromkeys(self.tool_use[0]))
        infra_error, fatal = self._infra_error(code)
        return AgentOutcome(
            agent_error=self.output.agent_error or self._crash(code),
            infra_error=infra_error,
            fatal=fatal,
            blames_provider=bool(infra_error and not fatal and self._blames_provider(code)),
            violation=f"The agent ran a forbidden tool: {ran}." if ran else None,
        )

    def _at_list_price(self, model: str, usage: Usage) -> float | None:
        if not (adapter := self._adapter):
            return None
        provider = self._model.provider if adapter.providers is None else ""
        price_provider = adapter.price_provider or _PRICE_PROVIDERS.get(provider, provider)
        return (
            prices.at_list_price(price_provider, model, usage) if price_provider and model else None
        )

    def _infra_error(self, code: int | None) -> tuple[str | None, bool]:
        """The error that was not the agent's fault, if any, and whether it is fatal to the run."""
        if self.supervisor.reaper_killed:
            return "The process that watched the agent was killed.", False
        if code in self._retry_on:
            claim = f"The agent exited with code {code}, which says that its provider failed."
            return f"{claim} {self._output_tail()}".strip(), False
        title = self._adapter.title if self._adapter else "The agent replied with an error"
        if problem := self.output.setup_error or self._dropped_effort():
            return problem, True
        if error := self.output.error:
            hint = fatal_hint(error, self._sign_in)
            return (
                f"{title}: {provider_errors.describe(error)}. {hint or ''}".strip(),
                bool(hint),
            )
        # On a build task, the output includes that of the agent's commands, which may say anything.
        is_own_output = not (self.builds and self.output.has_answered)
        if self._adapter and code and is_own_output and signed_out(self._output_tail()):
            return f"{title} is not logged in. {self._sign_in}", True
        return self.output.infra_error, False

    def _blames_provider(self, code: int | None) -> bool:
        """Whether an agent file's command says that its provider failed, which we cannot check."""
        return code in self._retry_on or (self._adapter is None and self.output.error is not None)

    def _dropped_effort(self) -> str | None:
        """An error if an alias, such as `haiku`, stands for a model that lacks the effort."""
        adapter, model, name = self._adapter, self._model, self.output.requested_model
        if not (adapter and model.effort and name):
            return None
        if model.effort in adapter.efforts(replace(model, name=name, effort=None)):
            return None
        return (
            f"{adapter.title} chose {name}, which does not take the effort {model.effort}. "
            "Name another model in full, or drop the effort."
        )

    def _crash(self, code: int | None) -> str | None:
        if self._outlives_turns and self.output.finished:
            # We have closed its input, and how it exits then says nothing of its work.
            return None
        if code in (None, 0, self.output.harmless_exit_code) and not self.output.exited_early:
            return None
        how = "closed its output" if code is None else f"exited with code {code}"
        return f"The agent {how}. {self._output_tail()}".strip()

    def _output_tail(self) -> str:
        is_acp_command = self._parse_event and not self._adapter
        stdout = "" if is_acp_command else self.supervisor.stdout.text
        printed = self.supervisor.stderr.text.strip() or stdout
        return " ".join(redact(printed).split())[-400:]

    def _on_stdout(self, line: str) -> None:
        if self._parse_event:
            parse_json_line(line, self._parse_event, self.output)
            if (self.output.finished and not self._outlives_turns) or self._dropped_effort():
                self.supervisor.stop_soon()
        self._on_line(line)

    def _on_stderr(self, line: str) -> None:
        if self._adapter:
            self._adapter.parse_stderr(line, self.output)
