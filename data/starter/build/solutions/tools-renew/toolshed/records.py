"""What the library keeps track of."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date


class Refused(Exception):
    """The desk cannot do what was asked. The message is shown to the volunteer."""


@dataclass
class Member:
    id: str
    name: str
    email: str
    plan: str
    paid_until: date


@dataclass
class Tool:
    id: str
    name: str
    category: str
    value_cents: int
    serviced: date  # A new tool is checked on the day that it arrives.
    retired: bool = False


@dataclass
class Loan:
    tool_id: str
    member_id: str
    lent: date
    due: date
    returned: date | None = None
    renewals: int = 0


@dataclass
class Entry:
    """A line of a member's account. Charges are positive and payments negative."""

    member_id: str
    day: date
    cents: int
    note: str


@dataclass
class Library:
    members: list[Member]
    tools: list[Tool]
    loans: list[Loan]
    ledger: list[Entry]
    closed: list[date]

    def member(self, member_id: str) -> Member:
        for member in self.members:
            if member.id == member_id:
                return member
        raise Refused(f"There is no member {member_id}.")

    def tool(self, tool_id: str) -> Tool:
        for tool in self.tools:
            if tool.id == tool_id:
                return tool
        raise Refused(f"There is no tool {tool_id}.")

    def open_loans(self) -> list[Loan]:
        return [loan for loan in self.loans if loan.returned is None]

    def loan_of(self, tool_id: str) -> Loan | None:
        return next((loan for loan in self.open_loans() if loan.tool_id == tool_id), None)
