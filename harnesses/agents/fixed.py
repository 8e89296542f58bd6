"""The `fixed` agent: asks preset questions, then has a model merge the replies into its draft.

This is AREAs-Lab's fixed User Interaction.
"""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.questionnaire import QUESTIONS
from askfirst.harnesses.agents.spec_steps import ask, prompt
from askfirst.harnesses.agents.spec_writer import SpecWriter, Version1Writer
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, SpecWriter(brief, tools, model))


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, Version1Writer(brief, tools, model))


async def _play(brief: Brief, tools: Tools, writer: SpecWriter) -> None:
    draft = await writer.save_draft()
    talk = [await ask(tools, question) for question in QUESTIONS[: brief.budget.questions]]
    await writer.submit(prompt("merge", brief, draft=draft, talk=talk))
