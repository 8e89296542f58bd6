from dataclasses import dataclass
from datetime import date


@dataclass
class Repair:
    customer: str
    cents: int
    finished: date
    member: bool = False


def bill(repair, collected):
    """What the customer pays on the day that they collect the bike."""
    return repair.cents // 2 if repair.member else repair.cents


def ready_message(repair):
    return f"Hello {repair.customer}, your bike is ready."
