from dataclasses import dataclass
from datetime import date

FREE_DAYS = 12
CENTS_A_DAY = 85


@dataclass
class Repair:
    customer: str
    cents: int
    finished: date
    member: bool = False


def bill(repair, collected):
    """What the customer pays on the day that they collect the bike."""
    charged_days = max((collected - repair.finished).days - FREE_DAYS, 0)
    cents = repair.cents + charged_days * CENTS_A_DAY
    return cents // 2 if repair.member else cents
