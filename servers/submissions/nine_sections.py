"""Reads a nine-section spec, from Markdown or JSON."""

import re
from collections import Counter

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.text import bare_words
from askfirst.core.types.task import Brief
from askfirst.servers.tools import Pairs, Refusal, json_object

_TITLES = {
    "project_overview": r"(project )?overview",
    "core_features": r"(core |key )?features",
    "non_functional_requirements": r"non ?functional( requirements)?",
    "technical_decisions": r"technical( decisions)?",
    "user_experience": r"user experience|ux",
    "out_of_scope": r"out of scope",
    "success_metrics": r"success( metrics| criteria)?",
    "milestones_and_priorities": r"milestones( and)?( priorities)?",
    "constraints": r"constraints",
}
_TITLE = re.compile("|".join(f"(?P<{name}>{title})" for name, title in _TITLES.items()))
_LONGER_TITLE = re.compile("|".join(f"(?P<{s}>{s.replace('_', ' ')} .*)" for s in SECTIONS))
_NUMBER = re.compile(r"^(section )?(\d+|[ivx]+) ")
_DECORATED = re.compile(r"\s*(#|\*\*|__|\d+[.)])")


def accept_sections(brief: Brief, spec: str, final: bool) -> str:
    """Validates a spec's sections.

    JSON is converted to Markdown, so that the format affects no score.
    """
    if (pairs := json_object(spec)) is not None:
        spec = "\n\n".join(f"## {_heading(name)}\n{_markdown(value)}" for name, value in pairs)
        filled = {
            _section(_heading(name), loosely=True)
            for name, value in pairs
            if bare_words(_markdown(value))
        }
    else:
        filled = _filled(spec)
    if final and (missing := [name for name in SECTIONS if name not in filled]):
        raise Refusal(
            f"Not accepted. These sections are missing or empty: {', '.join(missing)}. "
            "Send the whole spec again."
        )
    return spec


def _filled(spec: str) -> set[str | None]:
    """The sections that have content.

    Sections start at the heading level that names the most of them, or else at labelled lines. So
    neither "### Overview" inside a section nor a line "Features: ..." starts a new one.
    """
    lines = [(len(line) - len(line.lstrip("#")), line) for line in spec.splitlines()]
    starts = [
        _section(line.partition(":")[0], loosely=bool(_DECORATED.match(line))) for _, line in lines
    ]
    levels = Counter(level for level, _ in set(zip((n for n, _ in lines), starts, strict=True)))
    main = max(levels, key=lambda level: (levels[level], level > 0, -level), default=0)
    filled: set[str | None] = set()
    current = None
    for (level, line), section in zip(lines, starts, strict=True):
        if section and (not main or 0 < level <= main):
            current, line = section, line.partition(":")[2]
        if current and current not in filled and not line.startswith("#") and bare_words(line):
            filled.add(current)
    return filled


def _section(title: str, *, loosely: bool) -> str | None:
    """The section that a title names.

    Text may follow it, as in "## Constraints (budget and time)".
    """
    name = _NUMBER.sub("", bare_words(title.partition("(")[0] if loosely else title))
    found = _TITLE.fullmatch(name)
    if not found and title.lstrip().startswith("#"):
        found = _LONGER_TITLE.fullmatch(name)
    return found.lastgroup if found else None


def _heading(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


def _markdown(value: object, indent: str = "") -> str:
    if isinstance(value, Pairs):
        value = [f"{name}: {_markdown(inner, indent + '  ')}" for name, inner in value]
    if isinstance(value, list):
        return "".join(f"\n{indent}- {_markdown(part, indent + '  ').strip()}" for part in value)
    return "" if value is None else str(value)
