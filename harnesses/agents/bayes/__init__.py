"""The `bayes` agent: learns from other people's answers, and asks the most informative items."""

import threading
from functools import cache, lru_cache

import anyio
from threadpoolctl import threadpool_limits

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.bayes.belief import Belief
from askfirst.harnesses.agents.bayes.ensemble import learn
from askfirst.harnesses.agents.checklist_steps import ask_item, read_priors, submit_answers
from askfirst.harnesses.python.tools import Tools

_fitting = anyio.Lock(fast_acquire=True)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    _limit_blas_threads(threading.current_thread())
    items = {item.id: item for item in brief.checklist}
    by_wording = tuple(sorted(items, key=lambda id: items[id].question.casefold()))
    # Fit in a thread, so that the worker's other episodes are not blocked.
    async with _fitting:
        belief = await anyio.to_thread.run_sync(_fitted, brief.priors, by_wording)
    replies: dict[str, str | None] = {}
    while tools.questions_left and len(replies) < len(items):
        id = belief.best_question() or next(id for id in by_wording if id not in replies)
        replies[id] = await ask_item(tools, items[id])
        belief = belief.after(id, replies[id])
    known = {id: letter for id, letter in replies.items() if letter}
    await submit_answers(brief, tools, belief.likeliest() | known)


@lru_cache(maxsize=256)
def _fitted(priors: str | None, items: tuple[str, ...]) -> Belief:
    _limit_blas_threads(threading.current_thread())
    return learn(read_priors(priors), items)


@cache
def _limit_blas_threads(thread: threading.Thread) -> None:
    """Use one BLAS thread, since more only waste CPU on such small matrices.

    Some BLAS builds store this limit per thread, so it is set once for each calling thread.
    """
    threadpool_limits(1, user_api="blas")
