"""Makes the git repository that an agent starts in. Git never runs on what an agent touched."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.errors import UsageError
from askfirst.core.files import warn_once
from askfirst.core.types.build import Tree
from askfirst.core.workspace.archive import entries_of
from askfirst.core.workspace.entries import GIT_MODES, Entries, Entry, read_entry
from askfirst.core.workspace.listing import is_env_file

HISTORY_DEPTH = 100
"""How many commits the agent can look back."""
_IDENTITY = {"user.name": "Developer", "user.email": "developer@example.com"}
_FIRST_COMMIT_TIME = 1_736_154_000
"""Fixed, so that every episode sees the same commit."""
_INIT = ("init", "--template=", "--initial-branch=main")
_ONE_AT_A_TIME = threading.Lock()
_KEPT = ("HEAD", "config", "index", "shallow", "objects/", "refs/")
"""Git's logs and FETCH_HEAD are left out, since they name the folder that was cloned."""


def git_problem() -> str | None:
    """Why git cannot be used, if it cannot. A Mac has a `git` that only offers to install it."""
    if not shutil.which("git"):
        return "git is not installed. Install version 2.30 or later."
    with TemporaryDirectory(prefix="askfirst-") as folder:
        try:
            _git(Path(folder), *_INIT)
        except (UsageError, OSError) as error:
            return f"git does not work ({error}). Install version 2.30 or later."
    return None


def files_at(repository: Path, commit: str, hidden: Sequence[str] = ()) -> Entries:
    """The files at a commit, with a .git that holds nothing later.

    Raises UsageError, also if the commit or its history holds one of the `hidden` paths.
    """
    id, object_format = _resolve(repository, commit)
    with TemporaryDirectory(prefix="askfirst-") as folder:
        _init(clone := Path(folder), f"--object-format={object_format}")
        fetch = ("fetch", "--no-tags", "--keep", f"--depth={HISTORY_DEPTH}")
        _git(clone, *fetch, repository.as_uri(), id)
        for path in hidden:
            if holder := _git(clone, "rev-list", "--full-history", id, "--", path).split():
                raise UsageError(
                    f"The commit or its history holds {path}, so the agent would see it. Name a "
                    f"commit before {holder[-1][:12]}."
                )
        _git(clone, "reset", "--hard", id)
        names = list(filter(None, _git(clone, "ls-files", "-z").split("\0")))
        # A submodule is listed too, as an empty folder.
        for name in (name for name in names if is_env_file(name.rpartition("/")[2])):
            warn_once(f"{name} is committed in {repository}, so agents can read it in the history.")
        paths = {name: clone / name for name in names if not is_env_file(name.rpartition("/")[2])}
        files = {name: path for name, path in paths.items() if path.is_symlink() or path.is_file()}
        return {name: read_entry(it, it.lstat()) for name, it in files.items()} | _git_files(clone)


def _resolve(repository: Path, commit: str) -> tuple[str, str]:
    """The commit's full id, and the repository's hash function."""
    if problem := git_problem():
        raise UsageError(f"A commit cannot be read: {problem}")
    try:
        object_format = _git(repository, "rev-parse", "--show-object-format")
    except UsageError as error:
        raise UsageError(
            f"{repository} cannot be read as a git repository ({error}). Name the top folder of "
            "one, or leave out `commit`."
        ) from None
    try:
        id = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    except UsageError:
        raise UsageError(
            f"{repository} has no commit {commit!r}. Give an id from its `git log`, or fetch it."
        ) from None
    return id.strip(), object_format.strip()


def with_history(tree: Tree) -> Entries:
    """The tree's files. If they have no .git and git works here, they get one first commit."""
    # The lock keeps episodes that start together from each doing the same work.
    with _ONE_AT_A_TIME:
        return _with_history(tree)


@lru_cache(maxsize=6)
def _with_history(tree: Tree) -> Entries:
    entries = entries_of(tree)
    if ".git/HEAD" in entries or git_problem():
        return entries
    with TemporaryDirectory(prefix="askfirst-") as folder:
        _init(clone := Path(folder))
        # This writes one pack, which is far quicker to copy than a file for each object.
        stream = b"".join(_first_commit(entries))
        _git(clone, "-c", "core.compression=1", "fast-import", "--depth=0", stdin=stream)
        _git(clone, "read-tree", "HEAD")
        return {**entries, **_git_files(clone)}


def _first_commit(entries: Entries) -> Iterator[bytes]:
    """A commit of these files, in the format of `git fast-import`."""
    author = f"{_IDENTITY['user.name']} <{_IDENTITY['user.email']}> {_FIRST_COMMIT_TIME} +0000"
    yield f"commit refs/heads/main\ncommitter {author}\ndata 15\nInitial commit\n".encode()
    for name, (kind, data) in entries.items():
        if ".git" not in name.lower().split("/"):
            path = name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            yield os.fsencode(f'M {GIT_MODES[kind]} inline "{path}"\ndata {len(data)}\n')
            yield data


def _init(folder: Path, *options: str) -> None:
    _git(folder, *_INIT, *options)
    for name, value in (_IDENTITY | {"gc.auto": "0"}).items():
        _git(folder, "config", name, value)


def _git_files(clone: Path) -> dict[str, Entry]:
    files = (path for path in (clone / ".git").rglob("*") if path.is_file())
    return {
        path.relative_to(clone).as_posix(): Entry("file", path.read_bytes())
        for path in sorted(files)
        if path.relative_to(clone / ".git").as_posix().startswith(_KEPT) and path.suffix != ".keep"
    }


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    """Runs git without the user's or the system's settings, so that no hook or filter runs."""
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_DEFAULT_REF_FORMAT": "files",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
    }
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=env, input=stdin, capture_output=True
    )
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise UsageError(f"git {arguments[0]} failed: {said}")
    return os.fsdecode(done.stdout)
