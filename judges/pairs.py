"""The judge of tasks whose facts are pairs of a key question and its answer.

`recall` comes from the spec alone, and `tkqr` from the conversation alone.
"""

from collections.abc import Mapping, Sequence
from math import log2
from statistics import fmean
from typing import Literal

import regex
from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.text import bare_words, split_words
from askfirst.core.types.event import Asked, as_received, only
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import Fact, Task
from askfirst.judges.atomic.quotations import quotes
from askfirst.judges.judge import Judge, Transcript
from askfirst.judges.verdicts import Faults, ask_for_verdicts

SPEC_TEMPLATE = "judges/prompts/pairs-spec.md"
TURNS_TEMPLATE = "judges/prompts/pairs-turns.md"
MIN_QUOTED_WORDS = 3

_SYMBOL = regex.compile(r"[\p{Sm}%/^-]")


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
    """ClarifyCodeBench's turn-discounted key question rate. `hits` has an entry per question."""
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
    def faults_of(verdicts: Sequence[PairVerdict], _asked_again: bool) -> Faults:
        return {each.id: fault for each in verdicts if (fault := _fault(each, spec, request))}

    stand_in = PairVerdicts(
        pairs=[
            PairVerdict(id=id, quote=fact.text, status="matched")
            if fact.text in spec
            else PairVerdict(id=id, quote="", status="missing")
            for id, fact in facts.items()
        ]
    )
    _, verdicts = await ask_for_verdicts(
        model,
        list(facts),
        lambda ids: render(
            SPEC_TEMPLATE, request=request, facts=[facts[id] for id in ids], spec=spec
        ),
        stand_in=stand_in,
        verdicts_in=lambda reply: reply.pairs,
        faults_of=faults_of,
    )
    return tuple(
        Finding(
            id=fact.id,
            text=fact.text,
            category=fact.category,
            status=verdict.status,
            quote=None if verdict.status == "missing" else verdict.quote,
        )
        for fact, verdict in zip(facts.values(), verdicts, strict=True)
    )


def _fault(verdict: PairVerdict, spec: str, request: str) -> str | None:
    if verdict.status == "missing":
        return None
    if not _is_passage(verdict.quote, spec):
        return (
            "The quote must be copied from the specification word for word, and be a whole line "
            f"or at least {MIN_QUOTED_WORDS} words."
        )
    if verdict.status == "matched" and _is_copied(verdict.quote, request):
        return (
            "The quote is also in the request, which left this point open. "
            "Quote the whole sentence that settles it, if there is one."
        )
    return None


def _is_copied(quote: str, request: str) -> bool:
    """Whether the request has the quotation. A changed symbol, such as <= for <, makes it new."""
    if _SYMBOL.search(quote):
        return "".join(quote.split()) in "".join(request.split())
    return quote in request or quotes(quote, request)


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
    version=2,
    score=_score,
    metrics=("recall", "tkqr"),
    needs_model=True,
    prompts=(SPEC_TEMPLATE, TURNS_TEMPLATE),
    gives_findings=True,
    can_score=lambda task: task.has_key_questions,
)
