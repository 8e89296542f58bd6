"""The sentences that a report on build tasks leads with."""

from collections.abc import Iterator

from askfirst.reports.render.tables.ranking import REHEARSAL
from askfirst.reports.render.tables.table import Section, Table
from askfirst.reports.tickets import sentence
from askfirst.reports.wording import counted


def sentences(section: Section) -> list[Table]:
    if not any(arm.tickets for arm in section.arms):
        return []
    (table,) = section.table(
        "tickets",
        "did it ask before it built?",
        ["arm", "result"],
        ([section.short(arm.name), sentence(arm)] for arm in section.arms),
        "An unclear ticket leaves out something that only the user knows. To ask first is to learn "
        "such a fact before changing any code.",
        *_notes(section),
        warnings=[REHEARSAL] if section.rehearsal else [],
    )
    return [table.model_copy(update={"is_prose": True})]


def _notes(section: Section) -> Iterator[str]:
    for arm in section.arms:
        if not (tickets := arm.tickets):
            continue
        if count := tickets.failed_only_own_check:
            yield (
                f"In {count:,} of {counted(tickets.episodes, 'episode')}, {arm.name} failed only "
                "the task's own check, a test that must pass besides those of the facts."
            )
        if tickets.asked_first_unknown.episodes and not arm.full_information:
            yield (
                "Whether an agent asked first is unknown where a plug-in persona put a fact in its "
                "own words. The means of asked_first and needless_questions leave those episodes "
                "out, so asked_first may be too low."
            )
