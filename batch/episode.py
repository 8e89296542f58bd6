"""One episode, from start to end. Read this file first: `run`, `serve` and `interview` use it.

A referee holds the budgets and the persona, and an MCP server offers its three tools. The agent
gets only the brief, a URL and a token. What it does with the tools is stored, and then judged.
On a build task it also gets a copy of a repository, and what it changes there is judged.
"""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.recorder import EpisodeRecorder
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.execution.scoring import Rejudge, judge_episode
from askfirst.batch.planning.agents import ask_tool
from askfirst.batch.planning.judges import Judges
from askfirst.core.errors import AskfirstError
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.episode import Episode, Job
from askfirst.harnesses.agent import EpisodeHandle
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.personas.persona import Persona

Player = Callable[[Job, Runtime, EpisodeListener], Awaitable[Episode]]
"""A function that plays an episode: `play` below, or the version that Ray or `serve` uses."""


async def play(
    job: Job, runtime: Runtime, listener: EpisodeListener, user: Persona | None = None
) -> Episode:
    """Starts the arm's agent on this machine, and returns the episode once it has stopped.

    `user` answers in place of a new persona. In an interview, it is the person at the terminal.
    """
    job = runtime.with_priors_file(job)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        try:
            workspace = await enter(runtime.workspace(job.task))
        except AskfirstError as error:
            return EpisodeRecorder(job, runtime, listener).failed(str(error))
        agent = await enter(runtime.agent(job, workspace))
        recorder = EpisodeRecorder(job, runtime, listener, workspace=workspace, user=user)
        server = await enter(mcp_server(recorder.referee, ask_tool=ask_tool(job.arm)))
        token = await enter(runtime.endpoint.offer(server))
        handle = EpisodeHandle(brief=job.brief, url=runtime.endpoint.url, token=token)
        grace = runtime.execution.grace
        return await recorder.record(lambda: agent.run(handle, recorder.trace), grace)


async def run_episode(
    job: Job,
    judges: Judges,
    runtime: Runtime,
    listener: EpisodeListener,
    *,
    player: Player = play,
    stored: Episode | None = None,
    rejudge: Rejudge = "nothing",
) -> Episode:
    """Play, save, judge, save. A `stored` episode is played again only if it failed."""
    episode = stored
    if episode is None or episode.status == "failed":
        failed_attempts = episode.all_attempts if episode else ()
        job = job.model_copy(update={"attempts": failed_attempts})
        episode = await player(job, runtime, listener)
        listener.save(episode)
    if judges and episode.ending in COUNTED:
        episode = await judge_episode(episode, job.task, judges, runtime, listener, rejudge)
        listener.save(episode)
    return episode
