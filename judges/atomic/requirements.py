"""The atomic judge of requirements tasks: splits a spec into units, and aligns them with facts."""

from collections.abc import Sequence

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.score import Score
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.atomic import alignment, units
from askfirst.judges.atomic.alignment import Alignment, Match
from askfirst.judges.judge import Judge, Transcript

TEMPLATE = "judges/prompts/align.md"


async def score_atomic(model: Model, gold: Sequence[Fact], spec: str) -> Score:
    # The spec is split without sight of the reference, which would otherwise shape its units.
    said = await units.split(model, spec, "S")
    # Ids of our own, so that a suite's can neither hint at a verdict nor clash with the spec's.
    numbered = [unit.model_copy(update={"id": f"R{n}"}) for n, unit in enumerate(gold, start=1)]
    aligned = await model.parse(
        render(TEMPLATE, gold=numbered, said=_listed(said), spec=spec),
        Alignment,
        stand_in=_stand_in(numbered, said, spec),
        check=lambda reply: alignment.check(reply, numbered, said, spec),
    )
    names = {ours.id: theirs.id for ours, theirs in zip(numbered, gold, strict=True)}
    matches = [match.model_copy(update={"id": names[match.id]}) for match in aligned.reference]
    return alignment.score(Alignment(reference=matches, repeats=aligned.repeats), gold, said)


def _listed(said: Sequence[Fact]) -> str:
    return "\n".join(f"{unit.id}: {' '.join(unit.text.split())}" for unit in said)


def _stand_in(gold: Sequence[Fact], said: Sequence[Fact], spec: str) -> Alignment:
    """In rehearsal, a unit is matched only if the spec has its very words."""
    matches = [
        Match(id=unit.id, quote=unit.text, spec_units=[said[0].id], status="matched")
        if alignment.quotes(unit.text, spec)
        else Match(id=unit.id, quote="", spec_units=[], status="missing")
        for unit in gold
    ]
    return Alignment(reference=matches, repeats=[])


async def _score(task: Task, episode: Transcript, model: Model | None) -> Score:
    assert model
    reference = task.key_as(RequirementsKey).requirement
    facts = task.facts or await units.split_once(reference, model, units.split, units.TEMPLATE)
    return await score_atomic(model, facts, episode.spec)


JUDGE = Judge(
    "atomic",
    version=2,
    score=_score,
    metrics=(
        *(name + part for part in ("", "_user", "_data") for name in ("f1", "recall", "precision")),
        *("paper_f1", "reference_units", "spec_units"),
    ),
    needs_model=True,
    prompts=(units.TEMPLATE, TEMPLATE),
    gives_findings=True,
)
