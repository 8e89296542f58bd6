"""What a program with a single turn wrote beside its tool calls, which the user never saw."""

from typing import NamedTuple

from askfirst.core.questions import find_questions
from askfirst.core.text import bare_words
from askfirst.core.types.ending import NEVER_CONNECTED, NO_SUBMISSION
from askfirst.core.types.episode import Attempt
from askfirst.core.types.event import Asked, only

MAX_READ_CHARACTERS = 5_000
LAST_LINES_OF_OUTPUT = 12
"""A command's output may be a long log, so only this many lines count as its final message."""


class Unheard(NamedTuple):
    text: str
    is_output: bool = False
    """Whether it is all that an agent file's command printed, and not one message of a CLI."""


def unheard_advice(*, builds: bool) -> str:
    """How to get such questions answered. On build tasks, --conversation is already on."""
    for_a_cli = "" if builds else "run a built-in CLI with --conversation, "
    return (
        f'To have such a question answered, {for_a_cli}put protocol = "acp" in the file of an '
        "agent that speaks ACP, or have the agent call the tool ask_user."
    )


def unheard(attempt: Attempt, conversation: bool) -> list[Unheard]:
    """What the program wrote that the user never saw.

    In a conversation that is only its plan, since the last process's messages are events.
    """
    count = len(attempt.processes) - 1 if conversation else len(attempt.processes)
    return [each for index in range(count) for each in _written(attempt, index)]


def ended_on_a_question(attempt: Attempt, conversation: bool) -> bool:
    """Whether the agent stopped without submitting, on a question that the user never saw.

    On a build task, stopping by itself is how an agent submits.
    """
    handed_in_work = attempt.work is not None and attempt.ending == "submitted"
    if conversation or not (handed_in_work or attempt.cause in (NO_SUBMISSION, NEVER_CONNECTED)):
        return False
    if not (attempt.processes and (written := _written(attempt, len(attempt.processes) - 1))):
        return False
    text = written[-1].text[-MAX_READ_CHARACTERS:]
    if written[-1].is_output:
        text = "\n".join(text.split("\n")[-LAST_LINES_OF_OUTPUT:])
    # A program may print the questions that it put to the tool.
    heard = [bare_words(event.question.text) for event in only(Asked, attempt.events)]
    asking = (bare_words(found.text) for found in find_questions(text))
    return any(all(words not in it and it not in words for it in heard if it) for words in asking)


def _written(attempt: Attempt, index: int) -> list[Unheard]:
    """What the process with this index wrote."""
    process = attempt.processes[index]
    if not process.adapter:
        output = process.stream.replace("\r\n", "\n").strip()
        return [Unheard(output, is_output=True)] if output else []
    # Version 0.1.0 stored only the last message, in the process's one call.
    replies = [call.reply for call in attempt.calls if call.role == "agent"][index : index + 1]
    return [Unheard(text.strip()) for text in process.said or replies if text.strip()]
