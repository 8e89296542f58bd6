import argparse
import sys
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

from . import Refused, leave, shifts, staff, timesheet
from .db import connect


def day(text):
    return date.fromisoformat(text)


def clock(text):
    return datetime.strptime(text, "%H:%M").time()


def month(text):
    return day(f"{text}-01")


def command(group, word, /, **arguments):
    parser = group.add_parser(word)
    for name, convert in arguments.items():
        parser.add_argument(name, type=convert)
    return parser


def make_parser():
    parser = argparse.ArgumentParser(prog="rota")
    parser.add_argument("--db", default="rota.db")
    parser.set_defaults(verb=None)
    nouns = parser.add_subparsers(dest="noun", required=True)

    verbs = nouns.add_parser("staff").add_subparsers(dest="verb", required=True)
    add = command(verbs, "add", code=str, name=str)
    add.add_argument("role", choices=staff.ROLES)
    add.add_argument("started", type=day)
    add.add_argument("--contract", choices=staff.CONTRACTS, default="permanent")
    add.add_argument("--allowance", type=int, default=25)
    command(verbs, "list")

    verbs = nouns.add_parser("shift").add_subparsers(dest="verb", required=True)
    command(verbs, "add", code=str, day=day, start=clock, end=clock)
    command(verbs, "remove", id=int)
    command(verbs, "list", first=day, last=day)

    verbs = nouns.add_parser("leave").add_subparsers(dest="verb", required=True)
    add = command(verbs, "add", code=str, first=day, last=day)
    add.add_argument("--kind", choices=leave.KINDS, default="annual")
    command(verbs, "balance", code=str, year=int)

    command(nouns, "timesheet", month=month)
    command(nouns, "restore", file=Path)
    return parser


def run(db, args):
    name = f"{args.noun} {args.verb}" if args.verb else args.noun
    if name == "staff add":
        staff.add(db, args.code, args.name, args.role, args.started, args.contract, args.allowance)
    elif name == "staff list":
        for person in staff.everyone(db):
            print(person["code"], person["name"], person["role"], person["contract"], sep="\t")
    elif name == "shift add":
        print(f"Added shift {shifts.add(db, args.code, args.day, args.start, args.end)}.")
    elif name == "shift remove":
        shifts.remove(db, args.id)
    elif name == "shift list":
        for shift in shifts.between(db, args.first, args.last):
            print(shift.id, shift.staff, f"{shift.starts:%Y-%m-%d %H:%M}-{shift.ends:%H:%M}")
    elif name == "leave add":
        leave.add(db, args.code, args.kind, args.first, args.last)
    elif name == "leave balance":
        print(leave.balance(db, args.code, args.year))
    elif name == "timesheet":
        timesheet.write(db, args.month, sys.stdout)
    elif name == "restore":
        db.executescript(args.file.read_text(encoding="utf-8"))


def main(argv=None):
    args = make_parser().parse_args(argv)
    try:
        # One transaction for each command, so a refusal undoes whatever came before it.
        with closing(connect(args.db)) as db, db:
            run(db, args)
    except Refused as error:
        print(error, file=sys.stderr)
        return 1
    return 0
