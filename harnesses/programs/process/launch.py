"""Describes how to start a program: its command line, environment variables and files."""

import os
import re
import shlex
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from askfirst.core.secrets import redact
from askfirst.harnesses.programs.process.login_copies import LoginCopy

URL_VARIABLE = "ASKFIRST_MCP_URL"
TOKEN_VARIABLE = "ASKFIRST_MCP_TOKEN"
EFFORT_VARIABLE = "ASKFIRST_EFFORT"
USAGE_VARIABLE = "ASKFIRST_USAGE_FILE"
DUMMY_KEY = "rehearsal"
BRIDGE_ARGS = ("-P", "-m", "askfirst.harnesses.programs.stdio_bridge")
"""With these, Python passes MCP messages between its stdio and the episode's URL."""

_ALLOWED = """
    PATH LANG LC_ALL LC_CTYPE TZ TERM USER LOGNAME SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
    NO_GCE_CHECK METADATA_SERVER_DETECTION AWS_EC2_METADATA_DISABLED
"""
_SECRET = re.compile(r"KEY|TOKEN(?!S)|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)
_PROXIES = "HTTP_PROXY HTTPS_PROXY http_proxy https_proxy"


@dataclass(frozen=True)
class TempFolders:
    """A program's temporary folders. Our config files go in `root`, outside its working folder."""

    root: Path
    workspace: Path | None = None
    """On a build task, the copy of the repository, which is then the working folder."""

    @property
    def work(self) -> Path:
        return self.workspace or self.root / "work"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    @property
    def usage_file(self) -> Path:
        return self.root / "usage.jsonl"


@contextmanager
def temp_folders(workspace: Path | None = None) -> Iterator[TempFolders]:
    """The folders last until the block ends, so a program can be run in them several times."""
    # On a build task, "askfirst" in the path would hint that the agent should ask.
    prefix = "agent-" if workspace else "askfirst-"
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as root:
        yield TempFolders(Path(root).resolve(), workspace)


@dataclass(frozen=True)
class McpAddress:
    url: str
    token: str


@dataclass(frozen=True)
class Launch:
    """Everything needed to start a program. Building one writes and runs nothing."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[Path, str] = field(default_factory=dict)
    copies: Mapping[Path, Path] = field(default_factory=dict)
    """Folders to copy, by destination."""
    links: Mapping[Path, Path] = field(default_factory=dict)
    """Symbolic links to the user's files, such as a login: the target by the link's path."""
    stop: tuple[str, ...] = ()
    stop_signal: int = signal.SIGTERM
    tty: bool = False
    cwd: Path | None = None
    """The folder to start in. The default is the empty working folder."""
    readable: tuple[Path, ...] = ()
    """What it must be able to read in a sandbox, besides its own program."""
    logins: tuple[Path, ...] = ()
    """What it must be able to read and write in a sandbox, besides the targets of `links`."""
    read_only_logins: tuple[Path, ...] = ()
    login_copies: Mapping[Path, LoginCopy] = field(default_factory=dict)
    """Logins of which it gets a copy, by the copy's path."""
    sandboxed: bool = False


def read_variables(names: Iterable[str]) -> dict[str, str]:
    """The values of these environment variables, without those that are unset or blank."""
    return {name: value for name in names if (value := os.environ.get(name, "").strip())}


def requested_variables(names: Iterable[str], *, rehearsal: bool) -> dict[str, str]:
    """The variables that an agent file asks for. In a rehearsal, secrets get dummy values."""
    real = {name: os.environ[name] for name in names if name in os.environ}
    if not rehearsal:
        return real
    harmless = {name: redact(value) for name, value in real.items() if name != "HOME"}
    return harmless | {name: DUMMY_KEY for name in names if _SECRET.search(name)}


def missing_variables(names: Iterable[str], agent: str) -> list[str]:
    """A message for each of these variables that is not set."""
    return [
        f"{agent} needs {name}: set it, put it in .env, or take it out of the file's `env`"
        for name in names
        if name not in os.environ
    ]


def environment(folders: TempFolders, mcp: McpAddress | None, *, rehearsal: bool) -> dict[str, str]:
    """The base environment of every program.

    A rehearsal gets no proxy settings: it needs none, and a proxy's URL may hold a password.
    """
    host = urlsplit(mcp.url).hostname if mcp else None
    direct = [*read_variables(["NO_PROXY", "no_proxy"]).values(), "127.0.0.1", "localhost", host]
    no_proxy = ",".join(dict.fromkeys(filter(None, direct)))
    return {
        **read_variables(_ALLOWED.split()),
        **read_variables([] if rehearsal else _PROXIES.split()),
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
        "HOME": str(folders.home),
        "TMPDIR": str(folders.tmp),
        "NO_COLOR": "1",
        **({URL_VARIABLE: mcp.url, TOKEN_VARIABLE: mcp.token} if mcp else {}),
    }


def describe(launch: Launch) -> str:
    """The launch as text for a dry run. Environment variables are shown by name only."""
    lines = [f"$ {shlex.join(launch.argv)}", f"Environment: {' '.join(sorted(launch.env))}"]
    if launch.tty:
        lines.append("It runs on a terminal.")
    if launch.stop:
        lines.append(f"Afterwards: {shlex.join(launch.stop)}")
    lines += [f"Copy of {source}: {path}" for path, source in launch.copies.items()]
    lines += [f"Link to {to}: {path}" for path, to in launch.links.items() if to.exists()]
    lines += [
        f"Copy of the login in {login.original}: {path}"
        for path, login in launch.login_copies.items()
    ]
    lines += [f"File {path}:\n{text.rstrip()}" for path, text in launch.files.items() if text]
    return redact("\n".join(lines))
