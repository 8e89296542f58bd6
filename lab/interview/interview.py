"""Runs an episode in which an agent questions the real user, and writes the spec to a file."""

import logging
from itertools import chain, count
from pathlib import Path

from pydantic import NonNegativeInt

from askfirst.batch.episode import run_episode
from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import open_runtime
from askfirst.batch.planning import agents, preflight
from askfirst.batch.planning.models import MODEL_FORMS, REHEARSAL_MODEL, check_model
from askfirst.batch.planning.options import ModelOptions
from askfirst.core.console import say
from askfirst.core.errors import ModelError, UsageError
from askfirst.core.files import write_atomically
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event, Submitted, only, steps
from askfirst.core.types.task import Brief, RequirementsKey, Rows, Task
from askfirst.lab.interview.write_up import Point, sort_points, write_up
from askfirst.servers.personas.human import HUMAN_PERSONA

SAMPLE_ROWS = 100
log = logging.getLogger(__name__)


class InterviewOptions(ModelOptions):
    agent: str = "native"
    """Who interviews you: a built-in agent, a CLI such as claudecode, or your own agent."""
    model: str | None = None
    """The agent's model."""
    data: str | None = None
    """A CSV, JSON Lines or Parquet file. The agent, and so its provider, sees sampled rows."""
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
        self._arm, self._sorter = _arm_and_sorter(options)
        self._needs = preflight.needs_of_arms([self._arm], options.rehearse)
        preflight.require(preflight.missing(self._needs, options.execution))
        # The key is empty, since only the person at the terminal knows what they want.
        key = RequirementsKey(persona="", requirement="")
        self._task = Task(
            id="interview", brief=Brief(request=request), key=key, rows=_rows(options)
        )

    async def run(self) -> Episode:
        await preflight.check_logins(self._needs, say)
        say("Answer in your own words. An empty line skips a question, and /done finishes.")
        async with open_runtime(
            self._options.execution, rehearse=self._options.rehearse
        ) as runtime:
            listener = EpisodeListener(on_event=self._on_event, on_call=self.calls.append)
            episode = await run_episode(Job(task=self._task, arm=self._arm), (), runtime, listener)
            if self._sorter and only(Submitted, self._events):
                model = runtime.model(self._sorter, None).recording("judge", self.calls.append)
                try:
                    self._write(await sort_points(model, self._task.brief.request, self._events))
                except ModelError as error:
                    log.warning("Only your own words are marked as confirmed. %s", error)
        return episode

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Submitted) and event.from_message and not event.final:
            return  # A message of questions is no write-up.
        self._events.append(event)
        if steps(self._events) or isinstance(event, Submitted):
            self._write([])

    def _write(self, points: list[Point]) -> None:
        self.file = self.file or _new_file(self._options.out or Path("SPEC.md"))
        write_atomically(self.file, write_up(self._task.brief.request, self._events, points))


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
        inspections=5 if options.data else 0,
        steps=options.turns + 40,
        words=1500,
        time_limit=86_400,
        conversation=agent.always_converses,
    )
    return arm, sorter


def _rows(options: InterviewOptions) -> Rows:
    from askfirst.lab.make.sampling import sample_rows

    return Rows(non_defining=tuple(sample_rows(options.data, SAMPLE_ROWS)) if options.data else ())


def _new_file(wanted: Path) -> Path:
    for file in chain([wanted], (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2))):
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return file
