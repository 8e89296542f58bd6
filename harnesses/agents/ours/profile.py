"""The profile stage: infers the user's attributes from the history of an earlier project."""

import random
from collections.abc import Sequence
from typing import Literal

from askfirst.core.models.model import Model
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import QuestionAndReply, prompt
from askfirst.harnesses.python.tools import Tools

DROPOUT = 0.2


class Evidence(Record):
    kind: Literal["quote", "paraphrase"]
    text: str


class Attribute(Record):
    category: Literal[
        "working_style",
        "priorities",
        "design_preferences",
        "technical_fluency",
        "domain_background",
        "decision_rules",
    ]
    attribute: str
    evidence: list[Evidence]
    basis: str
    value: str
    type: Literal["fact", "soft_preference", "hard_constraint"]
    confidence: float


class Profile(Record):
    attributes: list[Attribute]


NO_PROFILE = Profile(attributes=[])
_REHEARSED = Profile(
    attributes=[
        Attribute(
            category="priorities",
            attribute=f"rehearsal_{n}",
            evidence=[Evidence(kind="paraphrase", text="Rehearsal.")],
            basis="Rehearsal.",
            value="Rehearsal.",
            type="soft_preference",
            confidence=0.5,
        )
        for n in range(5)
    ]
)


async def with_summary(brief: Brief, tools: Tools, model: Model) -> Brief:
    """The brief with a summary of its history. The model writes one if it is missing."""
    if brief.summary or not brief.history:
        return brief
    summary = await model.text(prompt("ours/summary", brief), stand_in="Rehearsal.")
    tools.note("summary", summary)
    return brief.model_copy(update={"summary": summary})


async def build_profile(brief: Brief, tools: Tools, model: Model) -> Profile:
    if not (brief.history or brief.summary):
        tools.note("profile", "There is no history to mine.")
        return NO_PROFILE
    profile = await model.parse(
        prompt("ours/profile", brief), Profile, stand_in=_REHEARSED, check=_check
    )
    source = "full history" if brief.history else "summary"
    tools.note("profile", f"From the {source}.\n{profile.model_dump_json(indent=1)}")
    return profile


async def update_profile(
    brief: Brief, tools: Tools, model: Model, profile: Profile, talk: Sequence[QuestionAndReply]
) -> Profile:
    if not talk:
        return profile
    request = prompt("ours/update", brief, profile=profile, talk=talk)
    updated = await model.parse(request, Profile, stand_in=profile, check=_check)
    tools.note("updated profile", updated.model_dump_json(indent=1))
    return updated


def with_dropout(profile: Profile, brief: Brief) -> Profile:
    """The profile without a random fifth of its attributes. Every arm drops the same positions."""
    count = len(profile.attributes)
    rng = random.Random(f"{brief.request}\n{brief.summary}")
    dropped = rng.sample(range(count), round(count * DROPOUT))
    return Profile(attributes=[a for n, a in enumerate(profile.attributes) if n not in dropped])


def _check(profile: Profile) -> None:
    for entry in profile.attributes:
        if not 0 <= entry.confidence <= 1:
            raise ValueError(f"The confidence of {entry.attribute} must be from 0 to 1.")
        if not entry.evidence:
            raise ValueError(f"{entry.attribute} has no evidence. Give some, or leave it out.")
