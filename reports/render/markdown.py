"""Renders tables as Markdown, escaping any markup in their text."""

import re
from collections.abc import Iterable, Iterator

from askfirst.core.text import printable
from askfirst.reports.render.tables import Table, explained_once
from askfirst.reports.render.tables.table import CEILINGS

_MARKUP = re.compile(
    r"""[\\`*<>|&~#!@] | \](?=[(\[:]) | (?<![^\W_])_ | _(?![^\W_])
    | \$(?![\d,.]+$)             # A dollar sign starts mathematics, except in a price.
    | :(?=//) | (?<=www)\.       # Bare links.
    | ^[-+](?=\s)""",
    re.VERBOSE,
)


def markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(block for table in explained_once(tables) for block in _blocks(table))


def _blocks(table: Table) -> Iterator[str]:
    level = "##" if table.topic in ("baseline", "answer", "tickets", "headline") else "###"
    yield f"{level} {_escaped(table.full_title)}"
    yield from (f"> **Warning:** {_escaped(warning)}" for warning in table.warnings)
    if table.is_prose:
        yield "\n".join(f"- **{_escaped(name)}**: {_escaped(text)}" for name, text in table.rows)
    else:
        yield _grid(table)
    yield from map(_escaped, filter(None, [*table.notes, table.glossary]))


def _grid(table: Table) -> str:
    rule = ["---" if index < table.labels else "---:" for index in range(len(table.columns))]
    lines = [map(_escaped, table.columns), rule, *(map(_escaped, row) for row in table.rows)]
    if table.ceilings:
        lines.insert(-table.ceilings, [f"*{CEILINGS}*", *[""] * (len(table.columns) - 1)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
