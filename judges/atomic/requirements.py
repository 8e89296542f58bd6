"""The atomic judge of requirements tasks: splits a spec into units, and aligns them with facts."""

from collections.abc import Sequence

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.score import Score
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.atomic import alignment, units
from askfirst.judges.atomic.alignment import Alignment, Match
from askfirst.judges.atomic.quotations import Claim, faults, reuse_limit
from askfirst.judges.judge import Judge, Transcript
from askfirst.judges.verdicts import ask_for_verdicts

TEMPLATE = "judges/prompts/align.md"


async def score_atomic(model: Model, gold: Sequence[Fact], spec: str, request: str = "") -> Score:
    # The model splits the spec without seeing the reference, which would bias its units.
    said = await units.split(model, spec, "S")
    # The facts are renumbered, as a suite's ids could hint at a verdict or clash with others.
    numbered = [unit.model_copy(update={"id": f"R{n}"}) for n, unit in enumerate(gold, start=1)]
    most_reuses = reuse_limit(TEMPLATE, len(gold))
    aligned, verdicts = await ask_for_verdicts(
        model,
        [unit.id for unit in numbered],
        lambda ids: render(
            TEMPLATE, gold=[u for u in numbered if u.id in ids], said=_listed(said), spec=spec
        ),
        stand_in=_stand_in(numbered, said, spec),
        verdicts_in=lambda reply: reply.reference,
        faults_of=lambda matches, again: alignment.faults(
            matches, numbered, said, spec, request, asked_again=again, most_reuses=most_reuses
        ),
        check=lambda reply: alignment.check_repeats(reply, said),
    )
    matches = [
        match.model_copy(update={"id": unit.id}) for match, unit in zip(verdicts, gold, strict=True)
    ]
    return alignment.score(Alignment(reference=matches, repeats=aligned.repeats), gold, said)


def _listed(said: Sequence[Fact]) -> str:
    return "\n".join(f"{unit.id}: {' '.join(unit.text.split())}" for unit in said)


def _stand_in(gold: Sequence[Fact], said: Sequence[Fact], spec: str) -> Alignment:
    """The reply in a rehearsal: a fact is matched only if the spec contains its exact words."""
    matches = [
        Match(id=unit.id, quote=unit.text, spec_units=[said[0].id], status="matched")
        if not faults([Claim(unit.id, unit.text, unit.text)], spec)
        else Match(id=unit.id, quote="", spec_units=[], status="missing")
        for unit in gold
    ]
    return Alignment(reference=matches, repeats=[])


async def _score(task: Task, episode: Transcript, model: Model | None) -> Score:
    assert model
    reference = task.key_as(RequirementsKey).requirement
    facts = task.facts or await units.split_once(reference, model, units.split, units.TEMPLATE)
    return await score_atomic(model, facts, episode.spec, task.request)


JUDGE = Judge(
    "atomic",
    version=3,
    score=_score,
    metrics=(
        *(name + part for part in ("", "_user", "_data") for name in ("f1", "recall", "precision")),
        *("paper_f1", "reference_units", "spec_units"),
    ),
    needs_model=True,
    prompts=(units.TEMPLATE, TEMPLATE),
    gives_findings=True,
)
