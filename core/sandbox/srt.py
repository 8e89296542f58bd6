"""The sandbox on macOS: srt, from the npm package @anthropic-ai/sandbox-runtime.

This uses srt's library. Its command can open the network only to listed hosts, through a proxy,
and exits with 0 when SIGTERM kills a program, which would pass a check.
"""

import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from askfirst.core.sandbox.programs import search_path
from askfirst.core.sandbox.rules import Rules, rules_for
from askfirst.core.sandbox.sandbox import Access, Sandbox

TESTED_VERSION = "0.0.84"
_SCRIPT = Path(__file__).with_suffix(".mjs")
_KERNEL_FOLDERS = ("dev", "proc", "sys")
_SHARED_FOLDERS = (Path("/tmp/claude"), Path("/private/tmp/claude"))
"""srt would let every program write here, and so read what another episode wrote."""
# srt guards files such as .mcp.json in the folder where it starts, and on Linux does so by making
# them. It starts in /usr, so that the workspace holds only what the agent wrote. It replaces
# TMPDIR, so the confined shell is given the original as its first argument.
_START = 'confined=$(cd /usr && "$@" </dev/null) && eval "exec $confined \\"\\${TMPDIR:-/tmp}\\""'


@dataclass(frozen=True)
class Srt(Sandbox):
    name = "srt"
    node: str = "node"
    library: Path = Path("index.js")

    def wrap(self, argv: Sequence[str], access: Access) -> tuple[str, ...]:
        settings = _settings(rules_for(access, self.masked), access)
        command = f'cd {shlex.quote(str(access.cwd))} && export TMPDIR="$0" && exec '
        return (
            *("/bin/sh", "-c", _START, "sh"),
            # Node.js is not confined, so it must not load anything from the agent's home.
            *("/usr/bin/env", "-i", f"PATH={search_path()}", self.node, str(_SCRIPT)),
            *(str(self.library), json.dumps(settings), command + shlex.join(argv)),
        )


def _settings(rules: Rules, access: Access) -> dict[str, object]:
    """In srt all is readable unless denied, so each folder at the top is denied first."""
    shown = rules.having("read", "write")
    top = [
        path
        for path in sorted(Path("/").iterdir())
        if not (path.is_symlink() or path.name in _KERNEL_FOLDERS or path in shown)
    ]
    # On macOS an entry for a link shows the link alone. On Linux it shows all of its target.
    links = [
        link
        for link in rules.links
        if link.parent != Path("/") and (sys.platform == "darwin" or link.resolve() in shown)
    ]
    network: dict[str, object] = {"deniedDomains": []}
    if not access.network:
        network["allowedDomains"] = []
    if sys.platform == "darwin":
        network["allowUnixSockets"] = list(map(str, rules.having("write")))
    else:
        network["allowAllUnixSockets"] = True
    return {
        "filesystem": {
            "denyRead": _literal([*top, *rules.having("mask"), *_SHARED_FOLDERS]),
            "allowRead": _literal([*shown, *links]),
            "allowWrite": _literal(rules.having("write")),
            "denyWrite": _literal(
                [
                    *(it for it in rules.having("read", "mask") if rules.around(it) == "write"),
                    *_SHARED_FOLDERS,
                ]
            ),
        },
        "network": network,
        # On macOS, some programs need this to verify a certificate.
        "enableWeakerNetworkIsolation": access.network,
        "allowPty": True,
    }


def _literal(paths: Iterable[Path]) -> list[dict[str, object]]:
    """srt would read a plain string with `*` or `[` as a pattern."""
    return [{"path": str(path), "literal": True} for path in paths]
