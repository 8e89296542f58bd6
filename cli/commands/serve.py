"""`askfirst serve`: offers a task or a suite over MCP to an agent that you start yourself."""

import atexit
import gc
import shlex
import sys
from pathlib import Path
from typing import Annotated

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.planning.models import relative_to
from askfirst.batch.planning.options import ServeOptions, as_flags
from askfirst.batch.serve.plan import Serving, plan_serving
from askfirst.batch.serve.server import AgentServer
from askfirst.cli.output.client_config import OWN_TOKEN, on_http, on_stdio
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.cli.output.terminal import say, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.errors import UsageError
from askfirst.core.secrets import load_dotenv_file


def command(
    *,
    options: Annotated[ServeOptions, FLAGS] = ServeOptions(),
    http: int | None = None,
    configure: bool = False,
    dotenv: Path | None = None,
) -> int:
    """Serve a task or a suite to an agent of your own, which calls next_task for each brief.

    Episodes are stored and judged like any other, and the same command resumes. --max-cost counts
    only the persona and the judges. On HTTP, ASKFIRST_MCP_TOKEN is the token if it is set.

    Args:
        http: Serve streamable HTTP on this loopback port (0 picks one), and not stdio.
        configure: Print what to paste into a client so that it starts this server, and exit.
        dotenv: A file of keys, for when a host starts this server in another folder.
    """
    if dotenv and not dotenv.is_file():
        raise UsageError(f"--dotenv {dotenv} is not a file. Check the path.")
    if dotenv:
        load_dotenv_file(dotenv)
    serving = plan_serving(options)
    served = AgentServer(serving, Progress(), http, _announce)
    if http is None and (configure or sys.stdin.isatty()):
        (show if configure else say)(
            on_stdio(_own_command(options, serving, dotenv or Path(".env")))
        )
    if configure:
        if http is not None:
            raise UsageError("With --http the configuration is printed when the server starts.")
        return 0
    # Skip the slow garbage collection at exit: a client may wait for the exit after every call.
    atexit.register(gc.freeze)
    path = serving.suite.folder.path
    try:
        run_async(served.serve)
    finally:
        episode = served.direct.episode if served.direct else None
        if episode and episode.status == "unscored":
            say(f"To score it: askfirst judge {shlex.quote(str(path))} --unjudged")
    if not served.direct:
        # A client that starts a server for each call would get a summary each time.
        if http is None and not served.suite.told_none_left:
            return 0
        say(f"Stored in {path}. For the results: askfirst report {shlex.quote(str(path))}")
        return exit_code(served.outcome(), "The same command hands out or judges them again.")
    if episode is None:
        say("No tool was called, so no episode was stored.")
        return 0
    say(f"Stored in {path}.")
    unjudged = options.judge == ("none",) and episode.status == "unscored"
    return 0 if episode.status == "scored" or unjudged else 1


def _announce(url: str, token: str | None) -> None:
    """A token that the user chose is never printed."""
    print(f"ASKFIRST_MCP_URL={url}\nASKFIRST_MCP_TOKEN={token or OWN_TOKEN}", flush=True)
    print(on_http(url, token), file=sys.stderr)


def _own_command(options: ServeOptions, serving: Serving, dotenv: Path) -> list[str]:
    """The command that starts this server.

    Paths are absolute, as a host uses its own folder and PATH.
    """
    planned = serving.suite
    (suite,) = planned.plan.suites.values()
    given = {name: getattr(options, name) for name in sorted(options.model_fields_set)}
    for name in given.keys() & {"judge", "user_model"}:
        given[name] = [relative_to(Path.cwd(), each) for each in given[name]]
    tasks = [
        f"@{Path(each[1:]).expanduser().resolve()}" if each.startswith("@") else each
        for each in options.task
    ]
    whole = {
        "suite": suite.source,
        "task": planned.tasks[0].id if len(planned.tasks) == 1 else tasks,
        "out": planned.folder.path,
        "dotenv": dotenv if dotenv.is_file() else None,
    }
    return [sys.executable, "-P", "-m", "askfirst", "serve", *as_flags(given | whole)]
