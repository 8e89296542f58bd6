"""The voting stage: three simulated users vote on each item, to find those worth asking about."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from askfirst.core.models.model import Model
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.ours.profile import NO_PROFILE, Profile, with_dropout
from askfirst.harnesses.agents.spec_steps import QuestionAndReply, prompt

ITEMS_PER_CALL = 80
"""The limit per model call, so that the votes and their reasons fit in one reply."""


class Vote(Record):
    id: str
    basis: str
    choice: str
    confident: bool


class Ballot(Record):
    votes: list[Vote]


@dataclass(frozen=True)
class Prediction:
    """The three votes on one item. It is settled if they agree and all are confident."""

    item: Item
    votes: tuple[Vote, ...]
    """The vote made with the full profile comes first, and breaks a tie."""

    @property
    def choice(self) -> str:
        return Counter(vote.choice for vote in self.votes).most_common(1)[0][0]

    @property
    def doubt(self) -> tuple[int, int]:
        """A sort key: the number of competing choices, then the number of unsure voters."""
        rivals = len({vote.choice for vote in self.votes}) - 1
        return rivals, sum(not vote.confident for vote in self.votes)

    @property
    def settled(self) -> bool:
        return not any(self.doubt)

    def __str__(self) -> str:
        votes = " ".join(vote.choice + ("" if vote.confident else "?") for vote in self.votes)
        return f"{self.item.id}: {votes} ({'settled' if self.settled else 'unsettled'})"


async def poll(
    brief: Brief,
    model: Model,
    profile: Profile,
    items: Sequence[Item],
    talk: Sequence[QuestionAndReply] = (),
) -> list[Prediction]:
    async def voter(stance: str, known: Profile) -> list[Vote]:
        votes: list[Vote] = []
        for start in range(0, len(items), ITEMS_PER_CALL):
            page = items[start : start + ITEMS_PER_CALL]
            votes += await _vote(brief, model, page, stance=stance, profile=known, talk=talk)
        return votes

    # When one voter fails the others still finish, so that what they cost is recorded.
    outcomes = await asyncio.gather(
        voter("predictor", profile),
        voter("actor", with_dropout(profile, brief)),
        voter("stranger", NO_PROFILE),
        return_exceptions=True,
    )
    ballots = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        ballots.append(outcome)
    return [
        Prediction(item, tuple(ballot[n] for ballot in ballots)) for n, item in enumerate(items)
    ]


def unsettled(predictions: Iterable[Prediction]) -> list[Prediction]:
    """The unsettled predictions, most doubtful first. Ties stay in their original order."""
    return sorted((p for p in predictions if not p.settled), key=lambda p: p.doubt, reverse=True)


async def _vote(brief: Brief, model: Model, items: Sequence[Item], **view: object) -> list[Vote]:
    stand_in = Ballot(
        votes=[Vote(id=i.id, basis="Rehearsal.", choice="A", confident=False) for i in items]
    )
    request = prompt("ours/vote", brief, items=items, **view)
    ballot = await model.parse(request, Ballot, stand_in=stand_in, check=lambda b: _check(items, b))
    by_id = {vote.id: vote for vote in ballot.votes}
    return [by_id[item.id] for item in items]


def _check(items: Sequence[Item], ballot: Ballot) -> None:
    faulty = [
        item.id
        for item in items
        if [vote.choice in item.lettered for vote in ballot.votes if vote.id == item.id] != [True]
    ]
    if faulty:
        raise ValueError(
            f"Each of these needs exactly one vote, whose `choice` is the capital letter of one of "
            f"its options: {', '.join(faulty)}. Send all the votes again."
        )
