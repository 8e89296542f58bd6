"""Removes the personal details of former members."""

from datetime import date

from .accounts import balance
from .records import Library, Member

RETENTION_MONTHS = 30
MAX_DEBT_CENTS = 1200


def purge(library: Library, today: date) -> list[Member]:
    borrowers = {loan.member_id for loan in library.open_loans()}
    former = [
        member
        for member in library.members
        if _months_since(member.paid_until, today) >= RETENTION_MONTHS
        and member.id not in borrowers
        and balance(library, member) <= MAX_DEBT_CENTS
        and (member.email or member.name != _initials(member.name))
    ]
    for member in former:
        member.name, member.email = _initials(member.name), ""
    return former


def _months_since(day: date, today: date) -> int:
    months = (today.year - day.year) * 12 + today.month - day.month
    return months if today.day > day.day else months - 1


def _initials(name: str) -> str:
    return " ".join(f"{word[0]}." for word in name.split())
