"""Plays an episode by running a program, and records what it did and spent."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

import anyio

from askfirst.core.briefing import briefing
from askfirst.core.kinds import KINDS
from askfirst.core.models.rehearsal import scripts
from askfirst.core.prompts import render
from askfirst.core.rehearsal_calls import rehearsed_build, rehearsed_calls, rehearsed_conversation
from askfirst.core.secrets import MASK, mask_key, redact
from askfirst.core.types.call import Call, Effort, Prompt
from askfirst.core.types.episode import Note, Process
from askfirst.core.types.task import Brief
from askfirst.core.workspace.workspace import Workspace
from askfirst.harnesses.agent import AgentOutcome, EpisodeHandle, Trace
from askfirst.harnesses.programs.confinement import confined, mask_logins
from askfirst.harnesses.programs.conversation.channel import Channel
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Launch, McpAddress, TempFolders, temp_folders
from askfirst.harnesses.programs.process.login_copies import login_copies
from askfirst.harnesses.programs.program import LaunchRequest, Program
from askfirst.harnesses.programs.usage_file import ReportedSpend, read_usage
from askfirst.harnesses.python.mcp_client import Client, Disconnected, connections
from askfirst.harnesses.python.tools import Tools

_NO_PLAN = "No planning step was run: the tools of an agent file's command cannot be switched off."
_NOTHING_REPORTED = "The program wrote nothing to ASKFIRST_USAGE_FILE."
Mask = Callable[[str], str]


@dataclass(frozen=True)
class ProgramAgent:
    """With `plan_first`, a run without tools comes first."""

    program: Program
    model: str | None
    plan_first: bool = False
    rehearsal_url: str | None = None
    effort: Effort | None = None
    workspace: Workspace | None = None

    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        trace.unsupervised = self.program.adapter is None and not self.workspace
        prompt = briefing(handle.brief, self.program.ask_tool)
        if self.plan_first and trace.unsupervised:
            trace.notes.append(Note(topic="plan", text=_NO_PLAN))
        elif self.plan_first:
            trace.has_begun = True
            planned = await self._step(_wrap_briefing(prompt, "plan"), None, handle, trace)
            trace.has_begun = False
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
        request = self.program.request(
            handle.brief, mcp, self.model, self.effort, self.rehearsal_url
        )
        script = f"\n\n{self._script(handle.brief)}" if self.rehearsal_url and mcp else ""
        run = self.program.new_invocation(self.model, self.effort)
        run.builds = request.builds
        mask = partial(self._masked, token=handle.token)
        # Mark the cost as unknown while the program runs: its submission is saved before it reports
        # the cost, and askfirst could be killed in between.
        metered, trace.metered = trace.metered, bool(self.rehearsal_url)
        with self._folders(request) as folders:
            try:
                if request.conversation:
                    await self._converse(run, folders, request, prompt.text + script, handle, trace)
                else:
                    launch = self._launch(folders, request)
                    await run.execute_in(folders, launch, prompt.text + script)
            finally:
                trace.metered = metered
                self._record_process(run, version, request.conversation, mask, trace)
                self._record_spend(run, folders, prompt, mask, trace)
                if request.builds:
                    self._record_start(run, request.conversation, trace)
        return run

    @contextmanager
    def _folders(self, request: LaunchRequest) -> Iterator[TempFolders]:
        with temp_folders(self.workspace.path if self.workspace else None) as folders:
            if not request.builds:
                yield folders
                return
            launch = self.program.launch(folders, request)
            with login_copies(launch.login_copies) if launch.login_copies else nullcontext():
                mask_logins(launch)
                try:
                    yield folders
                finally:
                    # Its tokens may have been refreshed.
                    mask_logins(launch)

    def _launch(self, folders: TempFolders, request: LaunchRequest) -> Launch:
        launch = self.program.launch(folders, request)
        if not (workspace := self.workspace):
            return launch
        placed = (path for path in launch.files if path.is_relative_to(workspace.path))
        workspace.not_work.update(path.relative_to(workspace.path).as_posix() for path in placed)
        return confined(launch, folders, workspace)

    async def _converse(
        self,
        run: Invocation,
        folders: TempFolders,
        request: LaunchRequest,
        prompt: str,
        handle: EpisodeHandle,
        trace: Trace,
    ) -> None:
        def on_start() -> None:
            trace.has_begun = True

        # Imported late, since the ACP library takes over a second to import.
        way = await anyio.to_thread.run_sync(
            import_module, f"askfirst.harnesses.programs.conversation.{self.program.conversation}"
        )
        async with connections() as http:
            channel = Channel(
                run,
                folders,
                lambda: self._launch(folders, replace(request, session=run.output.session)),
                None if self.program.adapter else request.mcp,
                # This client never lists the tools, so a logged listing always comes from the
                # agent.
                Tools(Client(handle, http), handle.brief.budget.questions, trace.notes.append),
                partial(self._masked, token=handle.token),
                on_start,
            )
            try:
                await way.converse(channel, prompt)
            except* Disconnected as lost:
                run.output.infra_error = str(lost.exceptions[0])

    def _script(self, brief: Brief) -> str:
        """What the rehearsal API is to reply, encoded for the prompt."""
        if KINDS[brief.kind].builds:
            return scripts.pack(rehearsed_build(brief))
        if brief.conversation:
            return scripts.pack(rehearsed_conversation(brief))
        served = {"ask_user": self.program.ask_tool}
        calls = rehearsed_calls(brief)
        return scripts.pack([(served.get(tool, tool), arguments) for tool, arguments in calls])

    def _masked(self, text: str, token: str) -> str:
        for name in self.program.variables:
            text = mask_key(text, os.environ.get(name, "").strip())
        return redact(text.replace(token, MASK)).encode(errors="replace").decode()

    def _record_process(
        self, run: Invocation, version: str | None, conversation: bool, mask: Mask, trace: Trace
    ) -> None:
        supervisor, output = run.supervisor, run.output
        trace.processes.append(
            Process(
                adapter=self.program.adapter,
                argv=tuple(map(mask, supervisor.argv)),
                version=version,
                models=run.models,
                requested_model=output.requested_model,
                exit_code=supervisor.exit_code,
                stream=mask(supervisor.stdout.text),
                stderr=mask(supervisor.stderr.text),
                said=() if conversation else tuple(mask(each.text) for each in output.messages),
            )
        )
        for tool in dict.fromkeys(run.tool_use[1]):
            trace.notes.append(Note(topic="refused", text=f"The agent tried to use {tool}."))
        trace.outcome = AgentOutcome.model_validate(
            {name: mask(it) if isinstance(it, str) else it for name, it in run.outcome}
        )
        trace.longest_wait = max(trace.longest_wait, run.last_wait)

    def _record_spend(
        self, run: Invocation, folders: TempFolders, prompt: Prompt, mask: Mask, trace: Trace
    ) -> None:
        """Records the run as one call, or as one for each model that its usage file names."""
        output, is_cli = run.output, self.program.adapter is not None
        spends = [] if is_cli else read_usage(folders.usage_file, trace.pricing)
        if not (spends or output.cost_usd) and run.outcome.blames_provider:
            # Its provider failed before the first call that it paid for.
            spends = [ReportedSpend(cost_usd=0.0)]
        elif not spends:
            usage = output.total_usage
            problem = None if is_cli or run.cost_usd is not None else _NOTHING_REPORTED
            cost = trace.at_given_price(usage) if is_cli else None
            spends = [ReportedSpend("", usage, run.cost_usd if cost is None else cost, problem)]
            trace.metered &= bool(self.rehearsal_url) or output.usage_complete
        for index, spend in enumerate(spends):
            cost = 0.0 if self.rehearsal_url else spend.cost_usd
            trace.metered &= cost is not None
            if spend.problem and spend.problem != _NOTHING_REPORTED:
                trace.notes.append(Note(topic="usage", text=mask(spend.problem)))
            call = Call(
                role="agent",
                model=mask(spend.model) or run.model or self.program.name,
                prompt=Prompt(messages=()) if index else prompt,
                reply="" if index else mask(output.text),
                problem=mask(spend.problem) if spend.problem and cost is None else None,
                usage=spend.usage,
                cost_usd=cost,
                seconds=0 if index else run.seconds,
            )
            trace.record(call, is_priced=True)

    def _record_start(self, run: Invocation, conversation: bool, trace: Trace) -> None:
        """Decides whether an agent has begun a build task, on which it need not call our tools.

        In a conversation its model must have answered.
        """
        trace.has_begun = run.output.has_answered or not conversation
        if not self.program.adapter and run.lacked_a_file and (error := trace.outcome.agent_error):
            advice = "If it needs files outside its own folder, name them in its file's `readable`."
            update = {"agent_error": f"{error} {advice}", "lacked_a_file": True}
            trace.outcome = trace.outcome.model_copy(update=update)


def _wrap_briefing(brief: Prompt, step: str, **values: str) -> Prompt:
    prompt = render(f"harnesses/programs/prompts/{step}.md", briefing=brief.text, **values)
    return Prompt(messages=prompt.messages, templates=brief.templates | prompt.templates)
