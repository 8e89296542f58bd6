"""Prints what `askfirst tasks --verify` found."""

import shlex
from collections import Counter
from collections.abc import Sequence

from askfirst.cli.output.terminal import show
from askfirst.core.types.build import CheckResult
from askfirst.lab.verify import Verification, failed, names

_COLOURS = {"verified": "green", "unproved": "yellow", "fault": "red"}
_SHOWN_LINES = 12


def show_one(result: Verification) -> None:
    show(f"{result.task}: {result.status}", _COLOURS[result.status])
    if failing := failed(result.untouched):
        show(f"  The untouched repository fails: {names(failing)}.")
    if result.solution is None and not result.error:
        show("  It has no `solution`, so nothing shows that its checks can pass.")
    elif result.solution and not failed(result.solution):
        show("  The solution passes every check.")
    for fault in result.faults:
        show(f"  {fault}", "red")
    for check in failed(result.solution or ()):
        code = check.exit_code
        ending = "ran out of time" if code is None else f"exited with code {code}"
        show(f"    `{shlex.join(check.command)}` {ending}.")
        for line in check.output.splitlines()[-_SHOWN_LINES:]:
            show(f"      {line}")
    for warning in result.warnings:
        show(f"  Warning: {warning}", "yellow")


def show_total(results: Sequence[Verification]) -> None:
    count = Counter(result.status for result in results)
    show(
        f"Verified: {count['verified']} of {len(results)}. Unproved: {count['unproved']}. "
        f"With a fault: {count['fault']}."
    )


def as_json(result: Verification) -> dict[str, object]:
    return {
        "id": result.task,
        "status": result.status,
        "faults": result.faults,
        "warnings": result.warnings,
        "untouched": _checks(result.untouched),
        "solution": None if result.solution is None else _checks(result.solution),
    }


def _checks(checks: Sequence[CheckResult]) -> list[dict[str, object]]:
    return [check.model_dump(mode="json") | {"passed": check.passed} for check in checks]
