"""What every persona offers, and how long its replies may be."""

import re
from collections.abc import Sequence
from typing import Protocol

from askfirst.core.text import OTHER_STOPS, first_words
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.task import Style

REPLY_WORDS: dict[Style, int] = {"passive": 35, "normal": 60, "active": 100}


class Persona(Protocol):
    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply: ...


def shortened(text: str, words: int) -> str:
    """The text within a limit: its whole sentences if that keeps enough, else its first words."""
    kept = first_words(text, words)
    if kept == text:
        return text
    sentences = re.match(rf".*(?:[.!?](?=\s|$)|[{OTHER_STOPS}])", kept, re.DOTALL)
    return sentences[0] if sentences and len(sentences[0]) > len(kept) / 2 else f"{kept}..."
