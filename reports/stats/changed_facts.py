"""Finds the facts that an arm lost and gained between two runs.

The counts come from the episodes' summaries. Only the facts that are listed have their text read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.met_facts import fact_findings
from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.caveats import caveats
from askfirst.reports.naming import differing_settings
from askfirst.reports.records import ChangedFact, ChangedFacts, TimesMet

MAX_FACTS_LISTED = 10
MIN_SHIFT = 0.5
"""A fact is lost or gained if the share of repeats that met it moves by more than this."""


class _Shift(NamedTuple):
    """A fact that two runs met in different shares of their repeats."""

    task: str
    repeat: int
    """A repeat of the later run, whose findings have the fact's text."""
    position: int
    """The fact's place among those findings."""
    before: tuple[int, int]
    after: tuple[int, int]
    """How many repeats met it, and of how many."""
    size: float


def reruns(arms: Sequence[ArmScores]) -> Iterator[tuple[ArmScores, ArmScores]]:
    """Each arm that an earlier folder holds too, with the nearest such arm."""
    for index, arm in enumerate(arms):
        alike = [old for old in arms[:index] if _is_rerun(arm, old)]
        if alike := [old for old in alike if old.result.arm_id == arm.result.arm_id] or alike:
            yield arm, alike[-1]


def _is_rerun(arm: ArmScores, old: ArmScores) -> bool:
    now, before = arm.result, old.result
    return (
        (now.suite, now.kind, now.rehearsal) == (before.suite, before.kind, before.rehearsal)
        and set(now.runs).isdisjoint(before.runs)
        and differing_settings(now, before) <= {"label"}
        and "judges" not in caveats(now, before)
    )


def changed_facts(
    arm: ArmScores, old: ArmScores, folders: Sequence[RunFolder], *, is_baseline: bool
) -> ChangedFacts | None:
    """`folders` hold `arm`. None if no task has verdicts on its facts in both runs."""
    now, before = _by_task(arm), _by_task(old)
    if not (common := sorted(now.keys() & before.keys())):
        return None
    shifts: list[_Shift] = []
    facts = tasks = 0
    repeated = False
    for task in common:
        if same_facts := sorted(now[task].keys() & before[task].keys()):
            ours, theirs = now[task][same_facts[0]], before[task][same_facts[0]]
            tasks += 1
            facts += len(ours[min(ours)])
            repeated |= len(ours) > 1 or len(theirs) > 1
            shifts += _shifts(task, theirs, ours)
    lost = [shift for shift in shifts if shift.size < -MIN_SHIFT]
    gained = [shift for shift in shifts if shift.size > MIN_SHIFT]
    own = [folder for folder in folders if str(folder.path) in arm.result.runs]
    return ChangedFacts(
        suite=arm.result.suite,
        rehearsal=arm.result.rehearsal,
        arm=arm.result.name,
        earlier=old.result.name,
        is_baseline=is_baseline,
        tasks=tasks,
        facts=facts,
        lost=len(lost),
        gained=len(gained),
        slightly_changed=len(shifts) - len(lost) - len(gained),
        repeated=repeated,
        tasks_with_other_facts=len(common) - tasks,
        listed_lost=tuple(_described(shift, arm, own) for shift in _largest(lost)),
        listed_gained=tuple(_described(shift, arm, own) for shift in _largest(gained)),
    )


def _by_task(arm: ArmScores) -> dict[str, dict[str, dict[int, str]]]:
    """Each episode's `met`, by its task, the hash of its facts and its repeat."""
    found: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for (task, repeat), (facts, met) in arm.met_facts.items():
        found[task][facts][repeat] = met
    return found


def _shifts(task: str, before: Mapping[int, str], after: Mapping[int, str]) -> Iterator[_Shift]:
    for position, (old, new) in enumerate(zip(_counts(before), _counts(after), strict=True)):
        if excess := new * len(before) - old * len(after):
            yield _Shift(
                task,
                min(after),
                position,
                (old, len(before)),
                (new, len(after)),
                excess / (len(before) * len(after)),
            )


def _counts(by_repeat: Mapping[int, str]) -> list[int]:
    """How many repeats met each fact."""
    return [marks.count("1") for marks in zip(*by_repeat.values(), strict=True)]


def _largest(shifts: Sequence[_Shift]) -> list[_Shift]:
    """The largest shifts. Among equal ones the tasks take turns, so that none fills the list."""
    in_task = Counter(shift.task for shift in shifts)
    taken: Counter[str] = Counter()
    ranked = []
    for shift in sorted(shifts, key=lambda shift: -abs(shift.size)):
        taken[shift.task] += 1
        ranked.append(((-abs(shift.size), taken[shift.task], -in_task[shift.task]), shift))
    ranked.sort(key=lambda pair: pair[0])
    listed = [shift for _, shift in ranked[:MAX_FACTS_LISTED]]
    return sorted(listed, key=lambda shift: (-in_task[shift.task], shift.task, shift.position))


def _described(shift: _Shift, arm: ArmScores, folders: Sequence[RunFolder]) -> ChangedFact:
    id = text = None
    for folder in folders:
        episode = folder.episode(arm.result.arm_id, shift.task, shift.repeat)
        findings = fact_findings(episode.judgings[-1]) if episode and episode.judgings else []
        if shift.position < len(findings):
            finding = findings[shift.position]
            id, text = finding.id, finding.text
            if finding.category is None:
                text = _item_in_words(folder, arm, shift.task, finding.id) or text
            elif finding.category == "dont_want":
                text = f"Not wanted: {text}"
    before, after = (TimesMet(met=met, of=of) for met, of in (shift.before, shift.after))
    return ChangedFact(task=shift.task, id=id, text=text, before=before, after=after)


def _item_in_words(folder: RunFolder, arm: ArmScores, task: str, id: str) -> str | None:
    """A finding on a checklist's item has only the option's letter. The task has its words."""
    with suppress(UsageError):
        return {fact.id: fact.text for fact in folder.tasks.get(arm.result, task).facts}.get(id)
    return None
