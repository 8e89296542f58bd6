import csv
import io
import shutil
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from rota.cli import main


class RotaTest(unittest.TestCase):
    def setUp(self):
        self.db = Path(tempfile.mkdtemp()) / "rota.db"
        self.addCleanup(shutil.rmtree, self.db.parent)

    def rota(self, line, expect=0):
        """Runs a command, checks its exit code and returns what it printed."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            try:
                code = main(["--db", str(self.db), *line.split()])
            except SystemExit as stop:
                code = stop.code
        self.assertEqual(code, expect, f"exit code of `rota {line}` {err.getvalue()}")
        return (err if expect else out).getvalue()

    def timesheet(self, month):
        rows = csv.DictReader(io.StringIO(self.rota(f"timesheet {month}")))
        return {row["code"]: row for row in rows}
