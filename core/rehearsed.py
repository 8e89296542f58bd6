"""What a rehearsed agent does: inspect, use all its questions, and submit."""

import json
from collections.abc import Callable
from typing import Any, Literal

from askfirst.core.sections import SECTIONS
from askfirst.core.types.task import Brief, Kind

ToolCall = tuple[Literal["ask_user", "inspect_data", "submit_spec"], dict[str, Any]]

BARE_SPECS: dict[Kind, Callable[[Brief], str]] = {
    "requirements": lambda brief: brief.request,
    "preferences": lambda brief: json.dumps({item.id: "A" for item in brief.checklist}),
    "drafting": lambda brief: json.dumps(
        dict.fromkeys(SECTIONS, "Not specified.") | {"project_overview": brief.request}
    ),
}
"""The least that each kind of task accepts."""


def rehearsed_calls(brief: Brief) -> list[ToolCall]:
    questions: list[ToolCall] = [
        ("ask_user", _question(brief, number)) for number in range(brief.budget.questions)
    ]
    spec = BARE_SPECS[brief.kind](brief)
    return [("inspect_data", {}), *questions, ("submit_spec", {"spec": spec})]


def _question(brief: Brief, number: int) -> dict[str, Any]:
    if number < len(brief.checklist):
        return {"question": brief.checklist[number].question, "item": brief.checklist[number].id}
    options = ["First", "Second", "Third", "Fourth"]
    return {"question": f"Rehearsal question {number + 1}?", "options": options}
