"""The alert rules. Each takes all events, in time order, and yields alerts."""

from . import stats
from .alerts import PAGE, TICKET, Alert

BURST_ERRORS = 10
SLOW_PERCENTILE = 90
SLOW_MS = 850
BACKGROUND_SERVICES = ("exports", "mailer")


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


def slow(events):
    for (service, start), window in stats.by_window(events).items():
        times = stats.latencies(window)
        if service in BACKGROUND_SERVICES or not times:
            continue
        ms = stats.percentile(times, SLOW_PERCENTILE)
        if ms > SLOW_MS:
            yield Alert(start, "slow", service, TICKET, f"p{SLOW_PERCENTILE} was {ms} ms")


RULES = [fatal, error_burst, slow]


def evaluate(events):
    alerts = [alert for rule in RULES for alert in rule(events)]
    return sorted(alerts, key=lambda alert: (alert.time, alert.service, alert.rule))
