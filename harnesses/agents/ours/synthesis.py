"""From votes and replies to decisions, from decisions to a spec, and one review of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from askfirst.core.models.model import Model
from askfirst.core.sections import SECTIONS
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.ours.first_draft import Draft, Spec, check_filled
from askfirst.harnesses.agents.ours.profile import Profile
from askfirst.harnesses.agents.ours.voting import Tally
from askfirst.harnesses.agents.spec_steps import Exchange, prompt

CHARACTERS = 6000
_FORM = {"sections": SECTIONS, "characters": CHARACTERS}
_PICKED = re.compile(r"(?:None|([A-D](?:, [A-D])*))\.(?:\s+|$)")


@dataclass(frozen=True)
class Decision:
    level: Literal["user-confirmed", "high-confidence", "inferred"]
    question: str
    chosen: tuple[str, ...]
    passed_over: tuple[str, ...] = ()
    """What the user was offered and did not pick, to which a correction may refer."""
    correction: str = ""
    """What the user said in their own words."""

    def __str__(self) -> str:
        chosen = " + ".join(self.chosen) or "No option was picked."
        return f"[{self.level}] {self.question} {chosen} {self.correction}".strip()


class Review(Record):
    faults: list[str]
    spec: Spec


def decide(
    priority: Item, tallies: Sequence[Tally], talk: Mapping[str, Exchange]
) -> list[Decision]:
    """A reply takes the place of the prediction, even one that picks no option."""
    items = [priority, *(tally.item for tally in tallies)]
    confirmed = [_confirmed(item, talk[item.id].reply) for item in items if item.id in talk]
    return confirmed + [_predicted(tally) for tally in tallies if tally.item.id not in talk]


async def synthesise(
    brief: Brief, model: Model, profile: Profile, draft: Draft, decisions: Sequence[Decision]
) -> Spec:
    known = {"profile": profile, "draft": draft, "decisions": decisions}
    asked = prompt("ours/synthesis", brief, **known, **_FORM)
    return await model.parse(asked, Spec, stand_in=draft.spec, check=_check)


async def review(brief: Brief, model: Model, decisions: Sequence[Decision], spec: Spec) -> Review:
    asked = prompt("ours/review", brief, decisions=decisions, spec=spec, **_FORM)
    stand_in = Review(faults=[], spec=spec)
    return await model.parse(asked, Review, stand_in=stand_in, check=lambda r: _check(r.spec))


def _confirmed(item: Item, reply: str) -> Decision:
    picked = _PICKED.match(reply)
    letters = (picked and picked[1]) or ""
    labelled = {letter: f"({letter}) {option}" for letter, option in item.lettered.items()}
    return Decision(
        "user-confirmed",
        item.question,
        chosen=tuple(text for letter, text in labelled.items() if letter in letters),
        passed_over=tuple(text for letter, text in labelled.items() if letter not in letters),
        correction=reply[picked.end() :] if picked else reply,
    )


def _predicted(tally: Tally) -> Decision:
    chosen = (tally.item.lettered[tally.choice],)
    return Decision("high-confidence" if tally.settled else "inferred", tally.item.question, chosen)


def _check(spec: Spec) -> None:
    check_filled(spec)
    if (length := sum(len(text) for _, text in spec)) >= CHARACTERS:
        raise ValueError(
            f"The sections have {length} characters in all, and must have under {CHARACTERS}. "
            f"Cut at least {(length - CHARACTERS) // 5 + 50} words."
        )
