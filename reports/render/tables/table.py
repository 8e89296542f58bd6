"""A table in no particular format, and how figures are written in its cells."""

from askfirst.core.types.record import Record
from askfirst.reports.records import Estimate

ABSENT = "-"


class Table(Record):
    """Every string is plain text, some of it other people's: each format escapes it."""

    topic: str
    """A fixed word for the sort of table, such as `headline`, `comparisons` or `cost`."""
    suite: str = ""
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1
    """How many of the first columns name the row. The others hold figures."""
    warnings: tuple[str, ...] = ()
    """To be shown where they cannot be missed."""
    notes: tuple[str, ...] = ()


def figure(value: float | None, digits: int = 2, sign: str = "") -> str:
    return ABSENT if value is None else f"{value:{sign}z.{digits}f}"


def mean(value: Estimate | None, digits: int = 2) -> str:
    return figure(value.mean if value else None, digits)


def interval(value: Estimate | None, digits: int = 2, sign: str = "") -> str:
    if value is None or value.low is None:
        return figure(value.mean if value else None, digits, sign)
    middle, low, high = (figure(x, digits, sign) for x in (value.mean, value.low, value.high))
    return f"{middle} [{low}, {high}]"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:z.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
