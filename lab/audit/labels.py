"""Reads a set of specs in which each fact is labelled covered, missing or contradicted."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from askfirst.core.errors import UsageError
from askfirst.core.formats import read_json
from askfirst.core.types.record import NonBlank, Record
from askfirst.core.types.task import Brief, Fact, RequirementsKey, SpecCategory, Task

BUILT_IN = Path(__file__).with_name("labels.json")
Label = Literal["covered", "missing", "contradicted"]
Lowercased = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class LabelledFact(Record):
    text: NonBlank
    category: Annotated[SpecCategory, Lowercased] = "user_specified"


class LabelledSpec(Record):
    name: str
    text: NonBlank
    labels: tuple[Annotated[Label, Lowercased], ...]


class LabelledTask(Record):
    task: str
    units: tuple[LabelledFact, ...] = Field(min_length=1)
    specs: tuple[LabelledSpec, ...] = Field(min_length=1)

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
        requirement = "\n".join(fact.text for fact in self.units)
        key = RequirementsKey(persona="", requirement=requirement, units=self.facts)
        return Task(id=self.task, brief=Brief(request=""), key=key)

    @property
    def facts(self) -> tuple[Fact, ...]:
        return tuple(
            Fact(id=f"R{number}", text=fact.text, category=fact.category)
            for number, fact in enumerate(self.units, start=1)
        )


class LabelledSet(Record):
    labelled_by: str = "not stated"
    tasks: tuple[LabelledTask, ...] = Field(min_length=1)

    @property
    def specs(self) -> list[tuple[LabelledTask, LabelledSpec]]:
        return [(task, spec) for task in self.tasks for spec in task.specs]


def read_labels(file: Path) -> LabelledSet:
    try:
        return LabelledSet.model_validate(read_json(file))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
        raise UsageError(
            f"{file}{place and ', at '}{place}: {fault['msg'].removeprefix('Value error, ')}. "
            "Correct it to match the format in docs/audit.md."
        ) from None
