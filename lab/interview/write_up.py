"""Writes an interview's spec, separating what the person confirmed from what was assumed."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.event import Asked, Event, Inspected, Read, Submitted, only
from askfirst.judges.atomic.quotations import quotes
from askfirst.servers.personas.human import ENOUGH, NO_VIEW


class Point(BaseModel):
    text: str
    quote: str
    basis: Literal["user", "data", "assumed"]


class Points(BaseModel):
    points: list[Point]


async def sort_points(model: Model, request: str, events: Sequence[Event]) -> list[Point]:
    """Has a model sort the spec's points by source: the user, the data, or an assumption."""
    spec = only(Submitted, events)[-1].spec
    rows = "\n\n".join(event.result for event in events if isinstance(event, Inspected | Read))
    answered = _answered(events)
    sources = {"user": [request, *(turn.reply.text for turn in answered)], "data": [rows]}

    def check(reply: Points) -> None:
        if not reply.points:
            raise ValueError("`points` is empty.")

    prompt = render("lab/interview/sort.md", request=request, talk=answered, rows=rows, spec=spec)
    stand_in = Points(points=[Point(text=spec, quote="", basis="assumed")])
    points = (await model.parse(prompt, Points, stand_in=stand_in, check=check)).points
    return [_grounded(point, sources.get(point.basis, [])) for point in points]


def _grounded(point: Point, sources: Sequence[str]) -> Point:
    """Marks a point as assumed unless its quotation is in the sources.

    The quotation is widened to the whole sentence, so that a reader sees any "not" that it omitted.
    """
    sentences = [part for source in sources for part in re.split(r"(?<=[.!?])\s+|\n", source)]
    for passage in (*sentences, *sources):
        if quotes(point.quote, passage):
            return point.model_copy(update={"quote": " ".join(passage.split())})
    return point.model_copy(update={"basis": "assumed"})


def write_up(request: str, events: Sequence[Event], points: Sequence[Point] = ()) -> str:
    """The text of the spec file.

    Without `points`, only the person's own words count as confirmed.
    """
    submissions = only(Submitted, events)
    return (
        render(
            "lab/interview/spec.md",
            request=request,
            answered=_answered(events),
            unanswered=[turn for turn in only(Asked, events) if turn.reply.text == NO_VIEW],
            points=points,
            spec=submissions[-1].spec.replace(ENOUGH, "").strip() if submissions else "",
            finished=any(submission.final for submission in submissions),
        ).text
        + "\n"
    )


def _answered(events: Sequence[Event]) -> list[Asked]:
    return [turn for turn in only(Asked, events) if turn.reply.text not in (NO_VIEW, ENOUGH)]
