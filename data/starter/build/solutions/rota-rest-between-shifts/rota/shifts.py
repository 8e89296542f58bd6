from collections import namedtuple
from datetime import datetime, timedelta

from . import Refused, leave, staff

Shift = namedtuple("Shift", "id staff starts ends")
REST = timedelta(hours=10, minutes=30)
SPLIT_DAY_REST = timedelta(minutes=75)


def stamp(moment):
    return moment.strftime("%Y-%m-%d %H:%M")


def add(db, code, day, start, end):
    staff.get(db, code)
    if start == end:
        raise Refused("A shift cannot end when it starts.")
    starts, ends = datetime.combine(day, start), datetime.combine(day, end)
    if ends < starts:
        ends += timedelta(days=1)
    if leave.overlaps(db, code, day, day):
        raise Refused(f"{code} is on leave on {day}.")
    for other in between(db, day - timedelta(days=2), day + timedelta(days=2)):
        if other.staff != code:
            continue
        gap = max(starts - other.ends, other.starts - ends)
        if gap < timedelta():
            raise Refused(f"{code} is already working from {stamp(other.starts)}.")
        if gap < (SPLIT_DAY_REST if other.starts.date() == day else REST):
            raise Refused(f"{code} needs more rest from the shift at {stamp(other.starts)}.")
    return db.execute(
        "INSERT INTO shifts (staff, starts, ends) VALUES (?, ?, ?)",
        (code, stamp(starts), stamp(ends)),
    ).lastrowid


def remove(db, shift_id):
    if not db.execute("DELETE FROM shifts WHERE id = ?", (shift_id,)).rowcount:
        raise Refused(f"There is no shift {shift_id}.")


def between(db, first, last):
    """The shifts that start from the first day to the last, earliest first."""
    rows = db.execute(
        "SELECT id, staff, starts, ends FROM shifts"
        " WHERE date(starts) BETWEEN ? AND ? ORDER BY starts, staff",
        (first.isoformat(), last.isoformat()),
    )
    return [Shift(row[0], row[1], *map(datetime.fromisoformat, row[2:])) for row in rows]
