"""Turns log files into events."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

LINE = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)Z (?P<level>DEBUG|INFO|WARN|ERROR|FATAL) "
    r"(?P<service>\S+) (?P<host>\S+) (?P<rest>.+)"
)


@dataclass(frozen=True)
class Event:
    time: datetime  # UTC
    level: str
    service: str
    host: str
    message: str
    fields: dict[str, str]

    @property
    def is_error(self) -> bool:
        return self.level in ("ERROR", "FATAL")

    @property
    def ms(self) -> int | None:
        value = self.fields.get("ms", "")
        return int(value) if value.isdecimal() else None


def parse_line(line: str) -> Event | None:
    match = LINE.fullmatch(line.rstrip())
    if not match:
        return None
    try:
        time = datetime.fromisoformat(match["time"])
    except ValueError:
        return None
    message, _, tail = match["rest"].partition(" | ")
    fields = dict(pair.split("=", 1) for pair in tail.split() if "=" in pair)
    return Event(time, match["level"], match["service"], match["host"], message, fields)


def read_logs(paths: list[Path]) -> tuple[list[Event], int]:
    """The events of all the files in time order, and the number of unreadable lines."""
    events, unreadable = [], 0
    for path in paths:
        with path.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if event := parse_line(line):
                    events.append(event)
                elif line.strip():
                    unreadable += 1
    return sorted(events, key=lambda event: event.time), unreadable
