"""The tool calls that an agent is scripted to make in a rehearsal: inspect, ask and submit."""

from typing import Any, Literal

from askfirst.core.kinds import KINDS
from askfirst.core.types.task import Brief

ToolCall = tuple[Literal["ask_user", "inspect_data", "submit_spec"], dict[str, Any]]


def rehearsed_calls(brief: Brief) -> list[ToolCall]:
    questions: list[ToolCall] = [
        ("ask_user", _question(brief, number)) for number in range(brief.budget.questions)
    ]
    spec = KINDS[brief.kind].minimal_spec(brief)
    return [("inspect_data", {}), *questions, ("submit_spec", {"spec": spec})]


def _question(brief: Brief, number: int) -> dict[str, Any]:
    if number < len(brief.checklist):
        return {"question": brief.checklist[number].question, "item": brief.checklist[number].id}
    options = ["First", "Second", "Third", "Fourth"]
    return {"question": f"Rehearsal question {number + 1}?", "options": options}
