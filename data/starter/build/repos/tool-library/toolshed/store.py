"""Reads and writes the data file."""

import json
from dataclasses import asdict, fields
from datetime import date
from pathlib import Path

from .records import Entry, Library, Loan, Member, Tool


def load(path: Path) -> Library:
    raw = json.loads(path.read_text(encoding="utf-8"))
    return Library(
        members=[_record(Member, row) for row in raw["members"]],
        tools=[_record(Tool, row) for row in raw["tools"]],
        loans=[_record(Loan, row) for row in raw["loans"]],
        ledger=[_record(Entry, row) for row in raw["ledger"]],
        closed=[date.fromisoformat(day) for day in raw["closed"]],
    )


def save(library: Library, path: Path) -> None:
    # The laptop's battery is unreliable, so never leave half a file behind.
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(asdict(library), indent=2, default=str) + "\n", encoding="utf-8")
    draft.replace(path)


def _record(kind, row):
    dates = [field.name for field in fields(kind) if field.type in ("date", "date | None")]
    return kind(**row | {name: date.fromisoformat(row[name]) for name in dates if row.get(name)})
