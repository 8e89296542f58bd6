"""The `adaptive` agent: drafts a spec, chooses each question in turn, then merges in the replies.

This is AREAs-Lab's adaptive User Interaction.
"""

from pydantic import BaseModel, Field

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import QuestionAndReply, ask, prompt
from askfirst.harnesses.agents.spec_writer import SpecWriter, Version1Writer
from askfirst.harnesses.python.tools import Tools


class NextQuestion(BaseModel):
    thought: str
    question: str = Field(min_length=1)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, model, SpecWriter(brief, tools, model))


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, model, Version1Writer(brief, tools, model))


async def _play(brief: Brief, tools: Tools, model: Model, writer: SpecWriter) -> None:
    draft = await writer.save_draft()
    talk: list[QuestionAndReply] = []
    for left in range(brief.budget.questions, 0, -1):
        chosen = await model.parse(
            prompt("adaptive", brief, draft=draft, talk=talk, left=left),
            NextQuestion,
            stand_in=NextQuestion(thought="Rehearsal.", question=f"Rehearsal question {left}?"),
        )
        talk.append(await ask(tools, chosen.question, chosen.thought))
    await writer.submit(prompt("merge", brief, draft=draft, talk=talk))
