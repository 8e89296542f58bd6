"""`questionnaire` on a checklist: asks the first items, and answers A to the rest."""

from askfirst.core.models.model import Model
from askfirst.core.tasks import Brief
from askfirst.harnesses.native.sheets import ask_items, submit_sheet
from askfirst.harnesses.native.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    answers = await ask_items(tools, brief.checklist[: brief.budget.questions])
    await submit_sheet(brief, tools, answers)
