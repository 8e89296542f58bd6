"""Copies Claude Code's login file, which it replaces whenever it refreshes its token."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

_LOGIN = "claudeAiOauth"


def create(original: Path, copy: Path) -> None:
    """The file also holds the user's logins for MCP servers and plugins, which are left out."""
    kept = (_LOGIN, "organizationUuid")
    _write(copy, {name: it for name, it in _read(original).items() if name in kept})


def update(source: Path, destination: Path) -> None:
    login, stored = _read(source)[_LOGIN], _read(destination)
    if login["accessToken"] and login["expiresAt"] > stored[_LOGIN]["expiresAt"]:
        _write(destination, stored | {_LOGIN: login})


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _write(path: Path, content: dict[str, Any]) -> None:
    """Writes the file atomically, readable only by its owner."""
    descriptor, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w") as file:
            json.dump(content, file)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
