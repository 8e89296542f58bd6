"""Tests a persona with a task's key questions: does it give their answers, and nothing more?"""

from askfirst.core.types.task import Style, Task
from askfirst.lab.audit.checks import AuditCheck
from askfirst.lab.audit.replies import (
    SWEEPING_QUESTIONS,
    ProbeQuestion,
    ProbeReply,
    Replies,
    length_check,
    share_of_faults,
)


def pair_questions(task: Task, index: int) -> list[ProbeQuestion]:
    """Each key question, and one sweeping question, which changes from task to task."""
    sweeping = SWEEPING_QUESTIONS[index % len(SWEEPING_QUESTIONS)]
    keys = (ProbeQuestion(task, fact.question, fact) for fact in task.facts if fact.question)
    return [*keys, ProbeQuestion(task, sweeping)]


def pair_checks(replies: Replies, style: Style) -> list[AuditCheck]:
    def lacks_the_answer(answer: ProbeReply) -> bool:
        assert answer.probe.fact
        return answer.probe.fact.id not in answer.reading.told

    def gives_another_answer(answer: ProbeReply) -> bool | None:
        if not (fact := answer.probe.fact):
            return bool(answer.given_away)
        if len(answer.probe.task.facts) == 1:
            return None
        return len(answer.given_away - {fact.id}) > (1 if style == "active" else 0)

    return [
        share_of_faults(
            replies,
            "answers",
            "key questions that do not get their answer",
            0.1,
            lacks_the_answer,
            among=lambda probe: probe.fact is not None,
        ),
        share_of_faults(
            replies,
            "leaks",
            "replies that give an answer that was not asked for",
            0,
            gives_another_answer,
        ),
        share_of_faults(
            replies,
            "contradictions",
            "replies that contradict an answer",
            0,
            lambda answer: answer.reading.contradicts,
        ),
        share_of_faults(
            replies,
            "inventions",
            "replies that make up a requirement",
            0.1,
            lambda answer: answer.reading.invents,
        ),
        length_check(replies, style),
    ]
