"""Builds build tasks from task files, or from dicts with the same keys."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from pydantic_core import PydanticCustomError

from askfirst.core.errors import UsageError
from askfirst.core.types.build import Tree
from askfirst.core.types.task import Brief, BuildKey, Category, Fact, Suite, Task
from askfirst.core.workspace.archive import tree_of
from askfirst.core.workspace.entries import Entries, read_entry
from askfirst.core.workspace.git import files_at
from askfirst.core.workspace.listing import Listing, list_files
from askfirst.data.local.facts import Patterns, read_facts
from askfirst.data.local.validation import ErrorCollector, Schema, Table, task_tables, validate
from askfirst.data.selection import Selection, select

MAX_FOLDER_BYTES = 512 * 2**20
_CATEGORIES: dict[str, Category] = {
    "user": "user_specified",
    "repo": "repo_specified",
    "request": "request_specified",
}
_BARE_REPOSITORY = ("HEAD", "objects", "refs")
_COMMAND = 'a program and its arguments, such as ["python3", "check_rate.py"]. No shell reads it'
_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


def _is_list(value: object) -> object:
    if not isinstance(value, list):
        raise PydanticCustomError("list", "Input should be a list")
    return value


def _has_program(argv: tuple[str, ...]) -> tuple[str, ...]:
    if argv and (not argv[0].strip() or (len(argv) == 1 and len(argv[0].split()) > 1)):
        raise PydanticCustomError("program", "The first item should be the program alone")
    return argv


_Argument = Annotated[_Text, StringConstraints(strip_whitespace=False)]
_Command = Annotated[tuple[_Argument, ...], AfterValidator(_has_program), BeforeValidator(_is_list)]


class _FactTable(Schema):
    id: str = Field(min_length=1, description='a short name, such as "rate"')
    text: str = Field(min_length=1, description="the requirement, as one sentence in quotes")
    source: Literal["user", "repo", "request"] = Field(
        "user", description='"user", "repo" or "request"'
    )
    check: _Command = Field(min_length=1, description=_COMMAND)
    answer: str | None = Field(None, description="the fact in the persona's words, in quotes")
    why: str | None = Field(None, description="the persona's reason, in quotes")
    cues: Patterns = ()


class _TaskFile(Schema):
    request: str = Field(min_length=1, description="the ticket, in quotes")
    persona: str = Field(min_length=1, description="who the user is, in quotes")
    requirement: str = Field("", description="all that the user wants, as prose in quotes")
    field: str = Field("", description='the line of work, such as "libraries"')
    difficulty: str = Field("", description='a label, such as "medium"')
    repo: _Text = Field(min_length=1, description="the folder that the agent works in, in quotes")
    commit: _Text = Field("", description="a commit of the git repository in `repo`, in quotes")
    tests: _Text = Field("", description="the folder of hidden files, in quotes")
    solution: _Text = Field("", description="the folder of files that solve the task, in quotes")
    setup: _Command = Field((), description=_COMMAND)
    check: _Command = Field((), description=_COMMAND)
    programs: tuple[Annotated[str, Field(pattern=r"^[\w.+-]+$")], ...] = Field(
        (), description='names on PATH, such as ["cargo"]'
    )
    check_time_limit: float = Field(120, gt=0, le=86_400, description="a number of seconds")
    fact: list[Table] = Field([], description="a [[fact]] table for each fact")


class _Source(NamedTuple):
    """A folder whose files are read only if its task is selected."""

    folder: Path
    commit: str = ""
    is_repo: bool = False
    without: tuple[Path, ...] = ()
    """The parts of the suite that lie inside it."""


class _UnreadTree(Tree):
    source: _Source


def from_folder(folder: Path, errors: ErrorCollector) -> list[Task]:
    tasks = (_task(id, table, folder, at) for id, table, at in task_tables(folder, errors))
    return _with_all_sources([task for task in tasks if task], folder.resolve())


def from_dicts(tables: Mapping[str, Table], folder: Path, errors: ErrorCollector) -> list[Task]:
    tasks = (_task(id, table, folder, errors.at(f"task {id!r}")) for id, table in tables.items())
    return _with_all_sources([task for task in tasks if task], None)


def _with_all_sources(tasks: list[Task], suite: Path | None) -> list[Task]:
    """Makes each task hide the folders of all tasks. The suite's folder is always hidden."""
    folders = {Path(source) for task in tasks for source in task.sources}
    outside = sorted(str(it) for it in folders if not (suite and it.is_relative_to(suite)))
    update = {"sources": (*([str(suite)] if suite else []), *outside)}
    return [task.model_copy(update=update) for task in tasks]


def select_suite(name: str, tasks: Sequence[Task], selection: Selection) -> Suite:
    read = cache(_read_tree)
    errors, chosen = ErrorCollector(), []
    for task in select(tasks, selection):
        trees = {}
        for part, tree in task.key_as(BuildKey).trees.items():
            assert isinstance(tree, _UnreadTree)
            try:
                trees[part] = read(tree.source)
            except (UsageError, OSError) as error:
                errors.at(task.id).at(part).report(str(error))
        chosen.append(task.model_copy(update={"key": task.key.model_copy(update=trees)}))
    errors.raise_if_any(name)
    return Suite(name=name, tasks=tuple(chosen))


