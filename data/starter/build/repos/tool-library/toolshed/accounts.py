"""Charges, payments and membership dues."""

from datetime import date, timedelta

from .records import Entry, Library, Member, Refused

DUES_CENTS = {"standard": 4000, "concession": 4000, "volunteer": 1000, "group": 9000}


def dollars(cents: int) -> str:
    return f"{'-' if cents < 0 else ''}${abs(cents) / 100:.2f}"


def entries(library: Library, member: Member) -> list[Entry]:
    return [entry for entry in library.ledger if entry.member_id == member.id]


def balance(library: Library, member: Member) -> int:
    return sum(entry.cents for entry in entries(library, member))


def charge(library: Library, member: Member, cents: int, note: str, today: date) -> int:
    """Puts a charge on the account, and returns what it came to after any discount."""
    if member.plan == "concession":
        cents //= 2
    library.ledger.append(Entry(member.id, today, cents, note))
    return cents


def pay(library: Library, member: Member, cents: int, today: date) -> None:
    if cents <= 0:
        raise Refused("A payment must be more than zero.")
    library.ledger.append(Entry(member.id, today, -cents, "payment"))


def add_year(library: Library, member: Member, today: date) -> int:
    member.paid_until = max(member.paid_until, today) + timedelta(days=365)
    return charge(library, member, DUES_CENTS[member.plan], "membership", today)
