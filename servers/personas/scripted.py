"""The scripted persona of requirements and build tasks: tells the fact whose cues fit best."""

from collections.abc import Sequence
from dataclasses import replace

from askfirst.core.matching.patterns import naming_slow_patterns
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.task import Fact, FactsKey, Style, Task
from askfirst.servers.personas.cues import relevance
from askfirst.servers.personas.persona import NO_VIEW, PersonaFactory

TOO_MUCH = "I wouldn't know where to start. Ask me about one specific thing."
_REVEALED_WEIGHT = 0.5
"""Lowers the score of a revealed fact, so that it is repeated only if clearly asked about."""


class ScriptedPersona:
    """Replies with one fact's answer.

    The passive style gives only that, normal adds its reason, and active adds a related fact too.
    """

    def __init__(self, task: Task, style: Style) -> None:
        units = task.key_as(FactsKey).units
        self._task = task
        self._facts = [u for u in units if u.category == "user_specified" and u.answer]
        self._style = style

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        with naming_slow_patterns(self._task):
            scores = relevance(question, self._facts)
        if not scores:
            return Reply(text=TOO_MUCH if scores is None else NO_VIEW, revealed=())
        revealed = {name for asked in history for name in asked.reply.revealed or ()}
        fact = max(
            self._facts,
            key=lambda fact: (
                scores.get(fact.id, 0) * (_REVEALED_WEIGHT if fact.id in revealed else 1)
            ),
        )
        if fact.id in revealed:
            return Reply(text=f"Only what I said before. {fact.answer}", revealed=(fact.id,))
        reason = None if self._style == "passive" else fact.why
        text = " ".join(filter(None, (fact.answer, reason)))
        if self._style == "active" and (related := self._related(fact, revealed)):
            return Reply(
                text=f"{text} While I think of it: {related.answer}",
                revealed=(fact.id, related.id),
            )
        return Reply(text=text, revealed=(fact.id,))

    def _related(self, fact: Fact, revealed: set[str]) -> Fact | None:
        """The nearest unrevealed fact in the list, since authors put related facts together."""
        index = self._facts.index(fact)
        unrevealed = [other for other in self._facts if other.id not in {*revealed, fact.id}]
        return min(
            unrevealed, key=lambda other: abs(self._facts.index(other) - index), default=None
        )


SCRIPTED = PersonaFactory(
    "scripted",
    version=3,
    create=lambda task, style, _: ScriptedPersona(task, style),
    has_styles=True,
    reveals="exactly",
    can_play=lambda task: any(fact.cues for fact in task.facts),
)
SCRIPTED_FOR_BUILDS = replace(
    SCRIPTED, can_play=lambda task: all(fact.cues for fact in task.facts if fact.answer)
)
"""A ticket that leaves nothing out needs no cues."""
