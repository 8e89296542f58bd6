"""Runs the commands on throw-away log files."""

import io
import json
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from logdigest.cli import main


def line(time, level="INFO", service="search", message="request", host="web-1", **fields):
    tail = " ".join(f"{name}={value}" for name, value in fields.items())
    return f"2025-03-04T{time}Z {level} {service} {host} {message}" + (f" | {tail}" if tail else "")


class LogTest(unittest.TestCase):
    def write(self, content, name="web-1.log"):
        """Makes a file from bytes or a list of lines."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / name
        path.write_bytes(content if isinstance(content, bytes) else "\n".join(content).encode())
        return str(path)

    def command(self, *words):
        output, errors = io.StringIO(), io.StringIO()
        with redirect_stdout(output), redirect_stderr(errors):
            try:
                code = main(list(words))
            except SystemExit as stop:
                code = stop.code
        self.assertFalse(code, f"`{words[0]}` failed: {errors.getvalue()}")
        return output.getvalue()

    def alerts(self, rule, *files):
        """The alerts of one rule, for files that are each given as a list of lines."""
        output = self.command("alerts", *map(self.write, files))
        return [alert for alert in map(json.loads, output.splitlines()) if alert["rule"] == rule]
