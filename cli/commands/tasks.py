"""`askfirst tasks`: lists a suite's tasks, or verifies those of a build suite."""

from json import dumps
from pathlib import Path
from typing import Annotated

from rich import box
from rich.table import Table

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.planning.grid import suite_of
from askfirst.batch.planning.options import SuiteOptions
from askfirst.cli.output import verification
from askfirst.cli.output.terminal import out, plain, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.errors import UsageError
from askfirst.core.types.task import Suite
from askfirst.data.suites import is_suite_name, source_of
from askfirst.lab.verify import verify_suite


def command(
    *,
    options: Annotated[SuiteOptions, FLAGS] = SuiteOptions(),
    json: bool = False,
    verify: bool = False,
    no_sandbox: bool = False,
) -> int:
    """List a suite's tasks.

    Args:
        json: Print a list of objects.
        verify: On build tasks, prove that each solution passes and each untouched repository fails.
        no_sandbox: With --verify, let the setup and the checks read and write all that you can.
    """
    if no_sandbox and not verify:
        raise UsageError("Listing tasks runs nothing. Leave out --no-sandbox, or add --verify.")
    suite = suite_of(options)
    if verify:
        return _verify(suite, options.suite or "", json=json, no_sandbox=no_sandbox)
    if json:
        listed = [{"id": t.id, "request": t.brief.request, **t.tags} for t in suite.tasks]
        print(dumps(listed, indent=1))
        return 0
    first = suite.tasks[0].brief
    if first.checklist and all(
        (task.brief.request, task.brief.checklist) == (first.request, first.checklist)
        for task in suite.tasks
    ):
        _show_checklist(suite)
    else:
        _show_requests(suite)
    if any(group.published for group in suite.groups):
        out.print(_groups(suite))
    show(f"{len(suite.tasks)} tasks" + (f", revision {suite.revision}" if suite.revision else ""))
    if suite.credit:
        show(suite.credit)
    return 0


def _verify(suite: Suite, source: str, *, json: bool, no_sandbox: bool) -> int:
    masked = () if is_suite_name(source) else (Path(source_of(source)),)
    on_done = (lambda _: None) if json else verification.show_one
    results = run_async(lambda: verify_suite(suite, masked, on_done, no_sandbox=no_sandbox))
    if json:
        print(dumps(list(map(verification.as_json, results)), indent=1))
    else:
        verification.show_total(results)
    return int(any(result.faults for result in results))


def _show_checklist(suite: Suite) -> None:
    brief = suite.tasks[0].brief
    show(_shortened(brief.request) + "\n")
    width = max(len(item.id) for item in brief.checklist)
    for item in brief.checklist:
        show(f"{item.id:<{width}}  {item.question}")
        for letter, option in item.lettered.items():
            show(f"{'':<{width}}  {letter}. {option}")
    show()
    out.print(plain(", ".join(task.id for task in suite.tasks)))


def _show_requests(suite: Suite) -> None:
    width = max(len(task.id) for task in suite.tasks)
    for task in suite.tasks:
        show(f"{task.id:<{width}}  {_shortened(task.brief.request)}")


def _shortened(request: str) -> str:
    line = " ".join(request.split())
    return line[:77] + "..." if len(line) > 80 else line


def _groups(suite: Suite) -> Table:
    table = Table("dataset", "found", "kept", "in the paper", box=box.SIMPLE_HEAD)
    rows = [(group.name, group.found, group.kept, group.published or 0) for group in suite.groups]
    total = ("all", *(sum(column) for column in list(zip(*rows, strict=True))[1:]))
    for row in (*rows, total):
        table.add_row(*(plain(str(cell)) for cell in row))
    return table
