"""The `bayes` agent: learns from other people's answers, and asks the most informative items."""

import threading
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import anyio
from threadpoolctl import threadpool_limits

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.bayes.belief import Belief
from askfirst.harnesses.agents.bayes.ensemble import learn
from askfirst.harnesses.agents.checklist_steps import ask_item, read_priors, submit_answers
from askfirst.harnesses.python.tools import Tools

_fitting = anyio.Lock(fast_acquire=True)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    ids = tuple(item.id for item in by_wording(brief.checklist))
    await interview(brief, tools, await fit_in_thread(lambda: _fitted(brief.priors, ids)))


async def interview(brief: Brief, tools: Tools, belief: Belief) -> None:
    """Asks the most informative items in turn, then submits the likeliest answers."""
    items = {item.id: item for item in by_wording(brief.checklist)}
    replies: dict[str, str | None] = {}
    while tools.questions_left and len(replies) < len(items):
        id = belief.best_question() or next(id for id in items if id not in replies)
        replies[id] = await ask_item(tools, items[id])
        belief = belief.after(id, replies[id])
    known = {id: letter for id, letter in replies.items() if letter}
    await submit_answers(brief, tools, belief.likeliest() | known)


def by_wording(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(sorted(items, key=lambda item: item.question.casefold()))


async def fit_in_thread(fit: Callable[[], Belief]) -> Belief:
    """Fits one belief at a time, without blocking the worker's other episodes."""

    def in_thread() -> Belief:
        _limit_blas_threads(threading.current_thread())
        return fit()

    _limit_blas_threads(threading.current_thread())
    async with _fitting:
        return await anyio.to_thread.run_sync(in_thread)


@lru_cache(maxsize=256)
def _fitted(priors: str | None, items: tuple[str, ...]) -> Belief:
    return learn(read_priors(priors), items)


@cache
def _limit_blas_threads(thread: threading.Thread) -> None:
    """Use one BLAS thread, since more only waste CPU on such small matrices.

    Some BLAS builds store this limit per thread, so it is set once for each calling thread.
    """
    threadpool_limits(1, user_api="blas")
