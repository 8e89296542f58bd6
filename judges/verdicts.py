"""Gets one verdict for each item of a list from a model, asking again for the faulty ones only."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Protocol, TypeVar

from askfirst.core.errors import UnreadableReply
from askfirst.core.models.model import TRIES, Model
from askfirst.core.prompts import render
from askfirst.core.types.call import Message, Prompt

TEMPLATE = "judges/prompts/faulty-verdicts.md"
Faults = dict[str, str]
"""What is wrong with each faulty verdict, by the id of its item."""


class HasId(Protocol):
    id: str


R = TypeVar("R")
V = TypeVar("V", bound=HasId)


async def ask_for_verdicts(
    model: Model,
    ids: Sequence[str],
    prompt_for: Callable[[Collection[str]], Prompt],
    *,
    stand_in: R,
    verdicts_in: Callable[[R], Sequence[V]],
    faults_of: Callable[[Sequence[V], bool], Faults],
    check: Callable[[R], None] = lambda _: None,
) -> tuple[R, list[V]]:
    """Returns the model's first reply, and a sound verdict for each id, in order.

    `prompt_for` makes the prompt about some of the ids. Replies have the type of `stand_in`.
    `faults_of` is given all verdicts so far, and whether the model has been asked again.
    `check` raises ValueError if the first reply is unusable as a whole.
    Raises UnreadableReply if a verdict stays faulty, since any score would then be a guess.
    """

    def check_first(reply: R) -> None:
        # With an unknown id the numbering may have slipped, so no verdict can be trusted.
        if unknown := sorted({verdict.id for verdict in verdicts_in(reply)} - set(ids)):
            raise ValueError(f"These ids are not in the list: {', '.join(unknown)}.")
        check(reply)

    shape = type(stand_in)
    first = reply = await model.parse(prompt_for(ids), shape, stand_in=stand_in, check=check_first)
    kept: dict[str, V] = {}
    for tries in range(1, TRIES + 1):
        wanted = [id for id in ids if id not in kept]
        given = [verdict for verdict in verdicts_in(reply) if verdict.id in wanted]
        new = {verdict.id: verdict for verdict in given}
        found = faults_of([*kept.values(), *new.values()], tries > 1) | miscounted(given, wanted)
        faults = {id: found[id] for id in wanted if id in found}
        kept |= {id: verdict for id, verdict in new.items() if id not in faults}
        if not faults:
            return first, [kept[id] for id in ids]
        if tries < TRIES:
            prompt = _with_faults(prompt_for(faults), faults, last=tries + 1 == TRIES)
            reply = await model.parse(prompt, shape, stand_in=stand_in)
    id, fault = next(iter(faults.items()))
    raise UnreadableReply(
        f"{model.name} gave no usable verdict on {len(faults)} of {len(ids)} items in {TRIES} "
        f"tries. {id}: {fault}"
    )


def miscounted(verdicts: Sequence[HasId], ids: Sequence[str]) -> Faults:
    """The ids that have no verdict, or several."""
    given = Counter(verdict.id for verdict in verdicts)
    return {id: f"It had {given[id]} verdicts, and needs one." for id in ids if given[id] != 1}


def _with_faults(prompt: Prompt, faults: Faults, *, last: bool) -> Prompt:
    note = render(TEMPLATE, faults=faults, last=last)
    *earlier, final = prompt.messages
    longer = Message(role=final.role, content=f"{final.content}\n\n{note.text}")
    return Prompt(messages=(*earlier, longer), templates=prompt.templates | note.templates)
