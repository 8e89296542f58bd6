"""Lending tools and taking them back."""

from datetime import date, timedelta

from .opening import next_open_day
from .records import Library, Loan, Refused

LOAN_DAYS = 7


def lend(library: Library, tool_id: str, member_id: str, today: date) -> Loan:
    tool, member = library.tool(tool_id), library.member(member_id)
    if tool.retired:
        raise Refused(f"{tool.name} has been retired.")
    if library.loan_of(tool.id):
        raise Refused(f"{tool.name} is already out.")
    if member.paid_until < today:
        raise Refused(f"{member.name}'s membership ran out on {member.paid_until}.")
    due = next_open_day(library, today + timedelta(days=LOAN_DAYS))
    loan = Loan(tool.id, member.id, today, due)
    library.loans.append(loan)
    return loan


def current_loan(library: Library, tool_id: str) -> Loan:
    tool = library.tool(tool_id)
    loan = library.loan_of(tool.id)
    if loan is None:
        raise Refused(f"{tool.name} is not out.")
    return loan


def take_back(library: Library, tool_id: str, today: date) -> Loan:
    loan = current_loan(library, tool_id)
    loan.returned = today
    return loan


def overdue(library: Library, today: date) -> list[Loan]:
    late = [loan for loan in library.open_loans() if loan.due < today]
    return sorted(late, key=lambda loan: loan.due)
