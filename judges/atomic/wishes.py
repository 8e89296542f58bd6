"""The atomic judge of drafting tasks: which wanted and unwanted things a spec includes."""

from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import DraftingKey, Fact, Task
from askfirst.judges.atomic.quotations import Claim, faults, reuse_limit
from askfirst.judges.atomic.units import split_once
from askfirst.judges.judge import Judge, Transcript
from askfirst.judges.verdicts import Faults, ask_for_verdicts

SPLIT = "judges/prompts/wishes-split.md"
FIND = "judges/prompts/wishes-find.md"


class Wishes(BaseModel):
    wants: list[str]
    dont_wants: list[str]


class Sighting(BaseModel):
    id: str
    quote: str
    included: bool


class Sightings(BaseModel):
    items: list[Sighting]


async def split_wishes(model: Model, document: str) -> tuple[Fact, ...]:
    def check(wishes: Wishes) -> None:
        if not wishes.wants or not all(map(str.strip, wishes.wants + wishes.dont_wants)):
            raise ValueError("`wants` needs at least one entry, and none may be blank.")

    stand_in = Wishes(wants=["A rehearsed want."], dont_wants=["A rehearsed don't-want."])
    prompt = render(SPLIT, document=document)
    wishes = await model.parse(prompt, Wishes, stand_in=stand_in, check=check)
    wants, dont_wants = (enumerate(dict.fromkeys(texts), start=1) for _, texts in wishes)
    return (
        *(Fact(id=f"W{n}", text=text, category="want") for n, text in wants),
        *(Fact(id=f"D{n}", text=text, category="dont_want") for n, text in dont_wants),
    )


async def score_wishes(model: Model, units: Sequence[Fact], spec: str, request: str = "") -> Score:
    texts = {unit.id: unit.text for unit in units}
    most_reuses = reuse_limit(FIND, len(units))

    def faults_of(sightings: Sequence[Sighting], asked_again: bool) -> Faults:
        claims = [Claim(seen.id, texts[seen.id], seen.quote) for seen in sightings if seen.included]
        return faults(claims, spec, request, asked_again=asked_again, most_reuses=most_reuses)

    _, sightings = await ask_for_verdicts(
        model,
        list(texts),
        lambda ids: render(FIND, units=[unit for unit in units if unit.id in ids], spec=spec),
        stand_in=Sightings(items=[Sighting(id=id, quote="", included=False) for id in texts]),
        verdicts_in=lambda reply: reply.items,
        faults_of=faults_of,
    )
    included = {seen.id: seen.quote for seen in sightings if seen.included}
    metrics = {
        metric: fmean(found)
        for category, metric in (("want", "wants_covered"), ("dont_want", "dont_wants_violated"))
        if (found := [unit.id in included for unit in units if unit.category == category])
    }
    return Score(metrics=metrics, findings=tuple(_finding(u, included.get(u.id)) for u in units))


def _finding(unit: Fact, quote: str | None) -> Finding:
    """An unwanted thing counts as matched if the spec leaves it out."""
    found = Finding(
        id=unit.id, text=unit.text, category=unit.category, status="matched", quote=quote
    )
    if unit.category == "want":
        return found if quote else found.model_copy(update={"status": "missing"})
    return found.model_copy(update={"status": "contradicted"}) if quote else found


async def _score(task: Task, episode: Transcript, model: Model | None) -> Score:
    assert model
    facts = await split_once(task.key_as(DraftingKey).requirement, model, split_wishes, SPLIT)
    return await score_wishes(model, facts, episode.spec, task.request)


JUDGE = Judge(
    "atomic",
    version=3,
    score=_score,
    metrics=("wants_covered", "dont_wants_violated"),
    needs_model=True,
    prompts=(SPLIT, FIND),
    gives_findings=True,
)
