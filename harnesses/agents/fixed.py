"""The `fixed` agent: asks preset questions, then has a model merge the replies into its draft.

This is AREAs-Lab's fixed User Interaction.
"""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.questionnaire import QUESTIONS
from askfirst.harnesses.agents.spec_steps import ask, save_draft, write_spec
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    draft = await save_draft(model, brief, tools)
    talk = [await ask(tools, question) for question in QUESTIONS[: brief.budget.questions]]
    await tools.submit_spec(await write_spec(model, brief, "merge", draft=draft, talk=talk))
