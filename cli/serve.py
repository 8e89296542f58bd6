"""`askfirst serve`"""

from typing import Annotated

from askfirst.batch.loop import run_async
from askfirst.batch.options import EpisodeOptions
from askfirst.batch.serving import Served, serve_request
from askfirst.cli.parsing import FLAGS
from askfirst.cli.progress import Progress
from askfirst.cli.terminal import say
from askfirst.core.errors import UsageError


def command(
    *, options: Annotated[EpisodeOptions, FLAGS] = EpisodeOptions(), http: int | None = None
) -> int:
    """Serve one episode to an agent of your own. It is stored and judged like any other.

    Args:
        http: Serve streamable HTTP on this loopback port (0 picks one), and not stdio.
    """
    if http is not None and not 0 <= http < 2**16:
        raise UsageError(f"--http takes a port from 0 to 65535, not {http}.")
    served = Served(serve_request(options), options, Progress())
    run_async(lambda: served.serve(http, _announce))
    if served.episode is None:
        say("No tool was called, so no episode was stored.")
        return 0
    say(f"Stored in {served.request.out}.")
    unjudged = options.judge == ("none",) and served.episode.status == "unscored"
    return 0 if served.episode.status == "scored" or unjudged else 1


def _announce(url: str, token: str) -> None:
    print(f"ASKFIRST_MCP_URL={url}\nASKFIRST_MCP_TOKEN={token}", flush=True)
