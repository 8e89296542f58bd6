"""`askfirst check`: prints the rule violations that a run's stored episodes show."""

from pathlib import Path

from askfirst.cli.output.terminal import show
from askfirst.core.storage.run_folder import RunFolder
from askfirst.lab.integrity import examine


def command(folder: Path, /) -> int:
    """Check stored episodes for exceeded budgets, forbidden tools and signs of a leaked key.

    Args:
        folder: A run folder.
    """
    run = RunFolder(folder)
    run.plan()
    checked = faulty = unsupervised = unsandboxed = 0
    for episode in run.episodes():
        findings = examine(episode, run.tasks.get(episode.arm, episode.task))
        if findings:
            show(str(run.episode_file(*episode.slot)), "bold")
        for finding in findings:
            kind, colour = ("FAULT", "red") if finding.fault else ("note", "yellow")
            show(f"  {kind}: {finding.text}", colour)
        checked += 1
        faulty += any(finding.fault for finding in findings)
        unsupervised += episode.unsupervised and not episode.work
        unsandboxed += episode.unsupervised and bool(episode.work)
    show(f"Episodes checked: {checked}. With a fault: {faulty}. Damaged files: {len(run.damaged)}.")
    if unsupervised:
        show(f"{unsupervised} were unsupervised: what else their agents did is not on record.")
    if unsandboxed:
        show(f"{unsandboxed} were unsandboxed: their agents could have read the hidden checks.")
    return int(bool(faulty or run.damaged))
