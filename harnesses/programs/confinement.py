"""Puts a program's launch into the sandbox, with its workspace, its own files and its login."""

import os
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from askfirst.core.sandbox.commands import certificate_files
from askfirst.core.sandbox.programs import (
    holds_too_much,
    paths_of_program,
    script_folders,
    search_path,
    toolchain_links,
)
from askfirst.core.sandbox.sandbox import Access
from askfirst.core.secrets import mask_login
from askfirst.core.workspace.secret_paths import secrets_in
from askfirst.core.workspace.workspace import Workspace
from askfirst.harnesses.programs.process.launch import Launch, TempFolders


def confined(launch: Launch, folders: TempFolders, workspace: Workspace) -> Launch:
    if not workspace.sandbox.confines:
        return launch
    program = paths_of_program(launch.argv[0])
    own_folders = [*launch.readable, *script_folders(program)]
    readable = [
        *program,
        *workspace.programs,
        *certificate_files(),
        *launch.readable,
        *launch.read_only_logins,
    ]
    access = Access(
        cwd=workspace.path,
        writable=(workspace.path, folders.root, *_logins(launch)),
        readable=tuple(readable),
        network=True,
        masked=(*workspace.masked, *(it for folder in own_folders for it in secrets_in(folder))),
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
    readable += (str(it) for it in (*launch.readable, *launch.read_only_logins) if it.exists())
    return (
        "It runs in a sandbox, in a copy of the repository, with the network.\n"
        f"It can write to: {', '.join(writable)}\nIt can also read: {', '.join(readable)}"
    )


def mask_logins(launch: Launch) -> None:
    """Keeps the tokens that the agent's shell can print out of all that is stored."""
    for login in (*_logins(launch), *launch.read_only_logins, *launch.login_copies):
        for file in (login, *login.rglob("*")) if login.is_dir() else (login,):
            mask_login(file)


def _logins(launch: Launch) -> list[Path]:
    read_only = (*toolchain_links(Path.home()).values(), *launch.read_only_logins)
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
