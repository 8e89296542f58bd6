"""The alert rules. Each takes all events, in time order, and yields alerts."""

from . import stats
from .alerts import PAGE, TICKET, Alert

BURST_ERRORS = 10


def fatal(events):
    for event in events:
        if event.level == "FATAL":
            yield Alert(event.time, "fatal", event.service, PAGE, f"{event.host}: {event.message}")


def error_burst(events):
    for (service, start), window in stats.by_window(events).items():
        errors = sum(event.is_error for event in window)
        if errors >= BURST_ERRORS:
            summary = f"{errors} errors in {stats.WINDOW_MINUTES} minutes"
            yield Alert(start, "error-burst", service, TICKET, summary)


RULES = [fatal, error_burst]


def evaluate(events):
    alerts = [alert for rule in RULES for alert in rule(events)]
    return sorted(alerts, key=lambda alert: (alert.time, alert.service, alert.rule))
