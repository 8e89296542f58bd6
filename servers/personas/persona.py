"""The interface of every persona, built-in or plug-in, and the word limit on its replies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from askfirst.core.models.model import Model
from askfirst.core.text import OTHER_STOPS, first_words
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.score import Version
from askfirst.core.types.task import Style, Task

REPLY_WORDS: dict[Style, int] = {"passive": 35, "normal": 60, "active": 100}

NO_VIEW = "I have no view on that."


class AskedBack(Exception):
    """A real person asked a question in place of a reply. The agent gets the message for free."""


class Persona(Protocol):
    """Answers the questions of one episode."""

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply: ...


@dataclass(frozen=True)
class PersonaFactory:
    """One way to play the user. It makes a Persona for each episode."""

    name: str
    version: Version
    """Raise it with any change to the code that can change a reply."""
    create: Callable[[Task, Style, Model | None], Persona]
    """The model is None only if the persona needs none and none was named."""
    needs_model: bool = False
    prompts: tuple[str, ...] = ()
    """The ids of the prompts that it uses."""
    has_styles: bool = False
    """Whether --style changes its replies."""
    reveals: Literal["exactly", "by its own account", "unknown"] = "unknown"
    """How reliably its replies record the facts that they reveal. A diagnosis depends on this."""
    can_play: Callable[[Task], bool] = lambda _: True


def shortened(text: str, words: int) -> str:
    """Cuts a text to a word limit, at the end of a sentence if that leaves more than half of it."""
    kept = first_words(text, words)
    if kept == text:
        return text
    sentences = re.match(rf".*(?:[.!?](?=\s|$)|[{OTHER_STOPS}])", kept, re.DOTALL)
    return sentences[0] if sentences and len(sentences[0]) > len(kept) / 2 else f"{kept}..."
