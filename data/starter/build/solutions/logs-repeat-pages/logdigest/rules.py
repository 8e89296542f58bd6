"""The alert rules. Each takes all events, in time order, and yields alerts."""

from datetime import timedelta

from . import stats
from .alerts import PAGE, TICKET, Alert
from .services import lookup

BURST_ERRORS = 10
REPEAT_AFTER = timedelta(minutes=35)


def fatal(events):
    last_sent = {}
    for event in events:
        if event.level != "FATAL":
            continue
        problem = (lookup(event.service).team, event.fields.get("code"))
        if problem not in last_sent or event.time - last_sent[problem] >= REPEAT_AFTER:
            last_sent[problem] = event.time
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
