"""A run's plan: its arms, their tasks and their judges. It is stored as `run.json`."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import Field, JsonValue

from askfirst.core.files import file_name
from askfirst.core.types.arm import Arm
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Kind
from askfirst.core.version import FIRST_VERSION

FORMAT = 1


class Slot(NamedTuple):
    """Identifies one episode within a run."""

    arm: str
    task: str
    repeat: int

    @property
    def file_name(self) -> str:
        return f"{file_name(self.task)}.{self.arm}.{self.repeat}.json"


class ArmPlan(Record):
    """One arm's part of a plan: its tasks and its judges."""

    arm: Arm
    judges: tuple[str, ...]
    judge_plugins: dict[str, Plugin] = Field(default_factory=dict)
    """The plug-ins among the judges, by name."""
    repeats: dict[str, int]
    """How many episodes each task gets, by its id."""

    shards: tuple[tuple[int, int], ...] = ()
    """The shards that this folder holds, each as (I, N). Empty if it holds all episodes."""

    def has(self, task: str, repeat: int) -> bool:
        """Whether this episode is planned.

        Its shard does not depend on the arm or the other tasks.
        """
        if repeat >= self.repeats.get(task, 0):
            return False
        return not self.shards or any(
            (int(digest(task), 16) + repeat) % count == part % count for part, count in self.shards
        )

    def extended(self, other: "ArmPlan") -> "ArmPlan":
        tasks = self.repeats | other.repeats
        most = {task: max(count, self.repeats.get(task, 0)) for task, count in tasks.items()}
        shards = sorted({*self.shards, *other.shards}) if self.shards and other.shards else []
        return other.model_copy(update={"repeats": most, "shards": tuple(shards)})


class SuiteRecord(Record):
    source: str
    """What `--suite` takes to load it again."""
    kind: Kind
    reading: dict[str, JsonValue] = Field(default_factory=dict)
    """The options that it was read with, such as a data folder or a separator."""
    revision: str | None = None
    placeholders: bool = False
    """Whether `askfirst make --rehearse` wrote the tasks."""
    tags: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Each task's tags, by its id."""


class Plan(Record):
    format: int = FORMAT
    askfirst_version: str = FIRST_VERSION
    """The version that began the run."""
    rehearsal: bool = False
    suites: dict[str, SuiteRecord] = Field(default_factory=dict)
    arms: dict[str, ArmPlan] = Field(default_factory=dict)
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """The execution options last given, such as --parallel. A resume reuses them."""

    def slots(self) -> Iterator[Slot]:
        """Every planned episode.

        Arms take turns, so that a half-finished run is a fair comparison.
        """
        tasks = dict.fromkeys(task for arm in self.arms.values() for task in arm.repeats)
        most = max((n for arm in self.arms.values() for n in arm.repeats.values()), default=0)
        for repeat in range(most):
            for task in tasks:
                yield from (
                    Slot(id, task, repeat) for id, arm in self.arms.items() if arm.has(task, repeat)
                )

    def extended(self, other: "Plan") -> "Plan":
        suites = {
            name: suite.model_copy(update={"tags": self.suites[name].tags | suite.tags})
            if name in self.suites
            else suite
            for name, suite in other.suites.items()
        }
        arms = {
            name: self.arms[name].extended(plan) if name in self.arms else plan
            for name, plan in other.arms.items()
        }
        return Plan(
            askfirst_version=self.askfirst_version,
            rehearsal=other.rehearsal,
            suites=self.suites | suites,
            arms=self.arms | arms,
            settings=self.settings | other.settings,
        )
