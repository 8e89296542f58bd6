"""What every persona offers, and how long its replies may be."""

import re
from collections.abc import Sequence
from typing import Protocol

from askfirst.core.events import Asked, Question, Reply
from askfirst.core.tasks import Style

REPLY_WORDS: dict[Style, int] = {"passive": 35, "normal": 60, "active": 100}


class Persona(Protocol):
    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply: ...


def shortened(text: str, words: int) -> str:
    """The text within a limit: its whole sentences if that keeps enough, else its first words."""
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    if len(ends) <= words:
        return text
    kept = text[: ends[words - 1]]
    sentences = re.match(r".*[.!?](?=\s|$)", kept, re.DOTALL)
    return sentences[0] if sentences and len(sentences[0]) > len(kept) / 2 else f"{kept}..."
