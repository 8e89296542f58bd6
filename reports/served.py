"""Warns about the agents of `askfirst serve`, which askfirst neither starts nor prompts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import SERVED
from askfirst.core.types.summary import Summary
from askfirst.reports.aggregate import distinct_folders
from askfirst.reports.records import ArmResult, ReportWarning


def served_warnings(
    folders: Sequence[RunFolder], arms: Sequence[ArmResult]
) -> Iterator[ReportWarning]:
    # An arm that had several sets of judges has several results, and is warned about once.
    served = {(arm.arm_id, arm.runs): arm for arm in reversed(arms) if arm.agent == SERVED}
    for arm in reversed(served.values()):
        own = [folder for folder in distinct_folders(folders) if str(folder.path) in arm.runs]
        played = [it for folder in own for it in folder.summaries() if it.arm == arm.arm_id]
        still_open = sum(
            it.episode.arm.id == arm.arm_id for folder in own for it in folder.open_episodes.all()
        )
        for text in _warnings(arm.name, played, still_open):
            yield ReportWarning(suite=arm.suite, text=text)


def _warnings(name: str, played: Sequence[Summary], still_open: int) -> Iterator[str]:
    by_client = Counter(it.client for it in played if "next_task" in it.briefed_by)
    if (most := max(by_client.values(), default=0)) > 1:
        yield (
            f"One client of {name} played several tasks or repeats ({most} episodes), and may "
            "remember the earlier ones. That is harmless if it begins a new conversation for each."
        )
    # Episodes without a client were stored before it was recorded how a brief was fetched.
    unbriefed = sum(it.ending == "submitted" and not it.briefed_by for it in played if it.client)
    if unbriefed:
        yield (
            f"{name} submitted without having fetched its brief, in {unbriefed} of {len(played)} "
            "episodes. It may never have seen the task, since some frameworks drop a server's "
            "instructions. Have it call next_task first."
        )
    if still_open:
        yield (
            f"{name} has episodes that are not counted yet: {still_open} open. Once one is past "
            "its time limit, `askfirst judge DIR --unjudged` scores its draft."
        )
