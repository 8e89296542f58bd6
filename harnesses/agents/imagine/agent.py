"""Runs the `imagine` agent: get the sheets, save a first guess, ask, and predict."""

from functools import lru_cache

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.bayes import by_wording, fit_in_thread, interview
from askfirst.harnesses.agents.bayes.belief import Belief
from askfirst.harnesses.agents.checklist_steps import read_priors, submit_answers
from askfirst.harnesses.agents.imagine.prior import prior
from askfirst.harnesses.agents.imagine.sheets import Sheet, imagine_sheets
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    sheets = await imagine_sheets(brief, model)
    items = by_wording(brief.checklist)
    belief = await fit_in_thread(lambda: _fitted(sheets, brief.priors, items))
    await submit_answers(brief, tools, belief.likeliest(), final=False)
    await interview(brief, tools, belief)


@lru_cache(maxsize=11)
def _fitted(sheets: tuple[Sheet, ...], priors: str | None, items: tuple[Item, ...]) -> Belief:
    """The cache has room for each fold of a survey, and for the sheets without priors."""
    return prior([dict(sheet) for sheet in sheets], read_priors(priors), items)