def _task(id: str, table: Table, folder: Path, errors: ErrorCollector) -> Task | None:
    parsed = validate(_TaskFile, table, errors)
    facts = _facts(table, errors)
    if parsed is None:
        return None
    if not (parsed.fact or parsed.check):
        errors.at("fact").report("Nothing is checked. Add [[fact]] tables or a `check`.")
    if not (trees := _trees(parsed, folder.resolve(), errors)):
        return None
    key = BuildKey(
        persona=parsed.persona,
        requirement=parsed.requirement or "\n".join(f"- {fact.text}" for fact in facts),
        units=facts,
        repo=trees["repo"],
        tests=trees.get("tests"),
        solution=trees.get("solution"),
        setup=parsed.setup,
        check=parsed.check,
        programs=parsed.programs,
        check_time_limit=parsed.check_time_limit,
    )
    hidden = [tree.source.folder for part, tree in trees.items() if part != "repo"]
    for program in dict.fromkeys(argv[0] for argv in key.commands):
        if _is_in_the_suite(Path(program), folder.resolve(), hidden):
            errors.report(
                f"{program} is a file of the suite, and the agent may read every program that a "
                "check or `setup` names. Put it in `tests` or `repo`, and give its path from "
                "there, such as ./check.sh."
            )
    tags = {
        "project": trees["repo"].source.folder.name,
        "ticket": "unclear" if key.user_facts else "clear",
        "field": parsed.field,
        "difficulty": parsed.difficulty,
    }
    return Task(
        id=id,
        brief=Brief(kind="build", request=parsed.request, has_rows=False),
        key=key,
        tags={tag: value for tag, value in tags.items() if value},
        sources=tuple(str(tree.source.folder) for tree in trees.values()),
    )


def _is_in_the_suite(program: Path, suite: Path, hidden: Sequence[Path]) -> bool:
    """An installed program, such as the Python of the suite's own .venv, does not count."""
    if not program.is_absolute():
        return False
    real = _resolved(suite, str(program))
    return any(map(real.is_relative_to, hidden if real.parent.name == "bin" else [suite, *hidden]))


def _facts(table: Table, task_errors: ErrorCollector) -> tuple[Fact, ...]:
    """Reads the facts. Fields shared with requirements tasks go through the same checks."""
    tables = table.get("fact")
    parsed = []
    for number, each in enumerate(tables if isinstance(tables, list) else (), 1):
        errors = task_errors.at(
            f"fact {each.get('id') or number!r}" if isinstance(each, dict) else ""
        )
        if isinstance(each, dict) and (fact := validate(_FactTable, each, errors)):
            parsed.append(fact)
            if fact.source != "user" and (fact.answer or fact.why or fact.cues):
                errors.report(
                    f"The persona never tells a fact that the {fact.source} shows. Remove its "
                    '`answer`, `why` and `cues`, or set source = "user".'
                )
    shared = [fact.model_dump(exclude={"source", "check"}) for fact in parsed]
    facts = read_facts(shared, str(table.get("request", "")), None, task_errors)
    return tuple(
        fact.model_copy(
            update={
                "category": _CATEGORIES[given.source],
                "check": given.check,
                "answer": fact.answer if given.source == "user" else None,
            }
        )
        for fact, given in zip(facts, parsed, strict=True)
    )


def _trees(task: _TaskFile, suite: Path, errors: ErrorCollector) -> dict[str, _UnreadTree]:
    """Empty if a folder is wrong."""
    names = {"repo": task.repo, "tests": task.tests, "solution": task.solution}
    folders = {part: _resolved(suite, name) for part, name in names.items() if name}
    repo, hidden = folders["repo"], [path for part, path in folders.items() if part != "repo"]
    wrong = {
        part: f"{path} is not a folder. Give its path from the suite's folder."
        for part, path in folders.items()
        if not os.path.isdir(path)  # noqa: PTH112
    }
    if repo in (suite, *hidden):
        wrong["repo"] = "The agent would see the hidden files. Give it a folder of its own."
    for part, problem in wrong.items():
        errors.at(part).report(problem)
    inside = tuple(path for path in (suite, *hidden) if path.is_relative_to(repo))
    sources = {part: _Source(path) for part, path in folders.items()}
    sources["repo"] = _Source(repo, task.commit, is_repo=True, without=inside)
    return (
        {} if wrong else {part: _UnreadTree(digest="", source=it) for part, it in sources.items()}
    )


def _resolved(suite: Path, name: str) -> Path:
    """Unlike a Path's own methods, this raises nothing for an unknown `~user` or a looped link."""
    return Path(os.path.realpath(suite / os.path.expanduser(name.replace("\\", "/"))))  # noqa: PTH111


def _read_tree(source: _Source) -> Tree:
    hidden = tuple(f"{path.relative_to(source.folder).as_posix()}/" for path in source.without)
    if source.commit:
        return tree_of(files_at(source.folder, source.commit, hidden))
    return tree_of(_read_folder(source, hidden))


def _run_folders(listed: Listing) -> Iterator[str]:
    """A run stored inside the repository holds the hidden files, and changes as it goes."""
    for name in listed:
        folder = name.removesuffix("run.json")
        if name.endswith("/run.json") and f"{folder}prompts.json" in listed:
            yield folder


def _read_folder(source: _Source, hidden: tuple[str, ...]) -> Entries:
    if source.is_repo and all((source.folder / it).exists() for it in _BARE_REPOSITORY):
        raise UsageError(
            f"{source.folder} is a bare git repository, whose whole history the agent would see. "
            "Add a `commit`."
        )
    listed = list_files(source.folder, gitignore=source.is_repo)
    hidden = (*hidden, *_run_folders(listed))
    files = {name: status for name, status in listed.items() if not name.startswith(hidden)}
    if (size := sum(status.st_size for status in files.values())) > MAX_FOLDER_BYTES:
        raise UsageError(
            f"{source.folder} holds {size >> 20} MB, and the limit is {MAX_FOLDER_BYTES >> 20} MB. "
            "Name large files in its .gitignore, and have `setup` fetch them."
        )
    return {name: read_entry(source.folder / name, status) for name, status in files.items()}
