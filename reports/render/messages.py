"""Ties a counted question to the message that asked it, so that a transcript need not repeat it."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from askfirst.core.questions import find_questions
from askfirst.core.text import bare_words
from askfirst.core.types.event import Asked, Event, Question, Said, Told, only
from askfirst.core.types.unheard import Unheard

WORDS_AT_EACH_END = 4
MAX_SHORT_MESSAGE = 1_000
"""In characters. A question in a longer message is always quoted, to show where it stands."""
MAX_OUTPUT_SHOWN = 20_000


def counted_as(question: Question, earlier: Sequence[Event]) -> str | None:
    """A line that names the question by its number, and quotes no more than is needed.

    None if the agent's latest messages lack any of its words, so that it must be shown whole.
    """
    messages = _latest_messages(earlier)
    said = f" {bare_words(' '.join(messages))} "
    parts = map(bare_words, (question.text, *question.options))
    if not messages or not all(part and f" {part} " in said for part in parts):
        return None
    counted = f"Counted as question {question_number(earlier)}"
    if _is_the_only_question(question, "\n\n".join(messages)):
        return f"{counted}."
    return f'{counted}: "{_shortened(question.text)}"'


def question_number(earlier: Sequence[Event]) -> int:
    return len(only(Asked, earlier)) + 1


def is_last_message(spec: str, events: Sequence[Event]) -> bool:
    """False if the spec was rewritten when it was accepted, or its message was not stored."""
    return any(said.text.strip() == spec.strip() for said in only(Said, events)[-1:])


def shown_text(written: Unheard) -> str:
    """A message is shown whole. Of a command's long output, only the end is."""
    left_out = len(written.text) - MAX_OUTPUT_SHOWN
    if not written.is_output or left_out <= 0:
        return written.text
    note = f"[{left_out:,} characters left out, which askfirst show --raw prints]"
    return f"{note}\n{written.text[left_out:]}"


def _latest_messages(events: Sequence[Event]) -> list[str]:
    """The agent's last message, and those before it since the user last spoke."""
    backwards = dropwhile(lambda event: not isinstance(event, Said), reversed(events))
    turn = takewhile(lambda event: not isinstance(event, Asked | Told), backwards)
    return [said.text for said in only(Said, turn)][::-1]


def _is_the_only_question(question: Question, text: str) -> bool:
    found = find_questions(text) if len(text) <= MAX_SHORT_MESSAGE else []
    return len(found) == 1 and bare_words(found[0].text) in bare_words(question.text)


def _shortened(text: str) -> str:
    words = text.split()
    if len(words) > 2 * WORDS_AT_EACH_END + 2:
        words[WORDS_AT_EACH_END:-WORDS_AT_EACH_END] = ["..."]
    return " ".join(words)
