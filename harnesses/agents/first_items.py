"""The `questionnaire` agent for checklists: asks the first items, and answers A to the rest."""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.checklist_steps import ask_items, submit_answers
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    answers = await ask_items(tools, brief.checklist[: brief.budget.questions])
    await submit_answers(brief, tools, answers)
