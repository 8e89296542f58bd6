"""Finds how arms were measured differently (judges, personas, prompts), and words the warnings."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from askfirst.core.types.score import Version
from askfirst.reports.kinds import KINDS
from askfirst.reports.records import ArmResult, Caveat

VERSION_CAVEATS: set[Caveat] = {"judge versions", "persona versions"}
"""The caveats that `version_warnings` explains in full."""


def caveats(first: ArmResult, second: ArmResult) -> tuple[Caveat, ...]:
    """What differed in how two arms were measured, as opposed to in their agents."""
    differences: dict[Caveat, bool] = {
        "conditions": first.conditions != second.conditions and KINDS[first.kind].has_conditions,
        "judges": sorted(first.judges) != sorted(second.judges),
        "judge prompts": not same_prompts(first.judge_templates, second.judge_templates),
        "judge versions": bool(_mixed_judge_versions([first, second])),
        "persona versions": bool(_mixed_persona_versions([first, second])),
        "personas": first.user_model != second.user_model
        or first.user_temperature != second.user_temperature
        or first.user_effort != second.user_effort,
        "prompts": not same_prompts(first.templates, second.templates),
        "suite revisions": first.revision != second.revision,
    }
    return tuple(name for name, differs in differences.items() if differs)


def same_prompts(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Whether the prompts that both used have equal hashes. Unused prompts are not recorded."""
    return first == second or all(second.get(name, hash) == hash for name, hash in first.items())


def version_warnings(arms: Sequence[ArmResult]) -> Iterator[str]:
    """A warning for each judge, persona or program that these arms met in several versions."""
    for judge, versions in _mixed_judge_versions(arms).items():
        # Hashes have no order, so any version of a plug-in may be the outdated one.
        current = {versions[-1]} if isinstance(versions[-1], int) else set()
        outdated = [arm for arm in arms if set(arm.scorer_versions.get(judge, ())) - current]
        yield (
            f"These scores come from versions {_listed(versions)} of the judge {judge}, so a "
            f"difference may be the judge's. To score them alike: {_judge_command(outdated)}"
        )
    if any(not same_prompts(a.judge_templates, b.judge_templates) for a in arms for b in arms):
        yield (
            "These scores come from different versions of the judge's prompts. To score them "
            f"alike: {_judge_command(arm for arm in arms if arm.judge_templates)}"
        )
    for persona, versions in _mixed_persona_versions(arms).items():
        yield (
            f"These episodes used versions {_listed(versions)} of {persona}. Judging "
            "again cannot change its replies: play the older ones again, with a new --out."
        )
    if len(played_by := sorted({each for arm in arms for each in arm.askfirst_versions})) > 1:
        yield f"These episodes were played by versions {_listed(played_by)} of askfirst."


def sorted_versions(versions: Iterable[Version]) -> tuple[Version, ...]:
    """Without duplicates: numbers in order, then hashes."""
    return tuple(sorted(set(versions), key=lambda version: (isinstance(version, str), version)))


def _mixed_judge_versions(arms: Sequence[ArmResult]) -> dict[str, tuple[Version, ...]]:
    return _mixed(pair for arm in arms for pair in arm.scorer_versions.items())


def _mixed_persona_versions(arms: Sequence[ArmResult]) -> dict[str, tuple[Version, ...]]:
    return _mixed((_persona_name(arm), arm.persona_versions) for arm in arms)


def _mixed(pairs: Iterable[tuple[str, Iterable[Version]]]) -> dict[str, tuple[Version, ...]]:
    """The names that appear with more than one version, and those versions."""
    found: dict[str, set[Version]] = {}
    for name, versions in pairs:
        found.setdefault(name, set()).update(versions)
    return {name: sorted_versions(each) for name, each in found.items() if len(each) > 1}


def _persona_name(arm: ArmResult) -> str:
    plugin = arm.persona_plugin
    return f"the persona {plugin.name}" if plugin else f"the {arm.user_model} persona"


def _judge_command(arms: Iterable[ArmResult]) -> str:
    runs = dict.fromkeys(run for arm in arms for run in arm.runs)
    return " && ".join(shlex.join(["askfirst", "judge", run, "--outdated"]) for run in runs)


def _listed(versions: Iterable[object]) -> str:
    return " and ".join(map(str, versions))
