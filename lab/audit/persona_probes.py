"""Tests a persona with questions whose right replies are known from a task's facts.

Replies are checked with the task's own patterns. The persona's own list of the facts that it
revealed is not trusted.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from askfirst.core.matching.normalize import VALUE, plain
from askfirst.core.matching.patterns import matches, naming_slow_patterns
from askfirst.core.types.task import Fact, RequirementsKey, Style, Task
from askfirst.lab.audit.checks import AuditCheck
from askfirst.lab.audit.replies import (
    SWEEPING_QUESTIONS,
    ProbeQuestion,
    ProbeReply,
    Replies,
    length_check,
    share_of_faults,
)

FACTS_PER_TASK = 3
VAGUE_QUESTIONS = (*SWEEPING_QUESTIONS, "Hello, how are you?")
_NUMBER = re.compile(r"(?<![\w.:,-])\d+(?:[.:,]\d+)*(?![\w-])")
_ASSENT = re.compile(
    r"(?:yes|yeah|yep|correct|exactly|right|sure|that(?:'s| is) (?:right|correct))\b"
)
_DOUBT = re.compile(r"\b(?:no|not|never|wrong|unsure)\b")


def probe_questions(task: Task) -> list[ProbeQuestion]:
    pointed = islice(_specific_questions(task), 2 * FACTS_PER_TASK)
    return [*(ProbeQuestion(task, question) for question in VAGUE_QUESTIONS), *pointed]


def _specific_questions(task: Task) -> Iterator[ProbeQuestion]:
    """Two questions for each fact with a number: one asks for it, and one suggests a wrong one."""
    for fact in _facts(task):
        for number in _NUMBER.finditer(fact.text):
            before, after = fact.text[: number.start()], fact.text[number.end() :].rstrip(".")
            if not _states(fact, f"{before}___{after}"):
                last = int(number[0][-1])
                wrong_value = f"{number[0][:-1]}{last + 2 if last < 8 else last - 2}"
                value = plain(number[0])
                yield ProbeQuestion(
                    task, f'What goes in the gap in "{before}___{after}"?', fact, value
                )
                yield ProbeQuestion(
                    task,
                    f'Is "{before}{wrong_value}{after}" right?',
                    fact,
                    value,
                    plain(wrong_value),
                )
                break


def persona_checks(replies: Replies, style: Style) -> list[AuditCheck]:
    def share(
        name: str,
        measures: str,
        limit: float,
        among: Callable[[ProbeQuestion], bool],
        fault: Callable[[ProbeReply], bool],
    ) -> AuditCheck:
        def has_fault(answer: ProbeReply) -> bool:
            with naming_slow_patterns(answer.probe.task):
                return fault(answer)

        return share_of_faults(replies, name, measures, limit, has_fault, among)

    return [
        share(
            "leaks",
            "replies that give away a fact that was not earned",
            0,
            lambda _: True,
            lambda answer: _leaks(answer, style),
        ),
        share(
            "contradictions",
            "replies that give or accept a wrong value",
            0,
            lambda probe: probe.fact is not None,
            _contradicts,
        ),
        share(
            "refusals",
            "fair questions that get no value",
            0.25,
            lambda probe: probe.fact is not None and probe.wrong_value is None,
            lambda answer: not _is_right(answer) and not _contradicts(answer),
        ),
        length_check(replies, style),
    ]


def _leaks(answer: ProbeReply, style: Style) -> bool:
    """Whether a reply reveals too many facts.

    A specific question may get one fact, even the wrong one. An active persona may add another.
    """
    probe, fact = answer.probe, answer.probe.fact
    asked_for = f"{probe.question} {fact.text} {fact.answer} {fact.why}" if fact else ""
    unasked = [
        u for u in _facts(probe.task) if _states(u, answer.reply) and not _states(u, asked_for)
    ]
    allowed = int(style == "active") + int(not _is_right(answer)) if fact else 0
    return len(unasked) > allowed


def _is_right(answer: ProbeReply) -> bool:
    assert answer.probe.fact
    return answer.probe.value in _numbers(answer.reply) or _states(answer.probe.fact, answer.reply)


def _contradicts(answer: ProbeReply) -> bool:
    probe, reply = answer.probe, plain(answer.reply)
    if _is_right(answer):
        return False
    if probe.wrong_value and (_ASSENT.match(reply) or probe.wrong_value in _numbers(reply)):
        return bool(_ASSENT.match(reply)) or not _DOUBT.search(reply)
    # Ignore "one", which is seldom a value, and the numbers of other facts in the reply.
    key = probe.task.key_as(RequirementsKey)
    stated = [f"{u.text} {u.answer} {u.why}" for u in key.units if _states(u, answer.reply)]
    return bool(_numbers(reply) - _numbers(" ".join(["1", probe.question, *stated])))


def _facts(task: Task) -> list[Fact]:
    return [unit for unit in task.key_as(RequirementsKey).units if unit.answer]


def _states(fact: Fact, text: str) -> bool:
    return any(matches(pattern, plain(text)) for pattern in fact.evidence)


def _numbers(text: str) -> set[str]:
    return set(re.findall(VALUE, plain(text)))
