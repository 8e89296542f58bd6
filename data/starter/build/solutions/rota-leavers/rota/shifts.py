from collections import namedtuple
from datetime import datetime, timedelta

from . import Refused, leave, staff

Shift = namedtuple("Shift", "id staff starts ends")


def stamp(moment):
    return moment.strftime("%Y-%m-%d %H:%M")


def add(db, code, day, start, end):
    last_day = staff.get(db, code)["last_day"]
    if last_day and day.isoformat() > last_day:
        raise Refused(f"{code}'s last day is {last_day}.")
    if start == end:
        raise Refused("A shift cannot end when it starts.")
    starts, ends = datetime.combine(day, start), datetime.combine(day, end)
    if ends < starts:
        ends += timedelta(days=1)
    if leave.overlaps(db, code, day, day):
        raise Refused(f"{code} is on leave on {day}.")
    for other in between(db, day - timedelta(days=1), day + timedelta(days=1)):
        if other.staff == code and other.starts < ends and starts < other.ends:
            raise Refused(f"{code} is already working from {stamp(other.starts)}.")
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
        "SELECT id, CASE WHEN date(starts) > last_day THEN 'VACANT' ELSE code END, starts, ends"
        " FROM shifts JOIN staff ON code = shifts.staff"
        " WHERE date(starts) BETWEEN ? AND ? ORDER BY starts, staff",
        (first.isoformat(), last.isoformat()),
    )
    return [Shift(row[0], row[1], *map(datetime.fromisoformat, row[2:])) for row in rows]
