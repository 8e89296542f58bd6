"""The alert rules. Each takes all events, in time order, and yields alerts."""

from datetime import timedelta

from . import stats
from .alerts import PAGE, TICKET, Alert
from .services import lookup

BURST_ERRORS = 10
MAX_SILENCE = timedelta(minutes=12)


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


def silence(events):
    for service, own in stats.by_service(events).items():
        severity = PAGE if lookup(service).tier == 1 else TICKET
        last = own[0].time
        for event in [*own, events[-1]]:
            if event.time - last > MAX_SILENCE:
                summary = f"nothing logged for {event.time - last}"
                yield Alert(last, "silence", service, severity, summary)
            last = event.time


RULES = [fatal, error_burst, silence]


def evaluate(events):
    alerts = [alert for rule in RULES for alert in rule(events)]
    return sorted(alerts, key=lambda alert: (alert.time, alert.service, alert.rule))
