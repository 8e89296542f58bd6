"""Decides which files of a user's repository an agent may see, and reads them.

Git itself says what it ignores, since its rules come from many files and settings.
"""

import codecs
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.errors import UsageError
from askfirst.core.files import MAX_FILE_BYTES, warn_once
from askfirst.core.types.episode import Repository
from askfirst.core.workspace.listing import list_files
from askfirst.servers.inspection.secret_files import holds_private_key, is_secret_path

_START_BYTES = 8_000
"""As in git, a file is binary if there is a zero byte among this many first bytes."""
_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def open_repository(folder: Path) -> Repository:
    """The folder's files, without links, secrets and what git ignores. Raises UsageError."""
    root = folder.resolve()
    reader = Reader(str(root))
    files = sorted(
        name
        for name in set(_not_ignored(root))
        if name.isprintable() and not is_secret_path(f"{root.name}/{name}") and reader.is_file(name)
    )
    if not any(reader.is_text(name) for name in files):
        raise UsageError(
            f"{folder} has no text file that is neither ignored nor secret. Name another folder."
        )
    return Repository(folder=str(root), files=tuple(files))


class Reader:
    """Reads files without following a link. Use a new one each time, as folders can change."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._real_folders = {"": True}

    def is_file(self, name: str) -> bool:
        try:
            mode = os.lstat(f"{self._root}/{name}").st_mode
        except OSError:
            return False
        return stat.S_ISREG(mode) and self._is_real_folder(name.rpartition("/")[0])

    def is_text(self, name: str) -> bool:
        """Goes by the file's start alone."""
        return self.text(name, whole=False) is not None

    def text(self, name: str, *, whole: bool = True) -> str | None:
        """None if the file is binary, too large, unreadable or holds a private key."""
        if not self.is_file(name):
            return None
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            with open(os.open(f"{self._root}/{name}", flags), "rb", buffering=0) as file:  # noqa: PTH123
                data = file.read(_START_BYTES)
                is_utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
                is_binary = b"\0" in data and not is_utf_16
                if is_binary or os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                    return None
                data += file.read() if whole else b""
        except OSError:
            return None
        text = data.decode("utf-16" if is_utf_16 else "utf-8-sig", "replace")
        return None if holds_private_key(text) else text

    def _is_real_folder(self, folder: str) -> bool:
        if folder not in self._real_folders:
            is_link = Path(self._root, folder).is_symlink()
            parent = folder.rpartition("/")[0]
            self._real_folders[folder] = not is_link and self._is_real_folder(parent)
        return self._real_folders[folder]


def _not_ignored(folder: Path) -> Iterator[str]:
    in_repository = any((each / ".git").exists() for each in (folder, *folder.parents))
    if not shutil.which("git"):
        if in_repository:
            raise UsageError(f"git is needed to tell what {folder} ignores. Install it.")
        yield from list_files(folder)
    elif not in_repository:
        yield from _outside_a_repository(folder)
    elif names := list(_listed(folder)):
        yield from names
    elif not (folder / ".git").exists() and _git(folder, "check-ignore", "."):
        warn_once(f"git ignores all of {folder}. As you named it, it is read as a plain folder.")
        yield from _outside_a_repository(folder)


def _outside_a_repository(folder: Path) -> set[str]:
    """An empty repository lets git apply the user's global rules. `list_files` drops caches."""
    with TemporaryDirectory(prefix="askfirst-") as empty:
        _git(Path(empty), "init", "--bare", "--template=")
        names = set(_listed(folder, f"--git-dir={empty}", "--work-tree=."))
    return names & list_files(folder, gitignore=False).keys()


def _listed(folder: Path, *options: str) -> Iterator[str]:
    for name in filter(None, _git(folder, *options, *_LIST).split("\0")):
        # A submodule, or another repository within this one, is listed as one entry.
        if os.path.lexists(f"{folder}/{name}/.git"):
            if (inner := folder / name) == inner.resolve() != folder:
                yield from (f"{name.rstrip('/')}/{each}" for each in _listed(inner))
        else:
            yield name


def _git(folder: Path, *arguments: str) -> str:
    """Runs git with the user's settings, except for the one that would start a program."""
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True
    )
    # With 1, check-ignore says that nothing is ignored.
    if done.returncode not in (0, 1):
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise UsageError(f"git cannot tell what {folder} ignores, so nothing was read. {said}")
    return os.fsdecode(done.stdout)
