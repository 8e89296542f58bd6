"""The days on which the library is open."""

from calendar import SATURDAY, THURSDAY, TUESDAY
from datetime import date, timedelta

from .records import Library

OPEN_WEEKDAYS = (TUESDAY, THURSDAY, SATURDAY)


def next_open_day(library: Library, day: date) -> date:
    """The first open day on or after `day`."""
    while day.weekday() not in OPEN_WEEKDAYS or day in library.closed:
        day += timedelta(days=1)
    return day
