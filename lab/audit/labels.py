"""A set of specs in which each reference unit is labelled covered, missing or contradicted."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from askfirst.core.errors import UsageError
from askfirst.core.formats import read_json
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Category, Fact, RequirementsKey, Task

BUILT_IN = Path(__file__).with_name("labels.json")
Label = Literal["covered", "missing", "contradicted"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Typed = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Point(Record):
    text: Text
    category: Annotated[Category, Typed] = "user_specified"


class Spec(Record):
    name: str
    text: Text
    labels: tuple[Annotated[Label, Typed], ...]


class LabelledTask(Record):
    task: str
    units: tuple[Point, ...] = Field(min_length=1)
    specs: tuple[Spec, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _one_label_for_each_unit(self) -> Self:
        for spec in self.specs:
            if len(spec.labels) != len(self.units):
                raise ValueError(
                    f"the spec {spec.name!r} of {self.task!r} has {len(spec.labels)} labels "
                    f"for {len(self.units)} units"
                )
        return self

    def as_task(self) -> Task:
        """A labelled set gives only the facts, which is all that the atomic judge reads."""
        requirement = "\n".join(point.text for point in self.units)
        key = RequirementsKey(persona="", requirement=requirement, units=self.gold)
        return Task(id=self.task, brief=Brief(request=""), key=key)

    @property
    def gold(self) -> tuple[Fact, ...]:
        return tuple(
            Fact(id=f"R{number}", text=point.text, category=point.category)
            for number, point in enumerate(self.units, start=1)
        )


class LabelledSet(Record):
    labelled_by: str = "not stated"
    tasks: tuple[LabelledTask, ...] = Field(min_length=1)

    @property
    def specs(self) -> list[tuple[LabelledTask, Spec]]:
        return [(task, spec) for task in self.tasks for spec in task.specs]


def read_labels(file: Path) -> LabelledSet:
    try:
        return LabelledSet.model_validate(read_json(file))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
        raise UsageError(
            f"{file}{place and ', at '}{place}: {fault['msg'].removeprefix('Value error, ')}. "
            "Mend it to the format in docs/audit.md."
        ) from None
