"""Chooses this machine's sandbox, or says how to get one."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from askfirst.core.errors import SetupError
from askfirst.core.sandbox.bubblewrap import Bubblewrap
from askfirst.core.sandbox.programs import search_path
from askfirst.core.sandbox.sandbox import Access, Sandbox

_OR_WITHOUT = "To let agents read and write all that you can, give --no-sandbox."


def find_sandbox(masked: Iterable[Path] = ()) -> Sandbox:
    """A sandbox that works here. Raises SetupError if there is none."""
    if not (program := shutil.which("bwrap")):
        raise SetupError(
            "Build tasks need a sandbox, and none is installed. Install bubblewrap, such as with "
            f"`sudo apt install bubblewrap`. {_OR_WITHOUT}"
        )
    if problem := _problem_with(Bubblewrap(program=program)):
        raise SetupError(
            f"bubblewrap is installed, but cannot start: {problem}. It needs user namespaces. On "
            "Ubuntu 24.04, load the AppArmor profile bwrap-userns-restrict; in a container, allow "
            f"them in its settings. {_OR_WITHOUT}"
        )
    # Every episode's temporary files are in this folder.
    return Bubblewrap((*masked, Path(tempfile.gettempdir())), program)


@cache
def _problem_with(sandbox: Sandbox) -> str | None:
    command = sandbox.wrap(["/bin/sh", "-c", ":"], Access(Path("/"), (), (), network=False))
    try:
        done = subprocess.run(command, capture_output=True, env={"PATH": search_path()}, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
    return (said or f"it exited with code {done.returncode}") if done.returncode else None
