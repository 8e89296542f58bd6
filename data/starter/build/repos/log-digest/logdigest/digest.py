"""The summary that is read at the morning stand-up."""

from collections import Counter

from . import stats
from .parse import Event

TOP_ERRORS = 10
ROW = "{:<12} {:>8} {:>7} {:>10}"


def render(events: list[Event], unreadable: int) -> str:
    lines = [ROW.format("service", "requests", "errors", "median ms")]
    for service, own in sorted(stats.by_service(events).items()):
        times = stats.latencies(own)
        median = stats.percentile(times, 50) if times else "-"
        lines.append(ROW.format(service, len(times), sum(event.is_error for event in own), median))

    errors = Counter((event.service, event.message) for event in events if event.is_error)
    if errors:
        lines += ["", "Most common errors"]
        for (service, message), count in errors.most_common(TOP_ERRORS):
            lines.append(f"{count:>5}  {service}: {message}")
    if unreadable:
        lines += ["", f"Unreadable lines: {unreadable}"]
    return "\n".join(lines)
