"""What a transcript shows of a checklist: each item in words, grouped by how it went."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.core.types.score import Bin, Finding
from askfirst.core.types.task import Item

NO_ANSWER = "no answer"
_GROUPS: dict[str, tuple[str, str]] = {
    "contradicted": ("wrong, contradicted", "The agent was told the answer, and gave another."),
    "learnt_not_written": ("wrong, left blank", "The agent was told the answer, and gave none."),
    "asked_not_told": ("wrong, asked but not told", "The agent asked, and got no answer to it."),
    "never_asked": ("wrong, never asked", "No question named it, and no reply revealed it."),
    "wrong": ("wrong", "The agent did not give the user's answer."),
    "learnt_and_written": ("right, learnt", "The agent was told the answer in a reply."),
    "guessed": ("right, guessed", "The agent was not told the answer."),
    "given": ("right, given", "The answer was in the request."),
    "right": ("right", "The agent gave the user's answer."),
    "no_preference": ("no preference", "The user does not mind, so these are not scored."),
}
"""The title and meaning of each bin, in the order shown. Without bins: `wrong` and `right`."""


class ShownItem(NamedTuple):
    id: str
    question: str
    wanted: str | None = None
    """The user's option. None if they have no preference."""
    predicted: str | None = None
    """The agent's option, if it is wrong."""


class ItemGroup(NamedTuple):
    title: str
    meaning: str
    items: list[ShownItem]


class ShownChecklist(NamedTuple):
    counts: str
    groups: list[ItemGroup]


def stored_checklist(folder: RunFolder, episode: Episode) -> Sequence[Item]:
    """Empty if the stored task is lost. Items are then shown by their titles and letters."""
    with suppress(UsageError):
        return folder.tasks.checklist(episode.arm, episode.task)
    return ()


def shown_checklist(
    checklist: Sequence[Item], findings: Sequence[Finding], bins: Mapping[str, Bin]
) -> ShownChecklist:
    """Items are grouped by bin, since every wrong answer's finding says "contradicted"."""
    unscored = {item.id: item for item in checklist}
    grouped: dict[str, list[ShownItem]] = {name: [] for name in _GROUPS}
    for finding in findings:
        name = bins.get(finding.id) or ("right" if finding.status == "matched" else "wrong")
        grouped[name].append(_shown_item(finding, unscored.pop(finding.id, None)))
    grouped["no_preference"] = [ShownItem(item.id, item.question) for item in unscored.values()]
    right = sum(finding.status == "matched" for finding in findings)
    counts = f"{right} of {len(findings)} predicted right, {len(findings) - right} wrong."
    if unscored:
        counts += f" The user has no preference on {len(unscored)} more."
    groups = [ItemGroup(*_GROUPS[name], items) for name, items in grouped.items() if items]
    return ShownChecklist(counts, groups)


def _shown_item(finding: Finding, item: Item | None) -> ShownItem:
    """A finding's text ends in the user's letter, and its quote is the agent's wrong one."""
    title, _, wanted = finding.text.rpartition(": ")
    options = item.lettered if item else {}

    def in_words(letter: str) -> str:
        return f"{letter}. {options[letter]}" if letter in options else letter

    predicted = None if finding.status == "matched" else in_words(finding.quote or NO_ANSWER)
    return ShownItem(finding.id, item.question if item else title, in_words(wanted), predicted)
