"""Puts a program's launch into the sandbox, with its workspace, its own files and its login."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from askfirst.core.sandbox.commands import certificate_files
from askfirst.core.sandbox.programs import holds_too_much, paths_of_program, search_path
from askfirst.core.sandbox.sandbox import Access
from askfirst.core.workspace.listing import is_env_file
from askfirst.core.workspace.workspace import Workspace
from askfirst.harnesses.programs.process.launch import Launch, TempFolders

_MAX_SEARCH_DEPTH = 4
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def confined(launch: Launch, folders: TempFolders, workspace: Workspace) -> Launch:
    if not workspace.sandbox.confines:
        return launch
    program = paths_of_program(launch.argv[0])
    # A script that is not installed anywhere is shown with the folder that it lies in.
    own_folders = [*launch.readable, *{path.resolve().parent for path in program[:1]} & {*program}]
    readable = [
        *program,
        *workspace.programs,
        *certificate_files(),
        *launch.readable,
    ]
    access = Access(
        cwd=workspace.path,
        writable=(workspace.path, folders.root, *_logins(launch)),
        readable=tuple(readable),
        network=True,
        masked=tuple(secret for folder in own_folders for secret in _secrets_in(folder, 0)),
    )
    return replace(
        launch,
        argv=workspace.sandbox.wrap(launch.argv, access),
        env={**launch.env, "PATH": search_path()},
        sandboxed=True,
    )


def describe_limits(launch: Launch, no_sandbox: bool) -> str:
    """What a launch on a build task may reach, for a dry run."""
    if no_sandbox:
        return (
            "It runs in a copy of the repository, with no sandbox: it can reach all that you can."
        )
    writable = ["that copy", "/TEMP", *(str(it) for it in _logins(launch) if it.exists())]
    readable = ["the system", "its own program", "the task's programs"]
    readable += (str(it) for it in launch.readable if it.exists())
    return (
        "It runs in a sandbox, in a copy of the repository, with the network.\n"
        f"It can write to: {', '.join(writable)}\nIt can also read: {', '.join(readable)}"
    )


def _logins(launch: Launch) -> list[Path]:
    read_only = (*launch.toolchains, *launch.readable)
    return [*launch.logins, *(it for it in launch.links.values() if it not in read_only)]


def own_files(agent_file: Path, words: tuple[str, ...]) -> tuple[Path, ...]:
    """An agent file's folder, and the files in it that its command names.

    Those files stay readable even if the folder is masked, or holds too much to be shown.
    """
    folder = agent_file.parent.resolve()
    named = [Path(word) for word in words if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113
    beside = [path for path in named if path.is_relative_to(agent_file.parent)]
    return (*([] if holds_too_much(folder) else [agent_file.parent]), *beside)


def askfirst_files() -> tuple[Path, ...]:
    """What `{python}` needs in order to import askfirst, whose folders may lie in a checkout."""
    packages = ("", ".core", ".data", ".servers", ".harnesses", ".judges", ".reports", ".batch")
    folders = (Path(import_module(f"askfirst{name}").__path__[0]) for name in packages)
    return (*paths_of_program(sys.executable), *folders)


def _secrets_in(folder: Path, depth: int) -> Iterator[Path]:
    """Files of keys, git's history, other suites and other runs, any of which may hold the key."""
    if depth > _MAX_SEARCH_DEPTH or not os.path.isdir(folder):  # noqa: PTH112
        return
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    names = {entry.name for entry in entries}
    if "suite.toml" in names or {"run.json", "tasks"} <= names:
        yield folder
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == ".git" or (is_env_file(entry.name) and not is_folder):
            yield Path(entry.path)
        elif is_folder and entry.name not in _NOT_SEARCHED:
            yield from _secrets_in(Path(entry.path), depth + 1)
