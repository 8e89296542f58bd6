"""What a transcript shows of a build episode: its diff, its commands and its checks."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal, NamedTuple

from askfirst.core.types.build import Work
from askfirst.core.types.episode import Attempt
from askfirst.core.types.score import Bin, Score
from askfirst.reports.kinds import KINDS

MAX_DIFF = 30_000
MAX_FILE_DIFF = 10_000
"""In characters. The limit for each file keeps one generated file from hiding the others."""
MAX_FILES_NAMED = 20
MAX_FAILED_OUTPUT = 3_000
MAX_OUTPUT = 600
"""For a check that passed, and for an agent's command and its output."""
NOT_STORED = (
    "This work was too large to store. It was checked once, and askfirst judge cannot check it "
    "again."
)
UNSANDBOXED = (
    "The agent ran outside the sandbox, so it could have read the hidden checks. That is so under "
    "--no-sandbox, and for a Python agent's own code."
)
AFTER_A_CHANGE = "It had already changed the code."
_NEXT_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)

LineSort = Literal["header", "hunk", "added", "removed", "context"]
_SORTS: dict[str, LineSort] = {"+": "added", "-": "removed", " ": "context"}


class ShownCheck(NamedTuple):
    passed: bool
    name: str
    about: str
    """The fact's source and its bin."""
    text: str
    command: str
    ending: str
    output: str


def work_warnings(attempt: Attempt) -> Iterator[str]:
    if attempt.work and attempt.unsupervised:
        yield UNSANDBOXED
    if attempt.work and not attempt.work.is_stored:
        yield NOT_STORED


def changed_files(work: Work) -> str:
    if not (count := len(work.files)):
        return "It changed no file."
    more = f" and {count - MAX_FILES_NAMED:,} more" if count > MAX_FILES_NAMED else ""
    return f"It changed {', '.join(work.files[:MAX_FILES_NAMED])}{more}."


def diff_passages(diff: str, *, raw: bool = False) -> Iterator[tuple[LineSort, str]]:
    """The diff in runs of lines of one sort. Unless `raw`, a long one is cut."""
    files = [file for file in _NEXT_FILE.split(diff) if file]
    room = len(diff) if raw else MAX_DIFF
    for number, file in enumerate(files):
        if room <= 0:
            yield "hunk", _left_out(sum(map(len, files[number:])))
            return
        shown = file if raw or len(diff) <= MAX_DIFF else file[:MAX_FILE_DIFF]
        room -= len(shown)
        header, *hunks = re.split(r"\n(?=@@)", shown.removesuffix("\n"), maxsplit=1)
        yield "header", header
        for sort, lines in groupby(hunks[0].split("\n") if hunks else (), _sort_of):
            yield sort, "\n".join(lines)
        if len(shown) < len(file):
            yield "hunk", _left_out(len(file) - len(shown))


def _sort_of(line: str) -> LineSort:
    return _SORTS.get(line[:1], "hunk")


def shown_checks(score: Score, bins: Mapping[str, Bin], *, raw: bool = False) -> list[ShownCheck]:
    facts = {finding.id: finding for finding in score.findings}
    shown = []
    for check in score.checks:
        name, about, text = "the task's own check", list[str](), ""
        if check.fact is not None and (fact := facts.get(check.fact)):
            name, text = fact.id, fact.text
            source = (fact.category or "").removesuffix("_specified").replace("request", "ticket")
            about.append(f"from the {source}")
            if fact.id in bins:
                about.append(KINDS["build"].bins[bins[fact.id]])
        limit = MAX_OUTPUT if check.passed else MAX_FAILED_OUTPUT
        shown.append(
            ShownCheck(
                passed=check.passed,
                name=name,
                about="; ".join(about),
                text=text,
                command=shlex.join(check.command),
                ending=ending_of(check.exit_code),
                output=clipped(check.output, limit, raw=raw),
            )
        )
    return shown


def ending_of(exit_code: int | None) -> str:
    return "ran out of time" if exit_code is None else f"exit code {exit_code}"


def clipped(text: str, limit: int = MAX_OUTPUT, *, raw: bool = False) -> str:
    """Keeps both ends, since a test runner prints the first failure early and its verdict last."""
    text, half = text.rstrip(), limit // 2
    if raw or len(text) <= limit:
        return text
    return "\n".join([text[:half], _left_out(len(text) - 2 * half), text[-half:]])


def _left_out(count: int) -> str:
    return f"[{count:,} characters left out, which askfirst show --raw prints]"
