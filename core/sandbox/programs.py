"""Finds the files that a program needs in order to run: its installation and its interpreter."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_MAX_LINKS = 40
_VERSION_MANAGERS = (".pyenv", ".asdf", ".nodenv", ".rbenv", ".volta", "mise")
"""Their commands are small scripts, which start a program from elsewhere in their folder."""
_TOOLCHAINS = ".asdf .tool-versions .volta .nodenv .pyenv .config/mise .local/share/mise".split()  # noqa: SIM905
"""Where version managers look under HOME for the real program."""
_PACKAGE_MANAGERS = ("/opt/homebrew", "/home/linuxbrew/.linuxbrew")


def search_path() -> str:
    """The user's PATH, and then the system's folders, in case the others cannot be seen."""
    folders = [*os.environ.get("PATH", "").split(os.pathsep), "/usr/local/bin", "/usr/bin", "/bin"]
    return os.pathsep.join(dict.fromkeys(it for it in folders if it.startswith("/")))


def find_program(name: str) -> Path | None:
    """None for a relative path, which names a file in the workspace."""
    found = (
        shutil.which(name, path=search_path())
        if Path(name).name == name or name[0] == "/"
        else None
    )
    return Path(found) if found else None


def paths_of_program(name: str, _depth: int = 0) -> list[Path]:
    """What must be readable for the command `name` to start. Empty if it is not installed."""
    if not (program := find_program(name)) or _depth > 3:
        return []
    real = program.resolve()
    paths = [program, *_virtual_environment(program), *_virtual_environment(real)]
    paths += _installation(real)
    paths += _rust_toolchain(real)
    if Path.home() / ".asdf" in paths:
        paths.append(Path.home() / ".tool-versions")
    if interpreter := _interpreter(real):
        paths += (path for each in interpreter for path in paths_of_program(each, _depth + 1))
    return list(dict.fromkeys(paths))


def script_folders(paths: Sequence[Path]) -> set[Path]:
    """Those of `paths_of_program` that are shown only because a loose script lies in them."""
    return {path.resolve().parent for path in paths if path.is_file()} & {*paths}


def toolchain_links(home: Path) -> dict[Path, Path]:
    """The links that a temporary home needs for version managers: the target by the link's path."""
    return {home / name: Path.home() / name for name in _TOOLCHAINS} | {
        home / ".rustup": _rustup_home()
    }


def _rust_toolchain(program: Path) -> Iterator[Path]:
    """cargo, rustc and the rest are links to rustup, and start one another."""
    if (rustup := program.with_name("rustup")).exists() and rustup.samefile(program):
        yield from (it for it in program.parent.iterdir() if it.exists() and it.samefile(program))
        yield _rustup_home()


def _rustup_home() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup").absolute()


def links_in(path: Path) -> Iterator[Path]:
    """Each symbolic link that is followed on the way to `path`, at its real place."""
    pending, current, followed = list(path.parts[:0:-1]), Path("/"), 0
    while pending and followed < _MAX_LINKS:
        current = Path(os.path.normpath(current / pending.pop()))
        if os.path.islink(current):  # noqa: PTH114 (a Path raises if a folder may not be read)
            yield current
            target, current, followed = current.readlink(), current.parent, followed + 1
            pending += target.parts[::-1]


def holds_too_much(folder: Path) -> bool:
    """Whether a folder is, or contains, a widely shared one such as the home folder."""
    home = Path.home().resolve()
    shared = (
        home / ".local",
        home / ".config",
        Path(tempfile.gettempdir()).resolve(),
        Path("/tmp"),
    )
    return any(each.is_relative_to(folder) for each in (home, *shared))


def _virtual_environment(program: Path) -> Iterator[Path]:
    if (program.parent.parent / "pyvenv.cfg").is_file():
        yield program.parent.parent


def _installation(program: Path) -> Iterator[Path]:
    """A program's installation folder, or just the program if that folder is widely shared."""
    for folder in reversed(program.parents):
        if folder.name in (*_VERSION_MANAGERS, "node_modules") or str(folder) in _PACKAGE_MANAGERS:
            yield folder
            return
    prefix = program.parent.parent
    if program.parent.name == "bin" and (prefix / "lib").is_dir() and not holds_too_much(prefix):
        yield from (
            path
            for name in ("bin", "lib", "lib64", "libexec", "share", "include", "ssl")
            if (path := prefix / name).exists()
        )
    elif program.parent.name != "bin" and not holds_too_much(program.parent):
        yield program.parent


def _interpreter(script: Path) -> list[str]:
    with suppress(OSError), script.open("rb") as file:
        return interpreter_in(file.read(500))
    return []


def interpreter_in(script: bytes) -> list[str]:
    """The programs in a script's `#!` line: the interpreter, or `env` and what it starts."""
    line = script.partition(b"\n")[0]
    if not line.startswith(b"#!") or b"\0" in line:
        return []
    words = [word for word in os.fsdecode(line[2:]).split() if not re.match(r"-|\w+=", word)]
    return words[: 2 if words and words[0].endswith("/env") else 1]
