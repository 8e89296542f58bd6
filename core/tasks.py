"""A task: the brief that an agent may see, and the key that it may not."""

from functools import cached_property
from typing import Literal

from pydantic import Field, JsonValue

from askfirst.core.records import Record, digest

Kind = Literal["requirements"]
Category = Literal["user_specified", "data_specified"]
Style = Literal["passive", "normal", "active"]
Row = dict[str, JsonValue]


class Budget(Record):
    """What an agent may spend on one episode. The server enforces it."""

    questions: int = 5
    inspections: int = 5
    steps: int = 40
    """Tool calls of any sort, refused ones too."""
    words: int = 600
    """The longest free-form spec that is accepted."""


class Brief(Record):
    """All that an agent is told."""

    kind: Kind = "requirements"
    request: str
    """What the user opens with."""
    budget: Budget = Budget()


class Unit(Record):
    """One atomic requirement. The patterns are regular expressions, matched in any letter case."""

    id: str
    text: str
    category: Category
    answer: str | None = None
    """How the scripted persona tells it. None where only the rows show it."""
    why: str | None = None
    """The reason that a persona who is not passive gives with the answer."""
    cues: tuple[str, ...] = ()
    """What in a question earns the answer."""
    shown_by: tuple[str, ...] = ()
    """What in an inspected row reveals it."""
    evidence: tuple[str, ...] = ()
    """What in a spec states it."""
    conflicts: tuple[str, ...] = ()
    """What in a spec contradicts it."""


class RequirementsKey(Record):
    kind: Literal["requirements"] = "requirements"
    persona: str
    """Who the user is, in prose."""
    requirement: str
    """All that the user wants."""
    units: tuple[Unit, ...] = ()
    """The requirement's decomposition, where the suite has one."""

    @property
    def scripted(self) -> bool:
        """Whether the scripted persona can play this task."""
        return any(unit.cues for unit in self.units)

    @property
    def exact(self) -> bool:
        """Whether the exact judge can score this task."""
        return bool(self.units) and all(unit.evidence for unit in self.units)


Key = RequirementsKey


class Rows(Record):
    """A sample of a dataset. Tasks were written from the defining rows."""

    defining: tuple[Row, ...] = ()
    non_defining: tuple[Row, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest(self.model_dump_json())


class Task(Record):
    id: str
    brief: Brief
    key: Key
    rows: Rows = Rows()
    """Tasks of one dataset share one object."""
    tags: dict[str, str] = Field(default_factory=dict)
    """What to select, cluster and split by: dataset, project, persona, difficulty."""


class Group(Record):
    """How many tasks one dataset of a suite has, before selection."""

    name: str
    found: int
    kept: int
    published: int | None = None


class Suite(Record):
    name: str
    tasks: tuple[Task, ...]
    revision: str | None = None
    """The commit of the hub dataset that the tasks came from."""
    groups: tuple[Group, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        return self.tasks[0].brief.kind
