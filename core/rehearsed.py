"""What a rehearsed agent does: inspect, use all its questions, and submit."""

from typing import Any, Literal

from askfirst.core.tasks import Brief

ToolCall = tuple[Literal["ask_user", "inspect_data", "submit_spec"], dict[str, Any]]


def rehearsed_calls(brief: Brief) -> list[ToolCall]:
    questions: list[ToolCall] = [
        ("ask_user", {"question": f"Rehearsal question {number + 1}?"})
        for number in range(brief.budget.questions)
    ]
    return [("inspect_data", {}), *questions, ("submit_spec", {"spec": brief.request})]
