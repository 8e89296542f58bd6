"""The `majority` agent: asks nothing, and predicts the answers that most other people gave."""

from functools import lru_cache

from askfirst.core.majority import majority
from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.checklist_steps import read_priors, submit_answers
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await submit_answers(brief, tools, _fitted(brief.priors))


@lru_cache(maxsize=64)
def _fitted(priors: str | None) -> dict[str, str]:
    return majority(read_priors(priors))
