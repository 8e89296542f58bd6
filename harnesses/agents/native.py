"""The `native` agent: a model gets the standard briefing and chooses each tool call itself."""

from typing import Literal

from pydantic import BaseModel

from askfirst.core.briefing import briefing
from askfirst.core.models.model import Model
from askfirst.core.rehearsal_calls import rehearsed_calls
from askfirst.core.types.call import Message
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import prompt
from askfirst.harnesses.python.tools import Refused, Tools


class Action(BaseModel):
    thought: str = ""
    tool: Literal["ask_user", "inspect_data", "submit_spec"]
    question: str | None = None
    options: list[str] | None = None
    item: str | None = None
    n_samples: int | None = None
    split: str | None = None
    query: str | None = None
    row: int | None = None
    field: str | None = None
    offset: int | None = None
    spec: str | None = None
    final: bool | None = None


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    conversation = prompt("native", brief, briefing=briefing(brief).text)
    stand_ins = (Action(tool=tool, **given) for tool, given in rehearsed_calls(brief))
    for _ in range(brief.budget.steps):
        action = await model.parse(conversation, Action, stand_in=next(stand_ins, None))
        try:
            result = await _run_action(action, tools)
            if action.tool == "submit_spec" and action.final is not False:
                return
        except Refused as refusal:
            result = f"Refused: {refusal}"
        turn = (
            Message(role="assistant", content=action.model_dump_json(exclude_none=True)),
            Message(role="user", content=result),
        )
        conversation = conversation.model_copy(update={"messages": conversation.messages + turn})


async def _run_action(action: Action, tools: Tools) -> str:
    if action.tool == "submit_spec":
        return await tools.submit_spec(action.spec or "", final=action.final is not False)
    if action.tool == "inspect_data":
        paging = action.model_dump(include={"row", "field", "offset"})
        return await tools.inspect_data(action.n_samples, action.split, action.query, **paging)
    reply = await tools.ask_user(action.question or "", action.options, action.item, action.thought)
    return f"{reply}\n\n[Questions left: {tools.questions_left}]{tools.steps_warning}"
