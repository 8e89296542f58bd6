import calendar
import csv
from datetime import date

from . import leave, shifts, staff

COLUMNS = ["code", "name", "shifts", "hours", "annual_days", "sick_days"]
BREAKS_UNPAID_FROM = date(2026, 2, 16)
LONG_SHIFT_MINUTES = 345
BREAK_MINUTES = 35


def paid_minutes(shift):
    minutes = (shift.ends - shift.starts).total_seconds() // 60
    if minutes > LONG_SHIFT_MINUTES and shift.starts.date() >= BREAKS_UNPAID_FROM:
        return minutes - BREAK_MINUTES
    return minutes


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
        days = [leave.days_taken(db, code, kind, first, last) for kind in leave.KINDS]
        writer.writerow([code, person["name"], len(worked), f"{hours:.2f}", *days])
