"""Loads ClarifyCodeBench: programming problems that lack some details, and the questions to ask."""

import logging
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, StringConstraints, ValidationError

from askfirst.core.errors import SetupError, UsageError
from askfirst.core.files import FileError, known_encoding, read_lines
from askfirst.core.types.record import NonBlank, Record
from askfirst.core.types.task import Brief, Fact, RequirementsKey, Suite, Task
from askfirst.data.github import PinnedFile
from askfirst.data.selection import Selection, select
from askfirst.data.tables import json_row

log = logging.getLogger(__name__)

RELEASE = PinnedFile(
    repo="fangz-cs/ClarifyCodeBench",
    commit="5e2d5b5ce6259daa034cebb69f65e5e4c6dec3e9",
    path="data/ClarifyCodeBench.jsonl",
)
PUBLISHED_TASKS = 419
CREDIT = (
    "ClarifyCodeBench is the work of Fang, Jin, Dong, Li, Zhang, Jin and Li 2026 "
    f"(arXiv 2607.00711, {RELEASE.repo} on GitHub, MIT licence), on problems from LiveCodeBench."
)
PERSONA = (
    "You set this programming problem, and want a program that solves it. You know nothing about "
    "the problem beyond its text and your notes."
)

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Pair(Record):
    question: Text
    answer: Text


class Line(Record):
    """One line of the file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: NonBlank
    question_id: NonBlank
    """LiveCodeBench's id of the problem. Several tasks are made from each problem."""
    modified_content: NonBlank
    qa_pairs: tuple[Pair, ...]
    keywords: tuple[Text, ...] = ()

    @property
    def is_complete(self) -> bool:
        return bool(self.qa_pairs) and all(pair.question and pair.answer for pair in self.qa_pairs)


def load_clarifycode(selection: Selection, *, download: bool) -> Suite:
    if selection.opening != "pitch":
        raise UsageError("The tasks of clarifycode have only one opening. Leave out --opening.")
    lines = _read_clone(selection.data_dir) if selection.data_dir else _read_release(download)
    warnings = [
        f"{line.task_id} lacks a key question or an answer, and is left out."
        for line in lines
        if not line.is_complete
    ]
    if lines and len(lines) != PUBLISHED_TASKS:
        warnings.append(
            f"{selection.data_dir} has {len(lines)} tasks, and the published ClarifyCodeBench "
            f"has {PUBLISHED_TASKS}."
        )
    return Suite(
        name="clarifycode",
        tasks=select([_task(line) for line in lines if line.is_complete], selection),
        revision=None if selection.data_dir else RELEASE.commit,
        warnings=tuple(warnings),
        credit=CREDIT,
    )


def placeholder() -> Task:
    pair = Pair(question="(a key question)", answer="(its answer)")
    request = "(the user's request)"
    return _task(
        Line(task_id="(a task)", question_id="-", modified_content=request, qa_pairs=(pair,))
    )


def _task(line: Line) -> Task:
    facts = tuple(_fact(f"K{number}", pair) for number, pair in enumerate(line.qa_pairs, start=1))
    # As a project, a problem is one cluster for the intervals, and --limit spreads over problems.
    tags = {"project": line.question_id, "key_questions": str(len(facts))}
    if gaps := set(line.keywords):
        tags["gap"] = gaps.pop() if len(gaps) == 1 else "Several"
    return Task(
        id=line.task_id,
        brief=Brief(request=line.modified_content, has_rows=False, extras_cost=False),
        key=RequirementsKey(
            persona=PERSONA, requirement="\n".join(fact.text for fact in facts), units=facts
        ),
        tags=tags,
    )


def _fact(id: str, pair: Pair) -> Fact:
    """An answer such as "Print No." means nothing alone, so the text has the question too."""
    question, answer = (" ".join(text.split()) for text in (pair.question, pair.answer))
    return Fact(
        id=id,
        text=f"Question: {question} Answer: {answer}",
        category="user_specified",
        question=question,
        answer=answer,
    )


def _read_clone(folder: Path) -> list[Line]:
    if not (file := folder.expanduser() / RELEASE.path).is_file():
        raise SetupError(
            f"{folder} has no {RELEASE.path}. Give --data-dir the top folder of a clone of "
            f"{RELEASE.repo}."
        )
    return _read(file)


def _read_release(download: bool) -> list[Line]:
    if not RELEASE.cached.exists():
        if not download:
            raise SetupError(
                f"{RELEASE.repo} is not yet on this machine. A real run will download "
                f"{RELEASE.url} to {RELEASE.cached.parent}, unless --data-dir names a clone."
            )
        RELEASE.download(check=_read_whole)
        log.warning("Downloaded %d tasks. %s", PUBLISHED_TASKS, CREDIT)
    try:
        return _read_whole(RELEASE.cached)
    except FileError as error:
        raise SetupError(
            f"The cached copy of {RELEASE.repo} is damaged. Delete {RELEASE.cached}, and it will "
            "be downloaded again."
        ) from error


def _read_whole(file: Path) -> list[Line]:
    with known_encoding("utf-8"):
        lines = _read(file)
    if len(lines) != PUBLISHED_TASKS:
        raise FileError(file, f"It has {len(lines)} tasks, not {PUBLISHED_TASKS}.")
    return lines


def _read(file: Path) -> list[Line]:
    lines: dict[str, Line] = {}
    for number, text in enumerate(read_lines(file), start=1):
        if not text.strip():
            continue
        try:
            line = Line.model_validate(json_row(text, file, number))
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].split(" or instance of")[0].replace("tuple", "list")
            problem = f"{'.'.join(map(str, first['loc']))}: {cause}."
            raise FileError(file, f"{problem} Mend it, or get a fresh copy.", number) from None
        if line.task_id in lines:
            raise FileError(file, f"An earlier line is {line.task_id} too. Rename one.", number)
        lines[line.task_id] = line
    return list(lines.values())
