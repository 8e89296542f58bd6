"""The atomic judge: split the spec into units, and align those with the reference's."""

from collections.abc import Sequence

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.score import Score
from askfirst.core.types.task import Fact
from askfirst.judges.atomic import alignment, units
from askfirst.judges.atomic.alignment import Alignment, Match

TEMPLATE = "judges/prompts/align.md"
TEMPLATES = (units.TEMPLATE, TEMPLATE)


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
