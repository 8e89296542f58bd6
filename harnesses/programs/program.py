"""What the rest of askfirst knows of an agent that is a program."""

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
from askfirst.core.rehearsed import rehearsed_calls
from askfirst.core.secrets import MASK, mask_key, redact
from askfirst.core.types.call import Call, Prompt
from askfirst.core.types.episode import Note, Process
from askfirst.core.types.task import Brief
from askfirst.harnesses.agent import Agent, EpisodeHandle, Outcome, Trace
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Launch, McpAddress, TempFolders, describe
from askfirst.harnesses.programs.process.supervisor import Supervisor

VERSION_TIMEOUT_S = 60
_NO_PLAN = "No planning step was run: the tools of an agent file's command cannot be switched off."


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
        folders: TempFolders,
        *,
        model: str | None,
        mcp: McpAddress | None,
        steps: int,
        rehearsal_url: str | None,
    ) -> Launch:
        """Without `mcp`, it is to have no tools."""

    @abstractmethod
    def new_invocation(self, model: str | None) -> Invocation: ...

    @abstractmethod
    def _query_version(self) -> str | None: ...

    def priced(self, model: str | None) -> bool:
        """Whether an episode that runs to its end will have a known cost."""
        return self.new_invocation(model).priced

    def version(self) -> str | None:
        """None if the program is not installed, or does not say."""
        return self._version

    def agent(self, model: str | None, *, plan_first: bool, rehearsal_url: str | None) -> Agent:
        return ProgramAgent(self, model, plan_first, rehearsal_url)

    def preview(self, brief: Brief, model: str | None, plan_first: bool) -> str:
        def shown(mcp: McpAddress | None) -> str:
            folders, steps = TempFolders(Path("/TEMP")), brief.budget.steps
            launch = self.launch(folders, model=model, mcp=mcp, steps=steps, rehearsal_url=None)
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
    """What a short command prints, if it succeeds."""

    async def ask() -> str | None:
        command = Supervisor()
        with anyio.move_on_after(VERSION_TIMEOUT_S):
            await command.run(make_launch, "")
        printed = command.stdout.text.strip() or command.stderr.text
        return " ".join(printed.split())[:200] or None if command.exit_code == 0 else None

    return anyio.run(ask)


@dataclass(frozen=True)
class ProgramAgent:
    program: Program
    model: str | None
    plan_first: bool
    rehearsal_url: str | None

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
        )
        script = f"\n\n{self._script(handle)}" if self.rehearsal_url and mcp else ""
        run = self.program.new_invocation(self.model)
        # A submission is stored before the program has told its cost, and we may be killed between.
        metered, trace.metered = trace.metered, bool(self.rehearsal_url)
        try:
            await run.execute(launch, prompt.text + script)
        finally:
            trace.metered = metered
            self._record(run, prompt, version, handle.token, trace)
        return run

    def _script(self, handle: EpisodeHandle) -> str:
        served = {"ask_user": self.program.ask_tool}
        calls = rehearsed_calls(handle.brief)
        return scripts.pack([(served.get(tool, tool), arguments) for tool, arguments in calls])

    def _record(
        self, run: Invocation, prompt: Prompt, version: str | None, token: str, trace: Trace
    ) -> None:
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
                models=tuple(output.models),
                exit_code=supervisor.exit_code,
                stream=masked(supervisor.stdout.text),
                stderr=masked(supervisor.stderr.text),
            )
        )
        for tool in dict.fromkeys(run.tool_use[1]):
            trace.notes.append(Note(topic="refused", text=f"The agent tried to use {tool}."))
        trace.outcome = Outcome.model_validate(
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
