"""What a run has set out to do: the content of `run.json`."""

from pydantic import Field, JsonValue

from askfirst.core.arms import Arm
from askfirst.core.records import Record

FORMAT = 1


class ArmPlan(Record):
    arm: Arm
    judges: tuple[str, ...]
    repeats: dict[str, int]
    """How many episodes each task gets, by its id."""

    def extended(self, other: "ArmPlan") -> "ArmPlan":
        tasks = self.repeats | other.repeats
        most = {task: max(count, self.repeats.get(task, 0)) for task, count in tasks.items()}
        return other.model_copy(update={"repeats": most})


class SuiteRecord(Record):
    source: str
    """What `--suite` takes to load it again."""
    data_dir: str | None = None
    revision: str | None = None
    tags: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Each task's tags, by its id."""


class Plan(Record):
    format: int = FORMAT
    rehearsal: bool = False
    suites: dict[str, SuiteRecord] = Field(default_factory=dict)
    arms: dict[str, ArmPlan] = Field(default_factory=dict)
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """How the run was last carried out: what is needed to resume, and changes no result."""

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
            rehearsal=other.rehearsal,
            suites=self.suites | suites,
            arms=self.arms | arms,
            settings=self.settings | other.settings,
        )
