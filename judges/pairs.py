"""The judge of tasks whose facts are pairs of a key question and its answer.

`recall` comes from the spec alone, and `tkqr` from the conversation alone.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log2
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.text import bare_words, split_words
from askfirst.core.types.event import Asked, as_received, only
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import Fact, Task
from askfirst.judges.atomic.alignment import quotes
from askfirst.judges.judge import Judge, Transcript

SPEC_TEMPLATE = "judges/prompts/pairs-spec.md"
TURNS_TEMPLATE = "judges/prompts/pairs-turns.md"
MIN_QUOTED_WORDS = 3


class PairVerdict(BaseModel):
    id: str
    quote: str
    status: Literal["matched", "missing", "contradicted"]


class PairVerdicts(BaseModel):
    pairs: list[PairVerdict]


class Turn(BaseModel):
    turn: int
    asks: str | None
    told: list[str]


class Turns(BaseModel):
    turns: list[Turn]


def tkqr(hits: Sequence[bool], key_questions: int) -> float:
    """ClarifyCodeBench's turn-discounted key question rate. `hits` has one entry a question."""
    turns = len(hits) + 1  # The submission is a turn too, and never a hit.
    gained = sum(1 / log2(turn + 1) for turn, hit in enumerate(hits, start=1) if hit)
    return gained / sum(1 / log2(turn + 1) for turn in range(1, min(turns, key_questions) + 1))


def new_matches(turns: Sequence[Turn]) -> list[str | None]:
    """The key question that each turn asked, unless it was asked or answered in an earlier turn."""
    used: set[str | None] = set()
    matches = []
    for turn in turns:
        matches.append(None if turn.asks in used else turn.asks)
        used |= {turn.asks, *turn.told}
    return matches


async def _score(task: Task, episode: Transcript, model: Model | None) -> Score:
    assert model
    facts = {fact.id: fact for fact in task.facts}
    asked = only(Asked, as_received(episode.events))
    findings = await _findings(model, task.request, facts, episode.spec)
    matches = new_matches(await _turns(model, task.request, facts, asked)) if asked else []
    listed = ", ".join(f"{id} by question {n}" for n, id in enumerate(matches, start=1) if id)
    return Score(
        metrics={
            "recall": fmean(finding.status == "matched" for finding in findings),
            "tkqr": tkqr([id is not None for id in matches], len(facts)),
        },
        findings=findings,
        reasons={"tkqr": f"New matches: {listed or 'none'}."},
    )


async def _findings(
    model: Model, request: str, facts: Mapping[str, Fact], spec: str
) -> tuple[Finding, ...]:
    def check(reply: PairVerdicts) -> None:
        if Counter(verdict.id for verdict in reply.pairs) != Counter(facts.keys()):
            raise ValueError(f"Give exactly one entry for each of {', '.join(facts)}.")
        shown = (verdict for verdict in reply.pairs if verdict.status != "missing")
        if wrong := [verdict.id for verdict in shown if not _is_passage(verdict.quote, spec)]:
            raise ValueError(
                f"The quote for {', '.join(wrong)} must be copied from the specification word for "
                f"word, and be a whole line or at least {MIN_QUOTED_WORDS} words."
            )

    stand_in = PairVerdicts(
        pairs=[
            PairVerdict(id=id, quote=fact.text, status="matched")
            if fact.text in spec
            else PairVerdict(id=id, quote="", status="missing")
            for id, fact in facts.items()
        ]
    )
    prompt = render(SPEC_TEMPLATE, request=request, facts=list(facts.values()), spec=spec)
    reply = await model.parse(prompt, PairVerdicts, stand_in=stand_in, check=check)
    verdicts = {verdict.id: verdict for verdict in reply.pairs}
    return tuple(
        Finding(
            id=id,
            text=fact.text,
            category=fact.category,
            status=verdicts[id].status,
            quote=None if verdicts[id].status == "missing" else verdicts[id].quote,
        )
        for id, fact in facts.items()
    )


def _is_passage(quote: str, spec: str) -> bool:
    """A word or two can be found in any spec, so they count only as a whole line."""
    if len(split_words(quote)) < MIN_QUOTED_WORDS:
        return bool(words := bare_words(quote)) and words in map(bare_words, spec.splitlines())
    # `quotes` ignores symbols, and a passage about brackets may have nothing else.
    return quote in spec or quotes(quote, spec)


async def _turns(
    model: Model, request: str, facts: Mapping[str, Fact], asked: Sequence[Asked]
) -> list[Turn]:
    numbers = list(range(1, len(asked) + 1))

    def check(reply: Turns) -> None:
        if [turn.turn for turn in reply.turns] != numbers:
            raise ValueError(f"Give one entry for each turn from 1 to {len(asked)}, in order.")
        if {id for turn in reply.turns for id in (turn.asks, *turn.told)} - {None, *facts}:
            raise ValueError(f"The only ids are {', '.join(facts)}. For none, `asks` is null.")

    by_question = {fact.question: id for id, fact in facts.items()}
    stand_in = Turns(
        turns=[
            Turn(turn=number, asks=by_question.get(event.question.text), told=[])
            for number, event in zip(numbers, asked, strict=True)
        ]
    )
    prompt = render(TURNS_TEMPLATE, request=request, facts=list(facts.values()), asked=asked)
    return (await model.parse(prompt, Turns, stand_in=stand_in, check=check)).turns


JUDGE = Judge(
    "pairs",
    version=1,
    score=_score,
    metrics=("recall", "tkqr"),
    needs_model=True,
    prompts=(SPEC_TEMPLATE, TURNS_TEMPLATE),
    gives_findings=True,
    can_score=lambda task: task.has_key_questions,
)
