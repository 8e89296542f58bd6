"""Runs desk commands on a throw-away data file."""

import io
import json
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from toolshed.cli import main

TODAY = "2025-03-11"  # A Tuesday.


def member(id="M1", **changes):
    row = {"id": id, "name": "Ada Moreno", "email": f"{id.lower()}@example.org"}
    return row | {"plan": "standard", "paid_until": "2030-01-01"} | changes


def tool(id="T1", **changes):
    row = {"id": id, "name": "Jigsaw", "category": "power", "value_cents": 9000}
    return row | {"serviced": "2025-01-04", "retired": False} | changes


def loan(tool_id="T1", member_id="M1", **changes):
    row = {"tool_id": tool_id, "member_id": member_id}
    return row | {"lent": "2025-03-04", "due": TODAY, "returned": None} | changes


class DeskTest(unittest.TestCase):
    def given(self, **tables):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "library.json"
        data = {"members": [member()], "tools": [tool()], "loans": [], "ledger": [], "closed": []}
        self.path.write_text(json.dumps(data | tables, default=str), encoding="utf-8")

    def attempt(self, *words, today=TODAY):
        """The exit code and all that was printed."""
        output = io.StringIO()
        with redirect_stdout(output), redirect_stderr(output):
            try:
                code = main(["--data", str(self.path), "--today", str(today), *words])
            except SystemExit as stop:
                code = stop.code
        return code or 0, output.getvalue()

    def desk(self, *words, today=TODAY):
        code, output = self.attempt(*words, today=today)
        self.assertEqual(code, 0, f"`{' '.join(words)}` failed: {output}")
        return output

    def refused(self, *words, today=TODAY):
        code, output = self.attempt(*words, today=today)
        self.assertEqual(code, 1, f"`{' '.join(words)}` should be refused, but said: {output}")

    def saved(self, table):
        return json.loads(self.path.read_text(encoding="utf-8"))[table]
