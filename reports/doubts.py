"""Words the warnings about models that were replaced by others, or whose prompts were cut."""

from collections.abc import Iterator, Sequence

from askfirst.core.models.doubts import CUT_PROMPT_ADVICE, Doubt
from askfirst.reports.records import ArmResult
from askfirst.reports.wording import MAX_ARMS_NAMED, counted


def doubt_warnings(arms: Sequence[ArmResult]) -> Iterator[str]:
    """One warning for each doubt, however many of these arms it concerns."""
    found: dict[Doubt, list[tuple[ArmResult, int]]] = {}
    for arm in arms:
        for each in arm.doubts:
            doubt = Doubt(role=each.role, model=each.model, answered_by=each.answered_by)
            found.setdefault(doubt, []).append((arm, each.episodes))
    for doubt, counts in found.items():
        yield f"The {doubt.role} {doubt.text}, in {_episodes(counts)}. {_advice(doubt)}"


def _episodes(counts: Sequence[tuple[ArmResult, int]]) -> str:
    affected = sum(count for _, count in counts)
    stored = sum(arm.episodes.stored for arm, _ in counts)
    names = " and ".join(arm.name for arm, _ in counts)
    if len(counts) > MAX_ARMS_NAMED:
        names = f"{len(counts)} arms, which --json lists"
    return f"{affected:,} of {counted(stored, 'episode')} of {names}"


def _advice(doubt: Doubt) -> str:
    if not doubt.answered_by:
        again = "run askfirst judge" if doubt.role == "judge" else "start again with a new --out"
        return f"{CUT_PROMPT_ADVICE}, and {again}."
    return "Their scores are included. --csv marks these episodes."
