"""`askfirst tasks`"""

from json import dumps
from typing import Annotated

from rich import box
from rich.table import Table

from askfirst.batch.grid import suite_of
from askfirst.batch.options import SuiteOptions
from askfirst.cli.parsing import FLAGS
from askfirst.cli.terminal import out, plain, show
from askfirst.core.tasks import Suite


def command(*, options: Annotated[SuiteOptions, FLAGS] = SuiteOptions(), json: bool = False) -> int:
    """List a suite's tasks.

    Args:
        json: Print a list of objects.
    """
    suite = suite_of(options)
    if json:
        listed = [{"id": t.id, "request": t.brief.request, **t.tags} for t in suite.tasks]
        print(dumps(listed, indent=1))
        return 0
    width = max(len(task.id) for task in suite.tasks)
    for task in suite.tasks:
        request = " ".join(task.brief.request.split())
        show(f"{task.id:<{width}}  {request[:77] + '...' if len(request) > 80 else request}")
    if suite.groups:
        out.print(_groups(suite))
    show(f"{len(suite.tasks)} tasks" + (f", revision {suite.revision}" if suite.revision else ""))
    return 0


def _groups(suite: Suite) -> Table:
    table = Table("dataset", "found", "kept", "in the paper", box=box.SIMPLE_HEAD)
    rows = [(group.name, group.found, group.kept, group.published or 0) for group in suite.groups]
    total = ("all", *(sum(column) for column in list(zip(*rows, strict=True))[1:]))
    for row in (*rows, total):
        table.add_row(*(plain(str(cell)) for cell in row))
    return table
