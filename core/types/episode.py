"""The record of a played episode (Episode), and the description of one to play (Job)."""

from datetime import datetime

from pydantic import Field

from askfirst.core.prompts import render
from askfirst.core.types.arm import Arm
from askfirst.core.types.build import Work
from askfirst.core.types.call import Call
from askfirst.core.types.ending import COUNTED, Ending, Status
from askfirst.core.types.event import Asked, Event, Inspected, Submitted, only
from askfirst.core.types.plan import Slot
from askfirst.core.types.record import Record
from askfirst.core.types.score import Judging, Metrics, Version
from askfirst.core.types.task import Brief, Task
from askfirst.core.version import FIRST_VERSION


class Note(Record):
    """Something that an agent logged, or that askfirst noticed about it."""

    topic: str
    text: str


REUSED = Note(
    topic="shared replies",
    text="The agent reused model replies that another episode, or an earlier try, paid for.",
)


class Process(Record):
    """The record of an agent that ran as a separate program."""

    adapter: str | None = None
    """The built-in adapter that can read `stream`."""
    argv: tuple[str, ...] = ()
    version: str | None = None
    models: tuple[str, ...] = ()
    """The models that answered in the main conversation, as far as the program reports them."""
    requested_model: str | None = None
    """The model that the program asked for, with an alias such as `sonnet` resolved, if known."""
    exit_code: int | None = None
    stream: str = ""
    stderr: str = ""
    said: tuple[str, ...] = ()
    """The messages of a CLI that had only one turn. In a conversation they are events."""


class Attempt(Record):
    """One try at an episode."""

    started: datetime
    seconds: float
    ending: Ending
    cause: str | None = None
    events: tuple[Event, ...] = ()
    calls: tuple[Call, ...] = ()
    """The agent's and the persona's model calls."""
    notes: tuple[Note, ...] = ()
    processes: tuple[Process, ...] = ()
    work: Work | None = None
    """On a build task, what the agent changed."""
    traceback: str | None = None
    unsupervised: bool = False
    """Whether the agent could have read the key: its own tools were on, and in no sandbox."""
    metered: bool = True
    """Whether `calls` holds all that the agent spent."""
    blamed_provider: bool = False
    """Whether the agent said that its provider had failed, which askfirst cannot check."""
    templates: dict[str, str] = Field(default_factory=dict)
    """The hash of each prompt that this attempt used, by id."""
    askfirst_version: str = FIRST_VERSION
    persona_version: Version = 1


class Episode(Attempt):
    """One agent's play of one task: its latest attempt, the earlier ones, and its scores."""

    task: str
    arm: Arm
    repeat: int
    rehearsal: bool = False
    request: str
    """The user's opening request, without the key that a full-information arm adds to it."""
    client: str | None = None
    """The `--client` of `askfirst serve` that played it, where that was recorded."""
    attempts: tuple[Attempt, ...] = ()
    """Earlier tries that failed."""
    judgings: tuple[Judging, ...] = ()
    """Oldest first. The newest is the one reported."""

    @property
    def slot(self) -> Slot:
        return Slot(self.arm.id, self.task, self.repeat)

    @property
    def spec(self) -> str:
        """What is judged: the last submission or draft, else the bare request.

        On a build task it is the diff.
        """
        if self.work:
            return self.work.diff
        submissions = only(Submitted, self.events)
        return submissions[-1].spec if submissions else self.request

    @property
    def status(self) -> Status:
        if self.ending in COUNTED:
            return "scored" if self.judgings and self.judgings[-1].complete else "unscored"
        return "void" if self.ending == "void" else "failed"

    @property
    def metrics(self) -> Metrics | None:
        judged = self.judgings[-1].metrics if self.judgings else None
        if judged is None or self.ending not in COUNTED:
            return None
        if (diagnosis := self.judgings[-1].diagnosis) and diagnosis.ask_f1 is not None:
            judged["ask_f1"] = diagnosis.ask_f1
        judged["questions"] = len(only(Asked, self.events))
        if not self.work:
            judged["inspections"] = len(only(Inspected, self.events))
        return judged

    @property
    def problem(self) -> str | None:
        """Why the episode has no score, or why the agent stopped short."""
        if self.status == "unscored" and self.judgings and self.judgings[-1].verdicts:
            return self.judgings[-1].errors or self.cause
        return self.cause

    @property
    def replays(self) -> int:
        """How often it was replayed because the agent reported that its provider had failed."""
        return sum(attempt.blamed_provider for attempt in self.attempts)

    @property
    def usage_problems(self) -> tuple[str, ...]:
        """The reasons, over all attempts, why the program's usage file gave no cost."""
        notes = (note for each in (*self.attempts, self) if each.processes for note in each.notes)
        return tuple(dict.fromkeys(note.text for note in notes if note.topic == "usage"))

    @property
    def all_calls(self) -> list[Call]:
        """Every call that was paid for, in failed attempts and earlier judgings too."""
        played = [call for attempt in (*self.attempts, self) for call in attempt.calls]
        return played + [call for judging in self.judgings for call in judging.calls]

    @property
    def all_attempts(self) -> tuple[Attempt, ...]:
        """The earlier tries, and this one."""
        last = Attempt(**{name: getattr(self, name) for name in Attempt.model_fields})
        return (*self.attempts, last)


class Repository(Record):
    """A folder of the user's, which the agent of an interview may read."""

    folder: str
    files: tuple[str, ...]
    """The relative paths on offer, sorted."""


class Job(Record):
    """An episode that is yet to be played."""

    task: Task
    arm: Arm
    repeat: int = 0
    priors_file: str | None = None
    repository: Repository | None = None
    attempts: tuple[Attempt, ...] = ()
    """Earlier tries that failed, which are stored with this one."""

    @property
    def brief(self) -> Brief:
        """The task's brief as this arm gets it."""
        history = self.task.brief.history if self.arm.history == "full" else ""
        given = {
            "budget": self.arm.budget,
            "conditions": self.arm.conditions,
            "conversation": self.arm.conversation,
            "has_repository": self.repository is not None,
            "history": history,
            "priors": self.priors_file,
        }
        if self.arm.full_information:
            # The key goes into the request, the only part of a brief that every agent reads.
            with_key = render("core/briefs/key.md", brief=self.task.brief, key=self.task.key)
            given["request"] = with_key.text
        return self.task.brief.model_copy(update=given)

    @property
    def seed(self) -> str:
        """Seeds the order of the rows.

        It leaves out the arm, so that all arms see the same rows.
        """
        return f"{self.task.id}#{self.repeat}"
