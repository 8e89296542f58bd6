"""Tables as Markdown, in which no text can become markup."""

import re
from collections.abc import Iterable, Iterator

from askfirst.core.text import printable
from askfirst.reports.render.tables import Table

_MARKUP = re.compile(
    r"""[\\`*<>|&~#!@] | \](?=[(\[:]) | (?<![^\W_])_ | _(?![^\W_])
    | \$(?![\d,.]+$)             # Mathematics, but not a price.
    | :(?=//) | (?<=www)\.       # Bare links.
    | ^[-+](?=\s)""",
    re.VERBOSE,
)


def markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(block for table in tables for block in _blocks(table))


def _blocks(table: Table) -> Iterator[str]:
    yield f"{'##' if table.topic == 'headline' else '###'} {_text(table.title)}"
    yield from (f"> **Warning:** {_text(warning)}" for warning in table.warnings)
    rule = ["---" if place < table.labels else "---:" for place in range(len(table.columns))]
    lines = [map(_text, table.columns), rule, *(map(_text, row) for row in table.rows)]
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    yield from map(_text, table.notes)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
