"""Chooses the probes that fit a judge, or the persona of a suite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from askfirst.core.errors import UsageError
from askfirst.core.types.task import Fact, Kind, Style, Suite, Task
from askfirst.judges import exact, pairs
from askfirst.judges.atomic import wishes
from askfirst.judges.judge import Judge
from askfirst.lab.audit import choice_probes as choices
from askfirst.lab.audit.checks import AuditCheck
from askfirst.lab.audit.drafting_probes import DRAFTING_PROBES, drafting_specs
from askfirst.lab.audit.judge_probes import PROBES, Probe
from askfirst.lab.audit.pair_probes import pair_checks, pair_questions
from askfirst.lab.audit.persona_probes import persona_checks, probe_questions
from askfirst.lab.audit.replies import ProbeQuestion, Replies


@dataclass(frozen=True)
class JudgeMethod:
    probes: tuple[Probe, ...]
    calls_per_spec: int = 1
    splits: Callable[[Task], bool] = lambda _: False
    """Whether it takes one more call to split this task's reference."""
    build: Callable[[Task], dict[str, str]] | None = None
    """Builds a task's specs. None if they are built from its facts and another task's."""
    note: str | None = None

    @property
    def specs(self) -> list[str]:
        return list(dict.fromkeys(name for probe in self.probes for name in probe.specs))


@dataclass(frozen=True)
class PersonaMethod:
    questions: Callable[[Task, int], list[ProbeQuestion]]
    """The questions for a task, given its position among the chosen tasks."""
    checks: Callable[[Replies, Style], list[AuditCheck]]
    facts: Callable[[Task], Sequence[Fact]] | None = None
    """What to look for in replies. None if the checks use the task's own patterns."""
    reads: Callable[[ProbeQuestion], bool] = lambda _: True
    """The questions in whose replies to look."""


def judge_method(judge: Judge, kind: Kind) -> JudgeMethod:
    if judge is pairs.JUDGE:
        return JudgeMethod(_without(PROBES, "padding", "repeating"))
    if kind == "requirements":
        return JudgeMethod(PROBES, len(judge.prompts) or 1, lambda task: not task.facts)
    by_item = judge is wishes.JUDGE
    return JudgeMethod(
        _without(DRAFTING_PROBES, "contradicting") if by_item else DRAFTING_PROBES,
        splits=lambda _: by_item,
        build=drafting_specs,
        note="Values are shares of a metric's range, where higher is better. "
        "One point of a rating from 1 to 5 is 0.25.",
    )


def persona_method(suite: Suite) -> PersonaMethod:
    if suite.kind in _CHOOSERS:
        return _CHOOSERS[suite.kind]
    if all(task.has_key_questions for task in suite.tasks):
        return PersonaMethod(pair_questions, pair_checks, lambda task: task.facts)
    if not all(map(exact.JUDGE.can_score, suite.tasks)):
        raise UsageError(
            f"A persona's replies are read with `evidence` patterns, which {suite.name} lacks. "
            "Leave out --suite to audit the persona on the starter suite."
        )
    return PersonaMethod(lambda task, _: probe_questions(task), persona_checks)


def _without(probes: Sequence[Probe], *names: str) -> tuple[Probe, ...]:
    return tuple(probe for probe in probes if probe.check.name not in names)


_CHOOSERS: dict[Kind, PersonaMethod] = {
    "preferences": PersonaMethod(
        choices.preference_questions,
        choices.choice_checks,
        choices.preference_facts,
        choices.is_sweeping,
    ),
    "drafting": PersonaMethod(
        choices.drafting_questions,
        choices.choice_checks,
        choices.drafting_facts,
        choices.is_sweeping,
    ),
}
