"""A persona of your own: a busy user who gives the closest fact, and then loses patience.

askfirst run --suite starter --agent questionnaire --user-model examples/plugins/persona.py
"""

import re

from askfirst import Task

PATIENCE = 3


async def reply(task: Task, question: str, history: list[tuple[str, str]]) -> str:
    if len(history) >= PATIENCE:
        return "I have to go. Use your judgement."
    told = [answer for _, answer in history]
    # A fact without an `answer` is one that only the data shows.
    untold = [fact for fact in task.facts if fact.answer and fact.text not in told]
    best = max(untold, key=lambda fact: len(words(fact.text) & words(question)), default=None)
    return best.text if best and words(best.text) & words(question) else "I have no view on that."


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))
