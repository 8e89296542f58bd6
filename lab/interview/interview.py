"""Runs an episode in which an agent questions the real user, and writes the spec to a file."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from askfirst.batch.episode import play, run_episode
from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.planning import agents, preflight
from askfirst.batch.planning.models import MODEL_FORMS, REHEARSAL_MODEL, check_model
from askfirst.batch.planning.options import ModelOptions
from askfirst.core.console import at_terminal, say
from askfirst.core.errors import ModelError, UsageError
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event, Inspected, Said, Submitted, only
from askfirst.core.types.task import Brief, RequirementsKey, Rows, Task
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.lab.interview.review import review
from askfirst.lab.interview.spec_file import SpecFile
from askfirst.lab.interview.write_up import Findings, Point, revised_spec, sort_points, write_up
from askfirst.servers.inspection.repository import file_read
from askfirst.servers.inspection.repository_files import open_repository
from askfirst.servers.personas.human import HUMAN_PERSONA, NO_ANSWERS, Answer, HumanPersona

SAMPLE_ROWS = 100
ROW_INSPECTIONS = 5
REPOSITORY_INSPECTIONS = 40
SPARE_STEPS = 100
"""For drafts, refused calls, and questions that the person asks back."""
log = logging.getLogger(__name__)


class InterviewOptions(ModelOptions):
    agent: str = "native"
    """Who interviews you: a built-in agent, a CLI such as claudecode, or your own agent."""
    model: str | None = None
    """The agent's model."""
    data: str | None = None
    """A repository's folder, or a CSV, JSON Lines or Parquet file. What the agent reads of it goes
    to its model's provider."""
    inspections: PositiveInt | None = None
    """How often the agent may look at --data. The default is 40 for a folder, and 5 for a file."""
    turns: NonNegativeInt = 10
    """The most questions that you are asked."""
    out: Path | None = None
    """The file to write. The default is SPEC.md, or SPEC-2.md if that exists, and so on."""
    rehearse: bool = False
    """Replace the agent's model with a scripted API, to test the set-up for free."""


class Interview:
    def __init__(self, request: str, options: InterviewOptions) -> None:
        if not request.strip():
            raise UsageError('Say what you want: askfirst interview "a weekly sales digest".')
        if options.out and (options.out.exists() or not options.out.parent.is_dir()):
            raise UsageError(f"{options.out} exists already, or its folder does not. Name another.")
        self.file: Path | None = None
        self.calls: list[Call] = []
        self._options = options
        self._events: list[Event] = []
        self._spec_file = SpecFile(options.out or Path("SPEC.md"))
        arm, self._sorter = _arm_and_sorter(options)
        self._needs = preflight.needs_of_arms([arm], options.rehearse)
        preflight.require(preflight.missing(self._needs, options.execution))
        self._job = _job(request, arm, options)
        chooses_its_steps = arm.agent == "native" or arm.agent not in BUILT_IN_AGENTS
        if self._job.repository and not chooses_its_steps:
            log.warning("%s cannot search or read a repository. Use native or a CLI.", arm.agent)
        self._person = HumanPersona(self._save, can_ask=chooses_its_steps or arm.conversation)

    async def run(self) -> Episode:
        """Whatever stops it, the answers so far are written."""
        await preflight.check_logins(self._needs, say)
        if source := self._options.data:
            say(f"What the agent reads of {source} goes to its model's provider.")
        say("Answer in your own words, or ask back. An empty line skips, and /help says more.")
        try:
            async with open_runtime(
                self._options.execution, rehearse=self._options.rehearse
            ) as runtime:
                return await self._run(runtime)
        finally:
            if self._person.is_absent:
                self._spec_file.discard_draft()
            self.file = self._spec_file.finish()

    async def _run(self, runtime: Runtime) -> Episode:
        listener = EpisodeListener(on_event=self._on_event, on_call=self.calls.append)
        player = partial(play, user=self._person)
        episode = await run_episode(self._job, (), runtime, listener, player=player)
        if self._person.is_absent:
            raise UsageError(NO_ANSWERS)
        if question := self._person.asked_back:
            self._person.add(Answer(question))
        await self._revise_and_sort(runtime)
        if at_terminal() and episode.ending == "submitted" and self._spec_file.draft:
            await review(
                self._spec_file.draft, self._person, partial(self._revise_and_sort, runtime)
            )
        return episode

    async def _revise_and_sort(self, runtime: Runtime) -> None:
        """Works any changes into the spec, and sorts its points. Both need a model."""
        if not (self._sorter and self._findings.spec):
            return
        model = runtime.model(self._sorter, None).recording("judge", self.calls.append)
        try:
            if self._person.corrections:
                spec = await revised_spec(model, self._findings)
                self._person.corrections.clear()
                self._on_event(only(Submitted, self._events)[-1].model_copy(update={"spec": spec}))
            self._save(await sort_points(model, self._findings))
        except ModelError as error:
            log.warning("Only your own words are marked as confirmed. %s", error)

    @property
    def _findings(self) -> Findings:
        return Findings(
            self._job.brief, self._events, self._person.answers, self._person.corrections
        )

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Submitted) and event.from_message and not event.final:
            return  # A message of questions is no write-up.
        self._events.append(event)
        if isinstance(event, Said) and self._person.asked_back:
            # Only a message's questions are put to the person, and this one holds an explanation.
            say(f"\n{event.text}")
        elif isinstance(event, Inspected) and self._job.repository:
            say(_activity(event))
        self._save()

    def _save(self, points: Sequence[Point] = ()) -> None:
        findings = self._findings
        if findings.answers or only(Submitted, self._events):
            self._spec_file.save_draft(write_up(findings, points))
        else:
            self._spec_file.discard_draft()


