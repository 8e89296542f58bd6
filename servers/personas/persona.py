"""What every persona is, whether it is built in or a plug-in, and the limit on its replies."""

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
    """How well its replies record the facts that they reveal, which a diagnosis goes by."""
    can_play: Callable[[Task], bool] = lambda _: True


def shortened(text: str, words: int) -> str:
    """The text within a limit: its whole sentences if that keeps enough, else its first words."""
    kept = first_words(text, words)
    if kept == text:
        return text
    sentences = re.match(rf".*(?:[.!?](?=\s|$)|[{OTHER_STOPS}])", kept, re.DOTALL)
    return sentences[0] if sentences and len(sentences[0]) > len(kept) / 2 else f"{kept}..."
