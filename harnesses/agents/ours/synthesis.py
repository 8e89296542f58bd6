"""The synthesis stage: turns votes and replies into decisions, then writes and reviews the spec."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from askfirst.core.models.model import Model
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.ours.first_draft import Draft, Spec, check_filled
from askfirst.harnesses.agents.ours.profile import Profile
from askfirst.harnesses.agents.ours.voting import Prediction
from askfirst.harnesses.agents.spec_steps import QuestionAndReply, prompt

Check = Callable[[Spec], None]
MAX_CHARACTERS = 6000
_FORM = {"sections": SECTIONS, "characters": MAX_CHARACTERS}
_PICKED = re.compile(r"(?:None|([A-D](?:, [A-D])*))\.(?:\s+|$)")


@dataclass(frozen=True)
class Decision:
    level: Literal["user-confirmed", "high-confidence", "inferred"]
    question: str
    chosen: tuple[str, ...]
    passed_over: tuple[str, ...] = ()
    """The options that the user did not pick. A correction may refer to them."""
    correction: str = ""
    """What the user said in their own words."""

    def __str__(self) -> str:
        chosen = " + ".join(self.chosen) or "No option was picked."
        return f"[{self.level}] {self.question} {chosen} {self.correction}".strip()


class Review(Record):
    faults: list[str]
    spec: Spec


def decide(
    priority: Item, predictions: Sequence[Prediction], talk: Mapping[str, QuestionAndReply]
) -> list[Decision]:
    """One decision per item: the user's reply if there is one, otherwise the prediction."""
    items = [priority, *(prediction.item for prediction in predictions)]
    confirmed = [_confirmed(item, talk[item.id].reply) for item in items if item.id in talk]
    return confirmed + [
        _predicted(prediction) for prediction in predictions if prediction.item.id not in talk
    ]


async def synthesise(
    brief: Brief,
    model: Model,
    profile: Profile,
    draft: Draft,
    decisions: Sequence[Decision],
    check: Check,
) -> Spec:
    known = {"profile": profile, "draft": draft, "decisions": decisions}
    request = prompt("ours/synthesis", brief, **known, **_FORM)
    return await model.parse(request, Spec, stand_in=draft.spec, check=check)


async def review(
    brief: Brief, model: Model, decisions: Sequence[Decision], spec: Spec, check: Check
) -> Review:
    request = prompt("ours/review", brief, decisions=decisions, spec=spec, **_FORM)
    stand_in = Review(faults=[], spec=spec)
    return await model.parse(request, Review, stand_in=stand_in, check=lambda r: check(r.spec))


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


def _predicted(prediction: Prediction) -> Decision:
    chosen = (prediction.item.lettered[prediction.choice],)
    return Decision(
        "high-confidence" if prediction.settled else "inferred", prediction.item.question, chosen
    )


def check_filled_and_short(spec: Spec) -> None:
    check_filled(spec)
    if (length := sum(len(text) for _, text in spec)) >= MAX_CHARACTERS:
        raise ValueError(
            f"The sections have {length} characters in all, and must have under {MAX_CHARACTERS}. "
            f"Cut at least {(length - MAX_CHARACTERS) // 5 + 50} words."
        )
