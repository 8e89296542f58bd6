"""Makes the git repository that an agent starts in. Git never runs on what an agent touched."""

import os
import shutil
import subprocess
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.errors import UsageError
from askfirst.core.types.build import Tree
from askfirst.core.workspace.archive import entries_of
from askfirst.core.workspace.entries import Entries, Entry, read_entry, write_entries
from askfirst.core.workspace.listing import is_env_file

HISTORY_DEPTH = 100
"""How many commits the agent can look back."""
_IDENTITY = {"user.name": "Developer", "user.email": "developer@example.com"}
_KEPT = ("HEAD", "config", "index", "shallow", "objects/", "refs/")
"""Git's logs and FETCH_HEAD are left out, since they name the folder that was cloned."""


def files_at(repository: Path, commit: str) -> Entries:
    """The files at a commit, with a .git that holds nothing later. Raises UsageError."""
    if not shutil.which("git"):
        raise UsageError("git is not installed, and is needed to read a commit.")
    revision = f"{commit}^{{commit}}"
    id = _git(repository, "rev-parse", "--verify", "--end-of-options", revision).strip()
    with TemporaryDirectory(prefix="askfirst-") as folder:
        _init(clone := Path(folder))
        _git(clone, "fetch", "--no-tags", f"--depth={HISTORY_DEPTH}", repository.as_uri(), id)
        _git(clone, "reset", "--hard", id)
        names = filter(None, _git(clone, "ls-files", "-z").split("\0"))
        # A submodule is listed too, as an empty folder.
        paths = {name: clone / name for name in names if not is_env_file(name.rpartition("/")[2])}
        files = {name: path for name, path in paths.items() if path.is_symlink() or path.is_file()}
        return {name: read_entry(it, it.lstat()) for name, it in files.items()} | _git_files(clone)


@lru_cache(maxsize=6)
def with_history(tree: Tree) -> Entries:
    """The tree's files. If they have no .git and git is installed, they get one first commit."""
    entries = entries_of(tree)
    if ".git/HEAD" in entries or not shutil.which("git"):
        return entries
    with TemporaryDirectory(prefix="askfirst-") as folder:
        _init(clone := Path(folder))
        write_entries(
            {n: e for n, e in entries.items() if ".git" not in n.lower().split("/")}, clone
        )
        # This writes one pack, which is far quicker to copy than a file for each object.
        _git(clone, "-c", "core.bigFileThreshold=0", "add", "--all", "--force")
        _git(clone, "commit", "--allow-empty", "--message", "Initial commit")
        _git(clone, "repack", "-a", "-d", "--window=0")
        return {**entries, **_git_files(clone)}


def _init(folder: Path) -> None:
    _git(folder, "init", "--template=", "--initial-branch=main")
    for name, value in (_IDENTITY | {"gc.auto": "0"}).items():
        _git(folder, "config", name, value)


def _git_files(clone: Path) -> dict[str, Entry]:
    files = (path for path in (clone / ".git").rglob("*") if path.is_file())
    return {
        path.relative_to(clone).as_posix(): Entry("file", path.read_bytes())
        for path in sorted(files)
        if path.relative_to(clone / ".git").as_posix().startswith(_KEPT)
    }


def _git(folder: Path, *arguments: str) -> str:
    """Runs git without the user's or the system's settings, so that no hook or filter runs."""
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
        **dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2025-01-06T09:00:00Z"),
    }
    done = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise UsageError(f"git {arguments[0]} failed: {said}")
    return os.fsdecode(done.stdout)
