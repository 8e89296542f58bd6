"""The `native` agent on build tasks: a model with a shell, and a way to ask the ticket's author."""

from typing import Literal

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.rehearsal_calls import REHEARSED_EDIT
from askfirst.core.types.call import Message
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import prompt
from askfirst.harnesses.python.tools import Refused, Tools


class BuildAction(BaseModel):
    thought: str = ""
    tool: Literal["shell", "ask_user", "finish"]
    text: str = ""


_REHEARSED = (
    BuildAction(tool="ask_user", text="Rehearsal question 1?"),
    BuildAction(tool="shell", text=REHEARSED_EDIT),
    BuildAction(tool="finish", text="Rehearsed."),
)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    conversation, stand_ins = prompt("native-build", brief), iter(_REHEARSED)
    for _ in range(brief.budget.steps):
        action = await model.parse(conversation, BuildAction, stand_in=next(stand_ins, None))
        if action.tool == "finish":
            tools.note("summary", action.text)
            return
        try:
            if action.tool == "shell":
                result = await tools.shell(action.text)
            else:
                result = await tools.ask_user(action.text, thought=action.thought)
        except Refused as refusal:
            result = f"Refused: {refusal}"
        turn = (
            Message(role="assistant", content=action.model_dump_json()),
            Message(role="user", content=result),
        )
        conversation = conversation.model_copy(update={"messages": conversation.messages + turn})
