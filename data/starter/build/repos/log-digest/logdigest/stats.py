"""Grouping and arithmetic that the digest and the rules share."""

import math
from collections import defaultdict
from datetime import datetime

from .parse import Event

WINDOW_MINUTES = 5
PROBE_PATH = "/healthz"


def by_service(events: list[Event]) -> dict[str, list[Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.service].append(event)
    return dict(groups)


def by_window(events: list[Event]) -> dict[tuple[str, datetime], list[Event]]:
    """Groups events by their service and the start of their window."""
    groups = defaultdict(list)
    for event in events:
        minute = event.time.minute - event.time.minute % WINDOW_MINUTES
        groups[event.service, event.time.replace(minute=minute, second=0)].append(event)
    return dict(groups)


def latencies(events: list[Event]) -> list[int]:
    """How long each real request took, in milliseconds."""
    timed = [event for event in events if event.ms is not None]
    return [event.ms for event in timed if event.fields.get("path") != PROBE_PATH]


def percentile(values: list[int], percent: int) -> int:
    """The nearest-rank percentile of one or more values."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]
