"""`askfirst serve`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.planning.options import EpisodeOptions, as_flags
from askfirst.batch.planning.planner import PlannedRun
from askfirst.batch.planning.resolve import relative_to
from askfirst.batch.serve import EpisodeServer, plan_serving
from askfirst.cli.output.client_config import on_http, on_stdio
from askfirst.cli.output.progress import Progress
from askfirst.cli.output.terminal import say, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.errors import UsageError
from askfirst.core.secrets import load_dotenv_file


def command(
    *,
    options: Annotated[EpisodeOptions, FLAGS] = EpisodeOptions(),
    http: int | None = None,
    configure: bool = False,
    dotenv: Path | None = None,
) -> int:
    """Serve one episode to an agent of your own. It is stored and judged like any other.

    Args:
        http: Serve streamable HTTP on this loopback port (0 picks one), and not stdio.
        configure: Print what to paste into a client so that it starts this server, and exit.
        dotenv: A file of keys, for when a host starts this server in another folder.
    """
    if dotenv and not dotenv.is_file():
        raise UsageError(f"--dotenv {dotenv} is no file. Check the path.")
    if dotenv:
        load_dotenv_file(dotenv)
    planned = plan_serving(options)
    served = EpisodeServer(planned, Progress(), http, _announce)
    if http is None and (configure or sys.stdin.isatty()):
        (show if configure else say)(
            on_stdio(_own_command(options, planned, dotenv or Path(".env")))
        )
    if configure:
        if http is not None:
            raise UsageError("With --http the configuration is printed when the server starts.")
        return 0
    try:
        run_async(served.serve)
    finally:
        if served.episode and served.episode.status == "unscored":
            say(f"To score it: askfirst judge {shlex.quote(str(planned.folder.path))} --unjudged")
    if served.episode is None:
        say("No tool was called, so no episode was stored.")
        return 0
    say(f"Stored in {planned.folder.path}.")
    unjudged = options.judge == ("none",) and served.episode.status == "unscored"
    return 0 if served.episode.status == "scored" or unjudged else 1


def _announce(url: str, token: str) -> None:
    print(f"ASKFIRST_MCP_URL={url}\nASKFIRST_MCP_TOKEN={token}", flush=True)
    print(on_http(url, token), file=sys.stderr)


def _own_command(options: EpisodeOptions, planned: PlannedRun, dotenv: Path) -> list[str]:
    """All paths are absolute, since a host starts us in another folder and with another PATH."""
    (suite,) = planned.plan.suites.values()
    given = {name: getattr(options, name) for name in sorted(options.model_fields_set)}
    for name in given.keys() & {"judge", "user_model"}:
        given[name] = [relative_to(Path.cwd(), each) for each in given[name]]
    whole = {"suite": suite.source, "task": planned.tasks[0].id, "out": planned.folder.path}
    whole["dotenv"] = dotenv if dotenv.is_file() else None
    return [sys.executable, "-P", "-m", "askfirst", "serve", *as_flags(given | whole)]
