import calendar
import csv

from . import leave, shifts, staff

COLUMNS = ["code", "name", "shifts", "hours", "annual_days", "sick_days"]


def paid_minutes(shift):
    return (shift.ends - shift.starts).total_seconds() // 60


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
