"""Writes an interview's spec, separating what the person confirmed from what was assumed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.event import Event, Inspected, Read, Submitted, only
from askfirst.core.types.task import Brief
from askfirst.judges.atomic.quotations import quotes
from askfirst.servers.inspection.repository import file_read, passages
from askfirst.servers.personas.human import ENOUGH, Answer


class Point(BaseModel):
    text: str
    quote: str
    basis: Literal["user", "data", "code", "assumed"]
    file: str | None = None


class Points(BaseModel):
    points: list[Point]


@dataclass(frozen=True)
class Findings:
    """What an interview has found out so far."""

    brief: Brief
    events: Sequence[Event]
    answers: Sequence[Answer]
    changes: Sequence[str]
    """What the person has changed, and the agent's spec does not have yet."""

    @property
    def answered(self) -> list[Answer]:
        return [answer for answer in self.answers if answer.text]

    @property
    def spec(self) -> str:
        submissions = only(Submitted, self.events)
        return submissions[-1].spec.replace(ENOUGH, "").strip() if submissions else ""


async def revised_spec(model: Model, findings: Findings) -> str:
    """Has a model work the person's changes into the spec."""

    def check(spec: str) -> None:
        if not spec.strip():
            raise ValueError("The specification is empty.")

    prompt = render(
        "lab/interview/revise.md",
        request=findings.brief.request,
        talk=findings.answered,
        spec=findings.spec,
        changes=findings.changes,
    )
    return await model.text(prompt, stand_in=findings.spec, check=check)


async def sort_points(model: Model, findings: Findings) -> list[Point]:
    """Has a model sort the spec's points by source: the user, data, code, or an assumption."""
    brief, events = findings.brief, findings.events
    rows = "\n\n".join(event.result for event in events if isinstance(event, Inspected | Read))
    sources = {
        "user": [brief.request, *(answer.text for answer in findings.answered)],
        "data": [rows],
    }

    def check(reply: Points) -> None:
        if not reply.points:
            raise ValueError("`points` is empty.")

    prompt = render(
        "lab/interview/sort.md",
        request=brief.request,
        talk=findings.answered,
        rows=rows,
        spec=findings.spec,
        has_repository=brief.has_repository,
    )
    stand_in = Points(points=[Point(text=findings.spec, quote="", basis="assumed")])
    points = (await model.parse(prompt, Points, stand_in=stand_in, check=check)).points
    return [
        _with_its_file(point, passages(events))
        if brief.has_repository and point.basis in ("code", "data")
        else _grounded(point, sources.get(point.basis, []))
        for point in points
    ]


def _grounded(point: Point, sources: Sequence[str]) -> Point:
    """Marks a point as assumed unless its quotation is in the sources.

    The quotation is widened to the whole sentence, so that a reader sees any "not" that it omitted.
    """
    sentences = [part for source in sources for part in re.split(r"(?<=[.!?])\s+|\n", source)]
    # The shortest first, or the reply "No" would be found in some longer sentence with that word.
    for passage in sorted((*sentences, *sources), key=len):
        if quotes(point.quote, passage):
            return point.model_copy(update={"quote": " ".join(passage.split())})
    return point.model_copy(update={"basis": "assumed"})


def _with_its_file(point: Point, shown: Sequence[tuple[str, str]]) -> Point:
    """Names the file in which the agent saw the quotation. With none, the point is assumed."""
    for file, passage in sorted(shown, key=lambda each: each[0] != point.file):
        if quotes(point.quote, passage):
            return point.model_copy(update={"basis": "code", "file": file})
    return point.model_copy(update={"basis": "assumed"})


def write_up(findings: Findings, points: Sequence[Point] = ()) -> str:
    """The text of the spec file.

    Without `points`, only the person's own words count as confirmed.
    """
    inspections = only(Inspected, findings.events)
    return (
        render(
            "lab/interview/spec.md",
            request=findings.brief.request,
            answered=findings.answered,
            unanswered=[answer for answer in findings.answers if not answer.text],
            points=points,
            files_read=list(dict.fromkeys(filter(None, map(file_read, inspections)))),
            spec=findings.spec,
            outdated=bool(findings.spec and findings.changes),
            finished=any(submission.final for submission in only(Submitted, findings.events)),
        ).text
        + "\n"
    )
