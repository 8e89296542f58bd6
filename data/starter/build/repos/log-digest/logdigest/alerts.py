"""An alert, and the form in which the relay takes it."""

import json
from dataclasses import dataclass
from datetime import datetime

from .services import lookup

PAGE, TICKET = "page", "ticket"


@dataclass(frozen=True)
class Alert:
    time: datetime
    rule: str
    service: str
    severity: str
    summary: str


def address(alert: Alert) -> str:
    channel = "pager" if alert.severity == PAGE else "queue"
    return f"{channel}:{lookup(alert.service).team}"


def to_json(alert: Alert) -> str:
    return json.dumps(
        {
            "time": f"{alert.time.isoformat()}Z",
            "rule": alert.rule,
            "service": alert.service,
            "severity": alert.severity,
            "to": address(alert),
            "summary": alert.summary,
        }
    )
