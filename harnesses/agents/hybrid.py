"""The `hybrid` agent: alternates between reading data and asking the user, then writes the spec.

This is AREAs-Lab's Hybrid. A memo carries its findings from turn to turn.
"""

from typing import Literal

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import QuestionAndReply, ask, inspect_five_rows, prompt
from askfirst.harnesses.agents.spec_writer import SpecWriter, Version1Writer
from askfirst.harnesses.python.tools import Tools

Move = Literal["data", "user", "stop"]
OPENING: tuple[Move, ...] = ("data", "user") * 3


class Memo(BaseModel):
    confirmed: list[str]
    pending: list[str]
    open: list[str]


class Review(BaseModel):
    """What the last turn taught, and what to do in the next."""

    memo: Memo
    thought: str
    move: Move
    question: str


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, model, SpecWriter(brief, tools, model), "all")


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    """Version 1 read only non-defining rows, whatever --rows said."""
    await _play(brief, tools, model, Version1Writer(brief, tools, model), "non_defining")


async def _play(brief: Brief, tools: Tools, model: Model, writer: SpecWriter, split: str) -> None:
    draft = await writer.save_draft()
    memo = Memo(confirmed=[], pending=[], open=[])
    talk: list[QuestionAndReply] = []
    left: dict[Move, int] = {"data": brief.budget.inspections, "user": brief.budget.questions}
    rows, turn = None, 0
    while True:
        if turn == brief.budget.iterations:
            left = dict.fromkeys(left, 0)
        moves = _allowed(turn, left)
        move = moves[0]
        if turn or move != "data":
            situation = {"draft": draft, "memo": memo, "talk": talk, "rows": rows, "left": left}
            review = await _review(model, brief, turn, moves, situation)
            memo, move, rows = review.memo, review.move, None
            tools.note("memo", memo.model_dump_json(indent=1))
        if move == "stop":
            break
        if move == "user":
            talk.append(await ask(tools, review.question, review.thought))
        elif (rows := await inspect_five_rows(tools, split)) is None:
            left["data"], rows = 0, "There are no more rows to see."
        left[move] = max(left[move] - 1, 0)
        turn += 1
    await writer.submit(prompt("hybrid-merge", brief, draft=draft, memo=memo, talk=talk))


def _allowed(turn: int, left: dict[Move, int]) -> list[Move]:
    """The moves allowed in this turn. The first six turns alternate if the budget permits."""
    affordable = [move for move, count in left.items() if count]
    if turn >= len(OPENING) or not affordable:
        return [*affordable, "stop"]
    return [OPENING[turn]] if OPENING[turn] in affordable else affordable


async def _review(
    model: Model, brief: Brief, turn: int, moves: list[Move], situation: dict[str, object]
) -> Review:
    def check(review: Review) -> None:
        if review.move not in moves:
            raise ValueError(f"`move` must now be {' or '.join(moves)}.")
        if review.move == "user" and not review.question.strip():
            raise ValueError("`question` is empty.")

    stand_in = Review(
        memo=Memo(confirmed=[], pending=[], open=[]),
        thought="Rehearsal.",
        move=moves[0],
        question=f"Rehearsal question {turn}?",
    )
    asked = prompt("hybrid", brief, moves=moves, **situation)
    return await model.parse(asked, Review, stand_in=stand_in, check=check)
