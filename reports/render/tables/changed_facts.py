"""The tables of the facts that were lost and gained between two runs."""

from collections.abc import Iterator, Sequence

from askfirst.reports.caveats import caveats
from askfirst.reports.naming import name_with_run, run_name
from askfirst.reports.records import ArmResult, ChangedFact, ChangedFacts, TimesMet
from askfirst.reports.render.tables.table import Section, Table
from askfirst.reports.wording import counted

MAX_TEXT_LENGTH = 200


def changed_facts(section: Section) -> list[Table]:
    """A sentence for each pair of runs, and then their lists of facts."""
    own = (section.suite, section.rehearsal)
    found = [each for each in section.report.changed_facts if (each.suite, each.rehearsal) == own]
    pairs = [(each, section.arm(each.arm), _earlier(section, each)) for each in found]
    summary = section.table(
        "changed facts",
        "facts lost and gained",
        ["arm", "result"],
        (
            [section.short(name_with_run(arm)), " ".join(_sentences(each, arm, old))]
            for each, arm, old in pairs
        ),
        f"{section.kind.fact_meaning} A lost fact was met in the earlier run and not in the later "
        "one, and a gained fact the other way round.",
        "With repeats, the share of a task's episodes that met the fact must move by more than "
        "half, as from 3 of 3 to 1 of 3."
        if any(each.repeated for each in found)
        else None,
        "Where each task was played once, a fact can change by chance. --repeats 3 shows which "
        "changes last."
        if any(not each.repeated and (each.lost or each.gained) for each in found)
        else None,
    )
    lists = (
        table
        for each, arm, old in pairs
        for word, count, listed in (
            ("lost", each.lost, each.listed_lost),
            ("gained", each.gained, each.listed_gained),
        )
        for table in _list(section, word, count, listed, arm, old)
    )
    return [*(table.model_copy(update={"is_prose": True}) for table in summary), *lists]


def _earlier(section: Section, each: ChangedFacts) -> ArmResult:
    return section.baseline_arm(each.earlier) if each.is_baseline else section.arm(each.earlier)


def _sentences(each: ChangedFacts, arm: ArmResult, old: ArmResult) -> Iterator[str]:
    if each.tasks:
        yield (
            f"Compared with {run_name(old)}, it lost {each.lost:,} and gained {each.gained:,} of "
            f"{counted(each.facts, 'fact')} in {counted(each.tasks, 'task')}."
        )
    if each.slightly_changed:
        yield f"Another {each.slightly_changed:,} changed too little to count."
    if count := each.tasks_with_other_facts:
        yield (
            f"{counted(count, 'task')} had other facts in {run_name(old)}, and cannot be compared."
        )
    if different := caveats(arm, old):
        yield f"The two runs had different {' and '.join(different)}, which may be the cause."


def _list(
    section: Section,
    word: str,
    count: int,
    listed: Sequence[ChangedFact],
    arm: ArmResult,
    old: ArmResult,
) -> list[Table]:
    return section.table(
        "facts",
        f"facts that {section.short(name_with_run(arm))} {word}",
        ["task", "fact", run_name(old), run_name(arm)],
        ([fact.task, _text(fact), _met(fact.before), _met(fact.after)] for fact in listed),
        f"These are {len(listed)} of {count:,}: the largest changes, spread over the tasks."
        if count > len(listed)
        else None,
        labels=2,
    )


def _text(fact: ChangedFact) -> str:
    text = " ".join((fact.text or "(its episode could not be read)").split())
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[: MAX_TEXT_LENGTH - 1]}…"


def _met(times: TimesMet) -> str:
    if times.of == 1:
        return "met" if times.met else "not met"
    return f"met in {times.met:,} of {times.of:,}"
