"""What an agent is scripted to do in a rehearsal: inspect, ask, and submit or build."""

import json
from typing import Any, Literal

from askfirst.core.kinds import KINDS
from askfirst.core.models.rehearsal.scripts import Step, if_offered, message
from askfirst.core.types.task import Brief

REHEARSED_EDIT = "echo '# Written in a rehearsal.' > rehearsal.py"
ToolCall = tuple[Literal["ask_user", "inspect_data", "submit_spec"], dict[str, Any]]


def rehearsed_calls(brief: Brief) -> list[ToolCall]:
    questions: list[ToolCall] = [
        ("ask_user", _question(brief, number)) for number in range(brief.budget.questions)
    ]
    spec = KINDS[brief.kind].minimal_spec(brief)
    return [("inspect_data", {}), *questions, ("submit_spec", {"spec": spec})]


def rehearsed_messages(brief: Brief) -> list[str]:
    """A message that asks two questions, and then the submission."""
    questions = (
        "\n   - ".join([f"{number + 1}. {asked['question']}", *asked.get("options", ())])
        for number in range(2)
        for asked in [_question(brief, number)]
    )
    asking = "\n".join(["Before I start, in this rehearsal:", *questions, "Anything else?"])
    return [asking, KINDS[brief.kind].minimal_spec(brief)]


def rehearsed_conversation(brief: Brief) -> list[Step]:
    """An agent CLI asks with its own tool for that, if it has one, and then in a message."""
    messages = map(message, rehearsed_messages(brief))
    return [if_offered("inspect_data", {}), *_own_ways_of_asking(_question(brief, 2)), *messages]


def rehearsed_build(brief: Brief) -> list[Step]:
    """An agent asks in each way that it has, edits with its own shell tool, and finishes."""
    if brief.conversation:
        question = message(f"Before I start: {_question(brief, 1)['question']}")
        asking = [*_own_ways_of_asking(_question(brief, 0)), question]
    else:
        asking = [if_offered("ask_user", {"question": _question(brief, 0)["question"]})]
    return [*asking, *shell_calls(REHEARSED_EDIT), message("I have written rehearsal.py.")]


def shell_calls(command: str) -> list[Step]:
    """A call of each agent CLI's shell tool, of which an agent makes the one that it can."""
    described = {"command": command, "description": "Rehearse"}
    # With its newer models, Codex has the shell only inside a tool that runs JavaScript.
    script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
    return [
        *(if_offered(tool, described) for tool in ("Bash", "bash", "run_shell_command", "shell")),
        if_offered("exec_command", {"cmd": command}),
        if_offered("functions.exec", {"input": script}),
    ]


def _own_ways_of_asking(question: dict[str, Any]) -> list[Step]:
    options = [{"label": it, "description": ""} for it in question.get("options", ["Yes", "No"])]
    asked = {"question": question["question"], "header": "Rehearsal", "options": options}
    return [
        if_offered("AskUserQuestion", {"questions": [asked | {"multiSelect": False}]}),
        if_offered("request_user_input_async", {"questions": [{"title": question["question"]}]}),
    ]


def _question(brief: Brief, number: int) -> dict[str, Any]:
    if number < len(brief.checklist):
        return {"question": brief.checklist[number].question, "item": brief.checklist[number].id}
    options = ["First", "Second", "Third", "Fourth"]
    return {"question": f"Rehearsal question {number + 1}?", "options": options}
