"""Warns where scores that stand together came from different versions."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from askfirst.core.types.score import Version
from askfirst.reports.aggregate import same_prompts
from askfirst.reports.records import ArmResult


def scorers_differ(arms: Sequence[ArmResult]) -> dict[str, list[Version]]:
    """Each judge that scored these arms in more than one version, with those versions."""
    found: dict[str, set[Version]] = {}
    for arm in arms:
        for judge, versions in arm.scorer_versions.items():
            found.setdefault(judge, set()).update(versions)
    return {judge: sorted(versions) for judge, versions in found.items() if len(versions) > 1}


def personas_differ(arms: Sequence[ArmResult]) -> list[int]:
    """The versions of the scripted persona that these arms met, if there was more than one."""
    versions = sorted({version for arm in arms for version in arm.persona_versions})
    return versions if len(versions) > 1 else []


def version_warnings(arms: Sequence[ArmResult]) -> Iterator[str]:
    for judge, versions in scorers_differ(arms).items():
        older = [arm for arm in arms if set(arm.scorer_versions.get(judge, ())) - {versions[-1]}]
        yield (
            f"These scores come from versions {_listed(versions)} of the judge {judge}, so a "
            f"difference may be the judge's. To score them alike: {_judge_again(older)}"
        )
    if any(
        not same_prompts(one.judge_templates, other.judge_templates)
        for one in arms
        for other in arms
    ):
        yield (
            "These scores come from different versions of the judge's prompts. To score them "
            f"alike: {_judge_again(arm for arm in arms if arm.judge_templates)}"
        )
    if personas := personas_differ(arms):
        yield (
            f"These episodes used versions {_listed(personas)} of the scripted persona. Judging "
            "again cannot change its replies: play the older ones again, with a new --out."
        )
    if len(played_by := sorted({each for arm in arms for each in arm.askfirst_versions})) > 1:
        yield f"These episodes were played by versions {_listed(played_by)} of askfirst."


def _judge_again(arms: Iterable[ArmResult]) -> str:
    runs = dict.fromkeys(run for arm in arms for run in arm.runs)
    return " && ".join(shlex.join(["askfirst", "judge", run, "--outdated"]) for run in runs)


def _listed(versions: Iterable[object]) -> str:
    return " and ".join(map(str, versions))
