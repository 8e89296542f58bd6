"""Moves an open episode to the run's episodes, when it has ended or its time has run out."""

import time

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.ending import decide
from askfirst.core.types.episode import Episode
from askfirst.core.types.open_episode import OpenEpisode
from askfirst.core.types.plan import Slot
from askfirst.servers.referee import TOO_SLOW


def close(folder: RunFolder, episode: Episode) -> None:
    """Stores an episode that has ended. The caller holds the claim on its slot."""
    folder.save(episode)
    folder.open_episodes.remove(episode.slot)


def still_open(folder: RunFolder, slot: Slot) -> OpenEpisode | None:
    """The slot's open episode. One that is out of time is closed. The caller holds the claim."""
    if not (opened := folder.open_episodes.get(slot)):
        return None
    stored = folder.episode(*slot) if folder.episode_file(*slot).exists() else None
    if stored and (stored.status != "failed" or stored.started == opened.episode.started):
        # The process was killed between the two steps of `close`.
        folder.open_episodes.remove(slot)
    elif opened.deadline <= time.time():
        close(folder, _out_of_time(opened))
    else:
        return opened
    return None


def close_overdue(folder: RunFolder) -> list[OpenEpisode]:
    """Closes every client's episodes that are out of time, and returns those that stay open."""
    left = []
    for opened in folder.open_episodes.all():
        slot = opened.episode.slot
        if opened.deadline > time.time() and not folder.episode_file(*slot).exists():
            left.append(opened)
            continue
        # If it is claimed, a tool call is under way, which stops its clock.
        with folder.claim(*slot) as claimed:
            if not claimed or still_open(folder, slot):
                left.append(opened)
    return left


def _out_of_time(opened: OpenEpisode) -> Episode:
    episode = opened.episode
    ending, cause = decide(
        episode.events,
        violation=None,
        infra_error=TOO_SLOW if opened.overdue else None,
        agent_error=f"The agent ran out of time ({episode.arm.time_limit:g} s).",
    )
    seconds = round(opened.deadline - episode.started.timestamp(), 3)
    return episode.model_copy(update={"ending": ending, "cause": cause, "seconds": seconds})
