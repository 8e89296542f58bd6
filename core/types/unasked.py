"""How an episode did on each checklist item that no reply revealed."""

import json
from collections.abc import Sequence
from operator import attrgetter

from askfirst.core.types.event import Asked, Event, as_received, only
from askfirst.core.types.record import Record, digest
from askfirst.core.types.score import Finding


class UnaskedItems(Record):
    """Each string has a 0 or a 1 for every scored item, in the order of the items' ids."""

    checklist: str
    """A hash of the item ids. Episodes are comparable only if it is equal."""
    unasked: str
    right: str


def revealed_items(events: Sequence[Event]) -> set[str]:
    """The ids of the items that the agent was told."""
    questions = only(Asked, as_received(events))
    return {item for asked in questions for item in asked.reply.revealed or ()}


def unasked_items(findings: Sequence[Finding], events: Sequence[Event]) -> UnaskedItems:
    items, revealed = sorted(findings, key=attrgetter("id")), revealed_items(events)
    return UnaskedItems(
        checklist=digest(json.dumps([item.id for item in items])),
        unasked="".join(["0" if item.id in revealed else "1" for item in items]),
        right="".join(["1" if item.status == "matched" else "0" for item in items]),
    )
