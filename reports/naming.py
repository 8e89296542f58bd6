"""What sets arms apart, and the shortest names that say so."""

from collections import Counter
from collections.abc import Collection, Sequence

from askfirst.core.types.arm import Arm
from askfirst.core.types.record import digest
from askfirst.reports.aggregate import same_prompts
from askfirst.reports.caveats import personas_differ, scorers_differ
from askfirst.reports.records import ArmResult

_MARKED = {"priors", "history", "full_information"}
_SETTINGS = [
    name
    for name in Arm.model_fields
    if name not in ("suite", "steps", "path", "version", "persona_plugin")
]
"""`steps` is left out because it follows from `turns`, unless someone sets it."""


def marks_of(arm: Arm, unsupervised: bool) -> tuple[str, ...]:
    marks = {
        "priors": arm.priors,
        "full history": arm.history == "full",
        "full information": arm.full_information,
        "unsupervised": unsupervised,
    }
    return tuple(mark for mark, holds in marks.items() if holds)


def differing_settings(first: Arm, second: Arm) -> set[str]:
    return {name for name in _SETTINGS if getattr(first, name) != getattr(second, name)}


def caveats(first: ArmResult, second: ArmResult) -> tuple[str, ...]:
    """How the test itself, rather than the agent, differed between two arms."""
    differences = {
        "judges": sorted(first.judges) != sorted(second.judges),
        "judge prompts": not same_prompts(first.judge_templates, second.judge_templates),
        "judge versions": bool(scorers_differ([first, second])),
        "persona versions": bool(personas_differ([first, second])),
        "personas": bool(differing_settings(first, second) & {"user_model", "user_temperature"}),
        "prompts": not same_prompts(first.templates, second.templates),
        "suite revisions": first.revision != second.revision,
    }
    return tuple(name for name, differs in differences.items() if differs)


def names_of(arms: Sequence[ArmResult], without: Collection[str] = ()) -> list[str]:
    """Arms of a suite that differ only in the settings `without` get the same name."""
    suites = {arm.suite: [peer for peer in arms if peer.suite == arm.suite] for arm in arms}
    varied = {suite: _varied(peers, without) for suite, peers in suites.items()}
    names = [_name(arm, varied[arm.suite]) for arm in arms]
    details = [_details(arm) for arm in arms]
    for detail in details[0] if details else ():
        if "turns" in without and detail == "steps":
            continue
        twins: dict[tuple[str, str], list[int]] = {}
        for place, arm in enumerate(arms):
            twins.setdefault((arm.suite, names[place]), []).append(place)
        for places in twins.values():
            if _tells_apart(detail, [arms[place] for place in places]):
                for place in places:
                    names[place] += f" {details[place][detail]}"
    return names if without else _numbered(names, arms)


def _varied(arms: Sequence[Arm], without: Collection[str]) -> list[str]:
    """That an agent without a model has none goes without saying."""
    values = {name: {getattr(arm, name) for arm in arms} for name in _SETTINGS}
    values["model"] -= {None}
    unnamed = {"agent", "label", *_MARKED, *without}
    return [name for name, found in values.items() if len(found) > 1 and name not in unnamed]


def _name(arm: ArmResult, varied: Sequence[str]) -> str:
    settings = [f"{name}={value}" for name in varied if (value := getattr(arm, name)) is not None]
    marks = f"({', '.join(arm.marks)})" if arm.marks else ""
    return " ".join(filter(None, [arm.label, arm.agent, *settings, marks]))


def _details(arm: ArmResult) -> dict[str, str]:
    """What is added to a name, in this order, for as long as another arm has it too."""
    return {
        "rehearsal": "rehearsed" if arm.rehearsal else "real",
        "judges": f"judge={'+'.join(sorted(arm.judges)) or 'none'}",
        "version": f"version={arm.version}",
        "steps": f"steps={arm.steps}",
        "judge prompts": f"judge-prompts={digest(str(sorted(arm.judge_templates.items())))[:4]}",
        "prompts": f"prompts={digest(str(sorted(arm.templates.items())))[:4]}",
        "run": f"in {arm.run}",
    }


def _tells_apart(detail: str, twins: Sequence[ArmResult]) -> bool:
    if detail.endswith("prompts"):
        return any(detail in caveats(first, second) for first in twins for second in twins)
    return len({_details(arm)[detail] for arm in twins}) > 1


def _numbered(names: Sequence[str], arms: Sequence[ArmResult]) -> list[str]:
    seen: Counter[tuple[str, str]] = Counter()
    numbered = []
    for name, arm in zip(names, arms, strict=True):
        seen[arm.suite, name] += 1
        numbered.append(name if (count := seen[arm.suite, name]) == 1 else f"{name} #{count}")
    return numbered
