"""The `adaptive` agent: drafts a spec, chooses each question in turn, then merges in the replies.

This is AREAs-Lab's adaptive User Interaction.
"""

from pydantic import BaseModel, Field

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import (
    QuestionAndReply,
    ask,
    prompt,
    save_draft,
    write_spec,
)
from askfirst.harnesses.python.tools import Tools


class NextQuestion(BaseModel):
    thought: str
    question: str = Field(min_length=1)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    draft = await save_draft(model, brief, tools)
    talk: list[QuestionAndReply] = []
    for left in range(brief.budget.questions, 0, -1):
        chosen = await model.parse(
            prompt("adaptive", brief, draft=draft, talk=talk, left=left),
            NextQuestion,
            stand_in=NextQuestion(thought="Rehearsal.", question=f"Rehearsal question {left}?"),
        )
        talk.append(await ask(tools, chosen.question, chosen.thought))
    await tools.submit_spec(await write_spec(model, brief, "merge", draft=draft, talk=talk))
