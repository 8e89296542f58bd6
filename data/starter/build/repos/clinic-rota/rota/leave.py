from datetime import date, timedelta

from . import Refused, staff

KINDS = ("annual", "sick")


def year_of(day):
    return day.year if day.month >= 4 else day.year - 1


def overlaps(db, code, first, last):
    return db.execute(
        "SELECT * FROM leave WHERE staff = ? AND first_day <= ? AND last_day >= ?",
        (code, last.isoformat(), first.isoformat()),
    ).fetchall()


def days_taken(db, code, kind, first, last):
    """The weekdays from first to last on which this person has leave of this kind."""
    count = 0
    for row in overlaps(db, code, first, last):
        day = max(first, date.fromisoformat(row["first_day"]))
        while row["kind"] == kind and day <= min(last, date.fromisoformat(row["last_day"])):
            count += day.weekday() < 5
            day += timedelta(days=1)
    return count


def balance(db, code, year):
    person = staff.get(db, code)
    if year < year_of(date.fromisoformat(person["started"])):
        return 0
    taken = days_taken(db, code, "annual", date(year, 4, 1), date(year + 1, 3, 31))
    return person["allowance"] - taken


def add(db, code, kind, first, last):
    person = staff.get(db, code)
    if last < first:
        raise Refused("The last day is before the first.")
    if first.isoformat() < person["started"]:
        raise Refused(f"{code} does not start until {person['started']}.")
    if overlaps(db, code, first, last):
        raise Refused(f"{code} already has leave on some of those days.")
    db.execute(
        "INSERT INTO leave (staff, kind, first_day, last_day) VALUES (?, ?, ?, ?)",
        (code, kind, first.isoformat(), last.isoformat()),
    )
    for year in range(year_of(first), year_of(last) + 1):
        if kind == "annual" and balance(db, code, year) < 0:
            raise Refused(f"{code} does not have enough leave left in {year}.")
