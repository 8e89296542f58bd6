"""The command line."""

import argparse
import sys
from pathlib import Path

from . import alerts, digest, rules
from .parse import read_logs


def main(argv=None):
    parser = argparse.ArgumentParser(prog="logdigest")
    commands = parser.add_subparsers(dest="command", required=True)
    digest_command = commands.add_parser("digest", help="summarise the logs")
    alerts_command = commands.add_parser("alerts", help="print alerts as JSON lines")
    for command in (digest_command, alerts_command):
        command.add_argument("files", nargs="+", type=Path)
    args = parser.parse_args(argv)

    try:
        events, unreadable = read_logs(args.files)
    except OSError as error:
        print(f"logdigest: {error}", file=sys.stderr)
        return 1

    if args.command == "digest":
        print(digest.render(events, unreadable))
    else:
        for alert in rules.evaluate(events):
            print(alerts.to_json(alert))
    return 0
