"""`askfirst show`: prints stored episodes."""

import shlex
from pathlib import Path

from askfirst.batch.planning.agents import SPEC
from askfirst.batch.rerun_command import command_for
from askfirst.cli.output import transcript
from askfirst.cli.output.terminal import show
from askfirst.cli.output.verdicts import print_verdicts
from askfirst.core.errors import UsageError, unknown
from askfirst.core.kinds import KINDS
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.text import natural_order
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Plan
from askfirst.data.selection import matching
from askfirst.reports.render.messages import is_last_message


def command(
    folder: Path, task: str | None = None, /, *, agent: str | None = None, raw: bool = False
) -> int:
    """Print an episode's conversation, its spec or diff, and its verdicts or checks.

    Args:
        folder: A run folder.
        task: A task's id, or a glob. Without it, the first episode is shown and the rest listed.
        agent: Only this agent's episodes.
        raw: Also show every model call, note, earlier attempt and earlier judging, and cut
            no diff or output.
    """
    run = RunFolder(folder)
    plan = run.plan()
    agents = {id: planned.arm.agent for id, planned in plan.arms.items()}
    if agent and agent not in agents.values():
        raise unknown("agent", agent, dict.fromkeys(agents.values()))
    stored = [s for s in run.summaries() if s.arm in agents and agent in (None, agents[s.arm])]
    turns = {id: planned.arm.turns for id, planned in plan.arms.items()}
    stored.sort(key=lambda s: (natural_order(s.task), agents[s.arm], turns[s.arm], s.slot))
    if not stored:
        raise UsageError(f"{folder} has no such episode yet. Resume it with askfirst run --out.")
    tasks = list(dict.fromkeys(summary.task for summary in stored))
    wanted = matching("task", task, tasks) if task else tasks[:1]
    chosen = [summary for summary in stored if summary.task in wanted]
    for summary in chosen if task else chosen[:1]:
        if episode := run.episode(summary.arm, summary.task, summary.repeat):
            _print_episode(episode, run, plan, raw)
    if not task and len(stored) > 1:
        show(f"\nThat was 1 of {len(stored)} episodes. To see those of one task:", "bold")
        for name in tasks[:20]:
            show(f"  {shlex.join(['askfirst', 'show', str(folder), name])}")
    return 0


def _print_episode(episode: Episode, run: RunFolder, plan: Plan, raw: bool) -> None:
    arm = episode.arm
    settings = (
        f"{arm.turns} questions, {arm.style} user ({arm.user_model}), repeat {episode.repeat}"
    )
    kind = plan.suites[arm.suite].kind
    builds = KINDS[kind].builds
    mode = "(conversation)" if arm.conversation and not builds else None
    ceiling = "(full information)" if arm.full_information else None
    who = " ".join(filter(None, [arm.label, arm.agent, arm.model, mode, ceiling]))
    show(f"\n===== {episode.task}: {who}, {settings}\n", "bold")
    for attempt in episode.attempts:
        show(f"An earlier attempt failed: {attempt.cause}\n", "yellow")
        if raw:
            transcript.print_attempt(attempt, arm.conversation, show, raw=True)
    show(f"User:  {episode.request}\n")
    transcript.print_attempt(episode, arm.conversation, show, raw=raw)
    if episode.ending == "stopped" and builds:
        show("It did not finish. What it had changed by then is what counts.\n", "yellow")
    elif episode.ending == "stopped" and is_last_message(episode.spec, episode.events):
        show("With no final submission, its last message is what counts.\n", "yellow")
    elif episode.ending == "stopped":
        show(f"With no final submission, this is what counts:\n{episode.spec}\n", "yellow")
    for call in episode.all_calls if raw else ():
        transcript.print_call(call, show)
    print_verdicts(episode, run, kind, show, raw=raw)
    transcript.print_outcome(episode, show)
    if arm.agent != SPEC:
        show(f"To run it afresh: {command_for(episode, plan)}")
