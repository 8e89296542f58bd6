"""The `chat` agent: talks to a model in plain messages, with no tools or structured output."""

from askfirst.core.models.model import Model
from askfirst.core.rehearsal_calls import rehearsed_messages
from askfirst.core.types.call import Message
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import inspect_five_rows, prompt
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    rows = await inspect_five_rows(tools, "all") if brief.has_rows else None
    conversation = prompt("chat", brief, rows=rows)
    stand_ins = iter(rehearsed_messages(brief))
    while True:
        message = await model.text(conversation, stand_in=next(stand_ins, None))
        await tools.say(message)
        if not (reply := await tools.end_turn()):
            return
        turn = (Message(role="assistant", content=message), Message(role="user", content=reply))
        conversation = conversation.model_copy(update={"messages": conversation.messages + turn})
