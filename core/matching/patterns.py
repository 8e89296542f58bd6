"""Runs the regular expressions of a task's author, within a time limit.

A cue, evidence or conflict is one regular expression, or several joined by ` & ` that must all
occur. Each matches from the start of a word, in text that `plain` has given one spelling.
`shown_by` is one regular expression, which matches rows as they are.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from math import prod

import regex

from askfirst.core.errors import UsageError
from askfirst.core.matching.pattern_spelling import for_prose, with_literal_signs
from askfirst.core.types.task import RequirementsKey, Task

Match = regex.Match[str]

SECONDS = 2.0
"""The processor time that a pattern gets for one spec, question or page of rows."""
_SECONDS_PER_CHARACTER = 2e-6
"""Extra time for long texts."""
_MAX_REPEATS = 100_000

_CASELESS_LETTER = regex.compile(r"\p{Lo}")


class SlowPattern(UsageError):
    def __init__(self, pattern: str, owner: str = "") -> None:
        self.pattern = pattern
        super().__init__(
            f"The pattern '{pattern[:200]}'{owner} takes too long to match. In the task file, "
            r"remove any repeat inside a repeat, such as (\w* ?)+, and join the words with ` & ` "
            "instead."
        )


@contextmanager
def naming_slow_patterns(task: Task) -> Iterator[None]:
    """Adds the task and the fact to the message of a SlowPattern."""
    try:
        yield
    except SlowPattern as error:
        facts = ", ".join(
            repr(unit.id)
            for unit in task.key_as(RequirementsKey).units
            if error.pattern in (*unit.cues, *unit.shown_by, *unit.evidence, *unit.conflicts)
        )
        raise SlowPattern(error.pattern, f" of fact {facts} in task {task.id!r}") from None


def matches(pattern: str, text: str) -> list[list[Match]]:
    """The matches of each part of the pattern in plain text. Empty if any part has none."""
    return next(matches_in_each(pattern, [text]))


def matches_in_each(pattern: str, texts: Sequence[str]) -> Iterator[list[list[Match]]]:
    """`matches` for each text. They share one time limit, past which SlowPattern is raised."""
    left = SECONDS + _SECONDS_PER_CHARACTER * sum(map(len, texts))
    for text in texts:
        started = time.thread_time()
        found = _every_part(pattern, text, left)
        left -= time.thread_time() - started
        yield found


def check_speed(pattern: str, prose: bool) -> None:
    """Raises SlowPattern if a pattern with a repeated group is too slow on a long test sentence."""
    if regex.search(r"\)(?:[*+]|\{\d*,\})", pattern):
        words = " ".join(regex.findall(r"(?<!\\)\w+", pattern)[:20])
        filler = "and then there follows an ordinary sentence that simply goes on for a while " * 3
        (matches if prose else shows)(pattern, f"{words} {filler}, {words}.")


def shows(pattern: str, rows: str) -> bool:
    """Whether a `shown_by` pattern matches these `column: value` lines."""
    try:
        return bool(row_pattern(pattern).search(rows, timeout=SECONDS))
    except TimeoutError:
        raise SlowPattern(pattern) from None


@cache
def row_pattern(pattern: str) -> regex.Pattern[str]:
    """Compiles a `shown_by` pattern. Raises `regex.error`."""
    return _compile(with_literal_signs(pattern), regex.IGNORECASE | regex.MULTILINE)


@cache
def parts(pattern: str, any_script: bool = False) -> tuple[regex.Pattern[str], ...]:
    """Compiles each part between ` & `. Raises `regex.error`.

    `any_script` is slower, and also matches in scripts that put no spaces between words.
    """
    return tuple(_prose_pattern(part, any_script) for part in pattern.split(" & "))


@cache
def _prose_pattern(part: str, any_script: bool) -> regex.Pattern[str]:
    return _compile(for_prose(part, any_script), regex.IGNORECASE)


def _compile(pattern: str, flags: int) -> regex.Pattern[str]:
    """`regex` expands each required repeat, so a large count would fill the memory."""
    of_groups = [int(count) for count in regex.findall(r"\)\{(\d+)", pattern)]
    of_others = [int(count) for count in regex.findall(r"(?<!\))\{(\d+)", pattern)]
    if prod(filter(None, of_groups)) * max([1, *of_others]) > _MAX_REPEATS:
        raise UsageError("A pattern's counts in braces are too large. Write + in their place.")
    try:
        return regex.compile(pattern, flags)
    except RecursionError:
        raise UsageError("A pattern's brackets are nested too deeply. Simplify it.") from None


def _every_part(pattern: str, text: str, seconds: float) -> list[list[Match]]:
    found = []
    for part in parts(pattern, not text.isascii() and bool(_CASELESS_LETTER.search(text))):
        try:
            hits = list(part.finditer(text, timeout=max(seconds, 0)))
        except TimeoutError:
            raise SlowPattern(pattern) from None
        if not hits:
            return []
        found.append(hits)
    return found
