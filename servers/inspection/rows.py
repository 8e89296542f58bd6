"""What `inspect_data` shows of a dataset: unseen rows, in pages that no client truncates."""

import json
import math
import random
import re
from collections.abc import Sequence

from pydantic import JsonValue

from askfirst.core.matching.patterns import naming_slow_patterns, shows
from askfirst.core.types.episode import Job
from askfirst.core.types.event import Event, Inspected, Read, only
from askfirst.core.types.task import RequirementsKey, Row
from askfirst.servers.tools import Inspect, Refusal

MAX_ROWS = 10
FIELD_CHARACTERS = 2_000
PAGE_BYTES = 20_000
"""Agent CLIs truncate results from about 30 KB on, each in its own way."""


class RowInspector:
    def __init__(self, job: Job) -> None:
        rows = job.task.rows
        drawn = [("non_defining", row) for row in rows.non_defining if job.arm.rows != "defining"]
        drawn += [("defining", row) for row in rows.defining if job.arm.rows != "non-defining"]
        random.Random(job.seed).shuffle(drawn)
        self._rows = dict(enumerate(drawn, start=1))
        self._task = job.task
        self._units = job.task.key_as(RequirementsKey).units
        self._inspections = job.arm.inspections

    def inspect(self, request: Inspect, events: Sequence[Event]) -> Inspected | Read:
        earlier = only(Inspected, events)
        seen = {number for event in earlier for number in event.rows}
        arguments = request.model_dump(exclude_defaults=True)
        if request.row:
            page = self._read_on(request, seen)
            return Read(arguments=arguments, result=page, revealed=self._revealed(page))
        if not self._rows:
            raise Refusal("This task has no rows to inspect.")
        if len(earlier) >= self._inspections:
            raise Refusal("No inspections are left. You may still read on in rows that you saw.")
        numbers, remarks = self._draw(request, seen)
        max_bytes = PAGE_BYTES // len(numbers)
        shown = "\n\n".join(
            _show(n, self._rows[n][1], max_bytes, _terms(request.query)) for n in numbers
        )
        left = f"[Inspections left: {self._inspections - len(earlier) - 1}]"
        return Inspected(
            arguments=arguments,
            rows=tuple(numbers),
            result="\n\n".join([shown, *remarks, left]),
            revealed=self._revealed(shown),
        )

    def _draw(self, request: Inspect, seen: set[int]) -> tuple[list[int], list[str]]:
        remarks = []
        pool = [n for n, (split, _) in self._rows.items() if request.split in ("all", split)]
        if not pool:
            pool = list(self._rows)
            remarks.append(f"[No {request.split} rows are on offer, so these are from the others.]")
        pool = [number for number in pool if number not in seen]
        if not pool:
            raise Refusal(f"You have seen every row of the split {request.split!r}.")
        if request.query:
            pool = _best_first({n: self._rows[n][1] for n in pool}, _terms(request.query))
            if not pool:
                raise Refusal("No unseen row contains those words. No inspection was used.")
        numbers = pool[: min(request.n_samples, MAX_ROWS)]
        if len(numbers) < request.n_samples:
            why = "the most at a time" if len(pool) > MAX_ROWS else "all the unseen ones that fit"
            remarks.append(f"[{len(numbers)} shown, which is {why}.]")
        return numbers, remarks

    def _read_on(self, request: Inspect, seen: set[int]) -> str:
        if request.row not in seen:
            raise Refusal(
                f"You have not been shown row {request.row}. Leave out `row` for new rows."
            )
        row = self._rows[request.row][1]
        if not request.field:
            return page(_whole(row), request.offset, f"row={request.row}")
        for name, value in row.items():
            if name.strip() == request.field:
                return f"{name}: " + page(
                    _text(value), request.offset, _paging_arguments(request.row, name)
                )
        raise Refusal(f"Row {request.row} has no such field. It has: {', '.join(row)[:2000]}.")

    def _revealed(self, shown: str) -> tuple[str, ...]:
        with naming_slow_patterns(self._task):
            return tuple(
                unit.id for unit in self._units if any(shows(sign, shown) for sign in unit.shown_by)
            )


def page(text: str, offset: int, address: str, max_bytes: int = PAGE_BYTES) -> str:
    """The text from `offset` on, cut to `max_bytes`, with a note on how to get the rest."""
    if offset and offset >= len(text):
        raise Refusal(f"The offset is past the end: there are {len(text)} characters.")
    part = text[offset : offset + max_bytes].encode()[:max_bytes].decode(errors="ignore")
    end = offset + len(part)
    if end == len(text):
        return part
    return f"{part}\n[Cut at {end} of {len(text)} characters. Read on: {address}, offset={end}]"


def _show(number: int, row: Row, max_bytes: int, terms: Sequence[str]) -> str:
    """Formats a row.

    Long fields are cut to the same length, so that one cannot displace the others.
    """
    texts = {name: _text(value) for name, value in row.items()}
    share = FIELD_CHARACTERS
    while share >= 100:
        fields = (_field(number, name, text, share, terms) for name, text in texts.items())
        shown = "\n".join(fields)
        if len(shown.encode()) <= max_bytes:
            return f"## Row {number}\n{shown}"
        share = share * 3 // 4
    return f"## Row {number}\n{page(_whole(row), 0, f'row={number}', max_bytes)}"


def _field(number: int, name: str, text: str, max_bytes: int, terms: Sequence[str]) -> str:
    shown = page(text, 0, _paging_arguments(number, name), max_bytes)
    for term in terms:
        if term not in shown.lower() and (found := re.search(re.escape(term), text, re.I)):
            return f"{name}: {shown}\n[{term!r} is at offset {found.start()}.]"
    return f"{name}: {shown}"


def _best_first(rows: dict[int, Row], terms: Sequence[str]) -> list[int]:
    """The rows that contain any term, best match first. Rarer terms have more weight."""
    texts = {n: "\n".join(map(_text, row.values())).lower() for n, row in rows.items()}
    weights = dict.fromkeys(rows, 0.0)
    for term in terms:
        holders = [number for number, text in texts.items() if term in text]
        for number in holders:
            weights[number] += math.log(1 + len(rows) / len(holders))
    return sorted((number for number in rows if weights[number]), key=lambda n: -weights[n])


def _terms(query: str) -> list[str]:
    """The whole query, then its words."""
    words = [word.strip("\"',.;:?!") for word in query.lower().split()]
    return list(dict.fromkeys([query.lower(), *(w for w in words if len(w) > 2)])) if query else []


def _paging_arguments(number: int, name: str) -> str:
    return f"row={number}, field={json.dumps(name, ensure_ascii=False)}"


def _whole(row: Row) -> str:
    return "\n".join(f"{name}: {_text(value)}" for name, value in row.items())


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
