"""The interface of an agent that is a separate program, and how it plays an episode."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import anyio

from askfirst.core.briefing import briefing
from askfirst.core.models.rehearsal import scripts
from askfirst.core.prompts import render
from askfirst.core.rehearsal_calls import rehearsed_calls
from askfirst.core.secrets import MASK, mask_key, redact
from askfirst.core.types.call import Call, Effort, Prompt
from askfirst.core.types.episode import Note, Process
from askfirst.core.types.task import Brief
from askfirst.harnesses.agent import Agent, AgentOutcome, EpisodeHandle, Trace
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Launch, McpAddress, TempFolders, describe
from askfirst.harnesses.programs.process.supervisor import Supervisor

VERSION_TIMEOUT_S = 60
_NO_PLAN = "No planning step was run: the tools of an agent file's command cannot be switched off."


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
    def launch(
        self,
        folders: TempFolders,
        *,
        model: str | None,
        mcp: McpAddress | None,
        steps: int,
        rehearsal_url: str | None,
        effort: Effort | None = None,
    ) -> Launch:
        """Describe how to start the program. If `mcp` is None, it gets no tools."""

    @abstractmethod
    def new_invocation(self, model: str | None, effort: Effort | None = None) -> Invocation: ...

    @abstractmethod
    def _query_version(self) -> str | None: ...

    def priced(self, model: str | None) -> bool:
        """Whether an episode that runs to its end will have a known cost."""
        return self.new_invocation(model).priced

    def version(self) -> str | None:
        """The program's version, or None if it is not installed or reports none."""
        return self._version

    def agent(
        self,
        model: str | None,
        *,
        plan_first: bool,
        rehearsal_url: str | None,
        effort: Effort | None = None,
    ) -> Agent:
        return ProgramAgent(self, model, plan_first, rehearsal_url, effort)

    def preview(
        self, brief: Brief, model: str | None, plan_first: bool, effort: Effort | None = None
    ) -> str:
        """The command line, environment and config files, as a dry run shows them."""

        def shown(mcp: McpAddress | None) -> str:
            folders, steps = TempFolders(Path("/TEMP")), brief.budget.steps
            launch = self.launch(
                folders, model=model, mcp=mcp, steps=steps, rehearsal_url=None, effort=effort
            )
            return describe(launch)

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


@dataclass(frozen=True)
class ProgramAgent:
    """Plays an episode by running a program. With `plan_first`, a run without tools comes first."""

    program: Program
    model: str | None
    plan_first: bool
    rehearsal_url: str | None
    effort: Effort | None = None

    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        trace.unsupervised = self.program.adapter is None
        trace.metered = bool(self.rehearsal_url) or not trace.unsupervised
        prompt = briefing(handle.brief, self.program.ask_tool)
        if self.plan_first and trace.unsupervised:
            trace.notes.append(Note(topic="plan", text=_NO_PLAN))
        elif self.plan_first:
            trace.planning = True
            planned = await self._step(_wrap_briefing(prompt, "plan"), None, handle, trace)
            trace.planning = False
            if trace.outcome.infra_error or trace.outcome.violation:
                return
            plan = redact(planned.output.text.strip())
            trace.notes.append(Note(topic="plan", text=plan or "The agent wrote no plan."))
            prompt = _wrap_briefing(prompt, "act", plan=plan) if plan else prompt
        await self._step(prompt, McpAddress(handle.url, handle.token), handle, trace)

    async def _step(
        self, prompt: Prompt, mcp: McpAddress | None, handle: EpisodeHandle, trace: Trace
    ) -> Invocation:
        version = await anyio.to_thread.run_sync(self.program.version)
        launch = partial(
            self.program.launch,
            model=self.model,
            mcp=mcp,
            steps=handle.brief.budget.steps,
            rehearsal_url=self.rehearsal_url,
            effort=self.effort,
        )
        script = f"\n\n{self._script(handle)}" if self.rehearsal_url and mcp else ""
        run = self.program.new_invocation(self.model, self.effort)
        # Mark the cost as unknown while the program runs: its submission is saved before it reports
        # the cost, and askfirst could be killed in between.
        metered, trace.metered = trace.metered, bool(self.rehearsal_url)
        try:
            await run.execute(launch, prompt.text + script)
        finally:
            trace.metered = metered
            self._record(run, prompt, version, handle.token, trace)
        return run

    def _script(self, handle: EpisodeHandle) -> str:
        """The tool calls for the rehearsal API to return, encoded for the prompt."""
        served = {"ask_user": self.program.ask_tool}
        calls = rehearsed_calls(handle.brief)
        return scripts.pack([(served.get(tool, tool), arguments) for tool, arguments in calls])

    def _record(
        self, run: Invocation, prompt: Prompt, version: str | None, token: str, trace: Trace
    ) -> None:
        """Add the run's output, outcome and cost to the trace, with secrets masked."""

        def masked(text: str) -> str:
            for name in self.program.variables:
                text = mask_key(text, os.environ.get(name, "").strip())
            return redact(text.replace(token, MASK)).encode(errors="replace").decode()

        supervisor, output = run.supervisor, run.output
        trace.processes.append(
            Process(
                adapter=self.program.adapter,
                argv=tuple(map(masked, supervisor.argv)),
                version=version,
                models=run.models,
                requested_model=output.requested_model,
                exit_code=supervisor.exit_code,
                stream=masked(supervisor.stdout.text),
                stderr=masked(supervisor.stderr.text),
            )
        )
        for tool in dict.fromkeys(run.tool_use[1]):
            trace.notes.append(Note(topic="refused", text=f"The agent tried to use {tool}."))
        trace.outcome = AgentOutcome.model_validate(
            {name: masked(it) if isinstance(it, str) else it for name, it in run.outcome}
        )
        trace.longest_wait = max(trace.longest_wait, run.last_wait)
        cost = 0.0 if self.rehearsal_url else run.cost_usd
        trace.metered &= cost is not None or bool(
            trace.price and output.usage_complete and output.total_usage
        )
        trace.record(
            Call(
                role="agent",
                model=run.model or self.program.name,
                prompt=prompt,
                reply=masked(output.text),
                usage=output.total_usage,
                cost_usd=cost,
                seconds=run.seconds,
            )
        )


def _wrap_briefing(brief: Prompt, step: str, **values: str) -> Prompt:
    prompt = render(f"harnesses/programs/prompts/{step}.md", briefing=brief.text, **values)
    return Prompt(messages=prompt.messages, templates=brief.templates | prompt.templates)
