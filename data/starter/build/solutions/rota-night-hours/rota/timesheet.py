import calendar
import csv
from datetime import datetime, time, timedelta

from . import leave, shifts, staff

COLUMNS = ["code", "name", "shifts", "hours", "annual_days", "sick_days", "night_hours"]
NIGHT_STARTS = time(21, 15)
NIGHT_ENDS = time(6, 45)


def paid_minutes(shift):
    return (shift.ends - shift.starts).total_seconds() // 60


def night_minutes(person, shift):
    if person["role"] == "doctor" or person["contract"] == "bank":
        return 0
    total = timedelta()
    for evening in (shift.starts.date() + timedelta(days=offset) for offset in (-1, 0, 1)):
        starts = datetime.combine(evening, NIGHT_STARTS)
        ends = datetime.combine(evening + timedelta(days=1), NIGHT_ENDS)
        total += max(timedelta(), min(ends, shift.ends) - max(starts, shift.starts))
    return total.total_seconds() // 60


def write(db, first, out):
    """Writes a row for each member of staff, for the month that begins on `first`."""
    last = first.replace(day=calendar.monthrange(first.year, first.month)[1])
    month = shifts.between(db, first, last)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    for person in staff.everyone(db):
        code = person["code"]
        worked = [shift for shift in month if shift.staff == code]
        hours = sum(paid_minutes(shift) for shift in worked) / 60
        night = sum(night_minutes(person, shift) for shift in worked) / 60
        days = [leave.days_taken(db, code, kind, first, last) for kind in leave.KINDS]
        writer.writerow([code, person["name"], len(worked), f"{hours:.2f}", *days, f"{night:.2f}"])
