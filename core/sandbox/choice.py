"""Chooses this machine's sandbox, or says how to get one."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from askfirst.core.errors import SetupError, unknown
from askfirst.core.sandbox.bubblewrap import Bubblewrap
from askfirst.core.sandbox.programs import search_path
from askfirst.core.sandbox.sandbox import Access, Sandbox
from askfirst.core.sandbox.srt import TESTED_VERSION, Srt

VARIABLE = "ASKFIRST_SANDBOX"
_OR_WITHOUT = "To let agents read and write all that you can, give --no-sandbox."
_INSTALL_SRT = (
    "Install Node.js 22.12 or later, and run "
    f"`npm install -g @anthropic-ai/sandbox-runtime@{TESTED_VERSION}`."
    + ("" if sys.platform == "darwin" else " On Linux it needs bubblewrap and ripgrep too.")
)
_PROBE = 'echo started > written && ! read -r line < "$0" 2>/dev/null'


def find_sandbox(masked: Iterable[Path] = ()) -> Sandbox:
    """A sandbox that works here. Raises SetupError if there is none."""
    name = os.environ.get(VARIABLE) or ("srt" if sys.platform == "darwin" else "bubblewrap")
    if name not in _FINDERS:
        raise unknown(f"sandbox in {VARIABLE}", name, _FINDERS)
    # Every episode's temporary files are in this folder.
    return replace(_FINDERS[name](), masked=(*masked, Path(tempfile.gettempdir())))


def _bubblewrap() -> Sandbox:
    if not (program := shutil.which("bwrap")):
        raise _absent("Install bubblewrap, such as with `sudo apt install bubblewrap`.")
    return _working(
        Bubblewrap(program=program),
        "It needs user namespaces. On Ubuntu 24.04, load the AppArmor profile "
        "bwrap-userns-restrict; in a container, allow them in its settings.",
    )


def _srt() -> Sandbox:
    if not ((program := shutil.which("srt")) and (node := shutil.which("node"))):
        raise _absent(f"Get srt. {_INSTALL_SRT}")
    if not (library := Path(program).resolve().with_name("index.js")).is_file():
        raise SetupError(f"srt's library is not beside {program}. {_INSTALL_SRT} {_OR_WITHOUT}")
    return _working(Srt(node=node, library=library), _INSTALL_SRT)


_FINDERS: dict[str, Callable[[], Sandbox]] = {"bubblewrap": _bubblewrap, "srt": _srt}


def _absent(next_step: str) -> SetupError:
    return SetupError(
        f"Build tasks need a sandbox, and none is installed. {next_step} {_OR_WITHOUT}"
    )


def _working(sandbox: Sandbox, next_step: str) -> Sandbox:
    if problem := _problem_with(sandbox):
        raise SetupError(
            f"{sandbox.name} is installed, but does not work: {problem}. {next_step} {_OR_WITHOUT}"
        )
    return sandbox


@cache
def _problem_with(sandbox: Sandbox) -> str | None:
    """Why the sandbox does not work, if so.

    A test program must be able to write in its own folder, and unable to read a file outside it.
    """
    with tempfile.TemporaryDirectory(prefix="askfirst-") as folder:
        work, hidden = Path(folder, "work").resolve(), Path(folder, "hidden").resolve()
        work.mkdir()
        hidden.write_text("hidden\n")
        access = Access(work, (work,), (), network=False)
        command = sandbox.wrap(["/bin/sh", "-c", _PROBE, str(hidden)], access)
        try:
            done = subprocess.run(
                command, capture_output=True, cwd=work, env={"PATH": search_path()}, timeout=60
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if (work / "written").exists():
            return "it let a program read a hidden file" if done.returncode else None
    said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
    return said[:400] or f"it exited with code {done.returncode}"
