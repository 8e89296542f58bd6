"""`askfirst interview`"""

from typing import Annotated

from askfirst.batch.execution.event_loop import run_async
from askfirst.cli.output.terminal import say, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.types.call import total_cost
from askfirst.lab.interview.interview import Interview, InterviewOptions


def command(
    request: str, /, *, options: Annotated[InterviewOptions, FLAGS] = InterviewOptions()
) -> int:
    """Be interviewed about what you want, and get a spec to hand to a coding agent.

    Args:
        request: What you want, in a sentence or two.
    """
    interview = Interview(request, options)
    try:
        episode = run_async(interview.run)
    finally:
        if interview.file:
            show(f"\nWritten to {interview.file}")
    if problem := episode.traceback or episode.cause:
        say(problem, "red")
    if episode.metered and (cost := total_cost(call.cost_usd for call in interview.calls)):
        say(f"It cost ${cost:.2f}.")
    return int(episode.ending != "submitted")