def _activity(event: Inspected) -> str:
    if query := event.arguments.get("query"):
        return f"  Searched for {query}"
    if file := file_read(event):
        return f"  Read {file}"
    return f"  Listed {event.arguments.get('field', 'the repository')}"


def _arm_and_sorter(options: InterviewOptions) -> tuple[Arm, str | None]:
    """The arm, and the model that sorts its spec's points into confirmed and assumed."""
    agent = agents.resolve_agent(options.agent, "requirements")
    model = sorter = options.model
    if model and not agent.takes_model:
        raise UsageError(f"{agent.name} uses no model. Leave out --model.")
    if agent.program:
        if model:
            agent.program.check_model(model)
        adapter = agent.program.adapter
        sorter = adapter and "/".join(filter(None, ["cli", adapter, model]))
    elif model:
        check_model(model, "model")
    elif agent.takes_model and options.rehearse:
        model = sorter = REHEARSAL_MODEL
    elif agent.takes_model and agent.built_in:
        raise UsageError(f"Give --model {MODEL_FORMS}, or a CLI, such as --agent claudecode.")
    arm = Arm(
        suite="interview",
        agent=agent.name,
        version=agent.version,
        path=agent.path,
        model=model,
        user_model=HUMAN_PERSONA.name,
        style="normal",
        turns=options.turns,
        inspections=_inspections(options),
        steps=options.turns + _inspections(options) + SPARE_STEPS,
        words=1500,
        time_limit=86_400,
        conversation=agent.always_converses,
    )
    return arm, sorter


def _folder(options: InterviewOptions) -> Path | None:
    path = Path(options.data).expanduser() if options.data else None
    return path if path and path.is_dir() else None


def _inspections(options: InterviewOptions) -> int:
    if not options.data:
        if options.inspections:
            raise UsageError("--inspections needs something to look at. Give --data too.")
        return 0
    return options.inspections or (REPOSITORY_INSPECTIONS if _folder(options) else ROW_INSPECTIONS)


def _job(request: str, arm: Arm, options: InterviewOptions) -> Job:
    from askfirst.lab.make.sampling import sample_rows

    folder = _folder(options)
    rows = sample_rows(options.data, SAMPLE_ROWS) if options.data and not folder else []
    task = Task(
        id="interview",
        brief=Brief(request=request, has_rows=bool(rows)),
        # The key is empty, since only the person at the terminal knows what they want.
        key=RequirementsKey(persona="", requirement=""),
        rows=Rows(non_defining=tuple(rows)),
    )
    return Job(task=task, arm=arm, repository=open_repository(folder) if folder else None)
