"""`askfirst check`"""

from pathlib import Path

from askfirst.cli.output.terminal import show
from askfirst.core.storage.run_folder import RunFolder
from askfirst.lab.integrity import examine


def command(folder: Path, /) -> int:
    """Work out budgets, tool use and signs of the key again from what is stored.

    Args:
        folder: A run folder.
    """
    run = RunFolder(folder)
    run.plan()
    checked = faulty = unsupervised = 0
    for episode in run.episodes():
        evidence = examine(episode, run.tasks.get(episode.arm, episode.task))
        if evidence:
            show(str(run.episode_file(*episode.slot)), "bold")
        for piece in evidence:
            kind, colour = ("FAULT", "red") if piece.fault else ("note", "yellow")
            show(f"  {kind}: {piece.text}", colour)
        checked += 1
        faulty += any(piece.fault for piece in evidence)
        unsupervised += episode.unsupervised
    show(f"Episodes checked: {checked}. With a fault: {faulty}. Damaged files: {len(run.damaged)}.")
    if unsupervised:
        show(f"{unsupervised} were unsupervised: what else their agents did is not on record.")
    return int(bool(faulty or run.damaged))
