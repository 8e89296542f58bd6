"""Gives each arm, and each run folder, the shortest name that distinguishes it from the others."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath

from askfirst.core.types.arm import SPARE_STEPS, Arm
from askfirst.core.types.record import digest
from askfirst.core.types.task import Kind
from askfirst.reports.caveats import caveats
from askfirst.reports.kinds import KINDS
from askfirst.reports.records import ArmResult, Caveat

_SHOWN_AS_MARKS = {"priors", "history", "full_information", "conversation"}
_SETTINGS = [
    name
    for name in Arm.model_fields
    if name not in ("suite", "steps", "path", "version", "persona_plugin")
]
"""`steps` is left out because it follows from `turns`, unless someone sets it."""
_SUFFIXES_BY_CAVEAT: set[Caveat] = {"judge prompts", "prompts"}
"""Added only if a prompt's text differs, and not if one arm merely used fewer prompts."""
_MAY_BE_HASHES = {"version", "persona version", "judge prompts", "prompts"}
"""For people, these are added only where the folders do not tell two arms apart."""


def marks_of(arm: Arm, kind: Kind, *, unsupervised: bool, inspected: bool) -> tuple[str, ...]:
    """The arm's advantages, which follow its name in brackets."""
    is_chat, builds = arm.agent == "chat", KINDS[kind].builds
    marks = {
        # `chat` has no other mode, and nor has a CLI on build tasks.
        "conversation": arm.conversation and not (is_chat or builds),
        # It is handed rows that other agents must think of asking for.
        "sample rows": is_chat and inspected,
        "priors": arm.priors,
        "full history": arm.history == "full",
        "full information": arm.full_information,
        # Its prompts follow the judges' criteria, of which the paper's other agents are not told.
        "scoring advice": (arm.agent, kind, arm.conditions) == ("ours", "drafting", "paper"),
        # On build tasks every agent has its own tools, and only the sandbox keeps it from the key.
        "unsandboxed" if builds else "unsupervised": unsupervised,
    }
    return tuple(mark for mark, applies in marks.items() if applies)


def differing_settings(first: Arm, second: Arm) -> set[str]:
    return {name for name in _SETTINGS if getattr(first, name) != getattr(second, name)}


def have_equal_steps(arms: Sequence[Arm]) -> bool:
    """Whether their limits on steps are the same, or differ only by their turns and inspections."""
    return len({arm.steps for arm in arms}) <= 1 or len(set(map(_spare_steps, arms))) == 1


def _spare_steps(arm: Arm) -> int:
    return arm.steps - arm.turns - arm.inspections


def names_of(arms: Sequence[ArmResult], without: Collection[str] = ()) -> list[str]:
    """Arms of a suite that differ only in the settings `without` get the same name."""
    suites = {arm.suite: [peer for peer in arms if peer.suite == arm.suite] for arm in arms}
    varied = {suite: _varied_settings(peers, without) for suite, peers in suites.items()}
    names = [_base_name(arm, varied[arm.suite]) for arm in arms]
    suffixes = [_suffixes(arm) for arm in arms]
    for topic in suffixes[0] if suffixes else ():
        same_name: dict[tuple[str, str], list[int]] = {}
        for index, arm in enumerate(arms):
            same_name.setdefault((arm.suite, names[index]), []).append(index)
        for indexes in same_name.values():
            peers = [arms[index] for index in indexes]
            if topic == "steps" and "turns" in without:
                for index, suffix in zip(indexes, _steps_across_turns(peers), strict=True):
                    names[index] += suffix
            elif _differ_in(topic, peers):
                for index in indexes:
                    names[index] += f" {suffixes[index][topic]}"
    return names if without else _number_duplicates(names, arms)


def folder_names(paths: Iterable[str]) -> dict[str, str]:
    """Each folder's last name, with as many of its parents as tell it from the other folders."""
    # Links are not resolved, so that a link such as runs/good keeps its name.
    parts = {path: PurePath(os.path.abspath(path)).parts for path in paths}  # noqa: PTH100
    ends = Counter(own[start:] for own in set(parts.values()) for start in range(len(own)))
    names = {}
    for path, own in parts.items():
        shortest_first = (own[start:] for start in reversed(range(len(own))))
        names[path] = str(PurePath(*next(end for end in shortest_first if ends[end] == 1)))
    return names


def run_name(arm: ArmResult) -> str:
    """The name of the arm's folder. Shards are named by the first."""
    name, others = arm.folder_name or arm.run, len(arm.runs) - 1
    return f"{name} and {others} more" if others else name


def name_with_run(arm: ArmResult) -> str:
    """The arm's name, which is sure to say which run it is from."""
    where = f" in {run_name(arm)}"
    return arm.name if f"{where} " in f"{arm.name} " else arm.name + where


def _varied_settings(arms: Sequence[Arm], without: Collection[str]) -> list[str]:
    """The settings in which the arms differ. Having no model does not count as a difference."""
    values = {name: {getattr(arm, name) for arm in arms} for name in _SETTINGS}
    values["model"] -= {None}
    skipped = {"agent", "label", *_SHOWN_AS_MARKS, *without}
    return [name for name, found in values.items() if len(found) > 1 and name not in skipped]


def _base_name(arm: ArmResult, varied: Sequence[str]) -> str:
    settings = [f"{name}={value}" for name in varied if (value := getattr(arm, name)) is not None]
    marks = f"({', '.join(arm.marks)})" if arm.marks else ""
    return " ".join(filter(None, [arm.label, arm.agent, *settings, marks]))


def _suffixes(arm: ArmResult) -> dict[str, str]:
    """What may be appended to a name that another arm has too, in the order it is tried."""
    suffixes = {
        "rehearsal": "rehearsed" if arm.rehearsal else "real",
        "judges": f"judge={'+'.join(sorted(arm.judges)) or 'none'}",
        "version": f"version={arm.version}",
        "persona version": f"persona-version={arm.persona_plugin and arm.persona_plugin.version}",
        "steps": f"steps={arm.steps}",
        "judge prompts": f"judge-prompts={digest(str(sorted(arm.judge_templates.items())))[:4]}",
        "prompts": f"prompts={digest(str(sorted(arm.templates.items())))[:4]}",
        "run": f"in {run_name(arm) if arm.folder_name else arm.run}",
    }
    if arm.folder_name:
        return dict(sorted(suffixes.items(), key=lambda suffix: suffix[0] in _MAY_BE_HASHES))
    return suffixes


def _steps_across_turns(arms: Sequence[Arm]) -> list[str]:
    """Suffixes that tell apart the series of different --steps, and are the same within each."""
    equal = have_equal_steps(arms)
    return [
        "" if equal or _spare_steps(arm) == SPARE_STEPS else f" steps={arm.steps}" for arm in arms
    ]


def _differ_in(topic: str, arms: Sequence[ArmResult]) -> bool:
    if topic in _SUFFIXES_BY_CAVEAT:
        return any(topic in caveats(first, second) for first in arms for second in arms)
    return len({_suffixes(arm)[topic] for arm in arms}) > 1


def _number_duplicates(names: Sequence[str], arms: Sequence[ArmResult]) -> list[str]:
    seen: Counter[tuple[str, str]] = Counter()
    numbered = []
    for name, arm in zip(names, arms, strict=True):
        seen[arm.suite, name] += 1
        numbered.append(name if (count := seen[arm.suite, name]) == 1 else f"{name} #{count}")
    return numbered
