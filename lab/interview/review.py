"""Lets the person look over an interview's result, and change it, before it is written."""

import os
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio

from askfirst.core.console import prompt_line, say
from askfirst.core.types.event import Question
from askfirst.servers.personas.human import Answer, HumanPersona, unknown_command
from askfirst.servers.personas.typed_line import read_typed

CHANGE = Question(text="What should change in the write-up?")
HELP = """\
Press Enter to write this, or say what to change.
/back N corrects the answer to question N, and /edit opens the text in your editor."""
_YES = ("", "y", "yes", "ok", "okay", "fine", "good", "looks good", "lgtm")
_NO = ("n", "no")


async def review(draft: Path, person: HumanPersona, revise: Callable[[], Awaitable[None]]) -> None:
    """Returns once the person accepts the draft. `revise` works their corrections into it."""
    _show(draft)
    while (line := await prompt_line("Review> ")) is not None:
        typed, reply = read_typed(line), line.strip().lower().rstrip(".!")
        if reply in _YES or typed.command == "done":
            return
        corrections = len(person.corrections)
        match typed.command:
            case "answer" | "unclear" if typed.text and reply not in _NO:
                person.corrections.append(typed.text)
                person.add(Answer(CHANGE, typed.text))
            case "back":
                await person.correct(typed.text)
            case "edit":
                if await _edit(draft):
                    return
            case "ask":
                say(
                    "The interviewer has finished. Word that as a change, or put /answer before it."
                )
            case "unknown":
                say(unknown_command(typed.text))
            case _:
                say(HELP)
        if len(person.corrections) > corrections:
            await revise()
            _show(draft)


def _show(draft: Path) -> None:
    say(f"\n{draft.read_text(encoding='utf-8', errors='replace')}\n{HELP}")


async def _edit(draft: Path) -> bool:
    """Whether the editor ended without an error."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    command = f"{editor} {shlex.quote(str(draft.absolute()))}"
    done = await anyio.run_process(command, stdout=None, stderr=None, check=False)
    if done.returncode:
        say(f"{editor} ended with code {done.returncode}. Check $VISUAL and $EDITOR.")
    return not done.returncode
