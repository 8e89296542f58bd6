"""The commands that volunteers type at the desk."""

import argparse
import sys
from datetime import date
from pathlib import Path

from . import accounts, lending, store
from .records import Refused


def list_tools(library, args):
    for tool in library.tools:
        if not tool.retired:
            loan = library.loan_of(tool.id)
            where = f"due {loan.due}" if loan else "on the shelf"
            print(f"{tool.id}  {tool.name:<24} {tool.category:<11} {where}")


def lend(library, args):
    loan = lending.lend(library, args.tool, args.member, args.today)
    print(f"{library.tool(loan.tool_id).name} is due on {loan.due}.")


def take_back(library, args):
    loan = lending.take_back(library, args.tool, args.today)
    print(f"{library.tool(loan.tool_id).name} is back.")


def list_overdue(library, args):
    for loan in lending.overdue(library, args.today):
        member = library.member(loan.member_id)
        print(f"{loan.tool_id}  due {loan.due}  {member.name} <{member.email}>")


def mark_serviced(library, args):
    tool = library.tool(args.tool)
    tool.serviced = args.today
    print(f"{tool.name} was serviced on {tool.serviced}.")


def dues(library, args):
    member = library.member(args.member)
    cents = accounts.add_year(library, member, args.today)
    print(f"Charged {accounts.dollars(cents)}. {member.name} can borrow until {member.paid_until}.")


def pay(library, args):
    try:
        cents = round(float(args.dollars) * 100)
    except (ValueError, OverflowError):
        raise Refused(f"{args.dollars} is not an amount. Type it like 12.50.") from None
    accounts.pay(library, library.member(args.member), cents, args.today)
    show_account(library, args)


def show_account(library, args):
    member = library.member(args.member)
    print(f"{member.name} ({member.plan})")
    for entry in accounts.entries(library, member):
        print(f"{entry.day}  {accounts.dollars(entry.cents):>9}  {entry.note}")
    print(f"Balance: {accounts.dollars(accounts.balance(library, member))}")


COMMANDS = {
    "tools": (list_tools, []),
    "lend": (lend, ["tool", "member"]),
    "return": (take_back, ["tool"]),
    "overdue": (list_overdue, []),
    "serviced": (mark_serviced, ["tool"]),
    "dues": (dues, ["member"]),
    "pay": (pay, ["member", "dollars"]),
    "account": (show_account, ["member"]),
}


def main(argv=None):
    parser = argparse.ArgumentParser(prog="toolshed")
    parser.add_argument("--data", type=Path, default=Path("library.json"))
    parser.add_argument("--today", type=date.fromisoformat, default=date.today())
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (run, arguments) in COMMANDS.items():
        command = commands.add_parser(name)
        command.set_defaults(run=run)
        for argument in arguments:
            command.add_argument(argument)
    args = parser.parse_args(argv)

    library = store.load(args.data)
    try:
        args.run(library, args)
    except Refused as reason:
        print(reason, file=sys.stderr)
        return 1
    store.save(library, args.data)
    return 0
