"""The sandbox on Linux. It starts from an empty file system, and adds only what may be reached."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from askfirst.core.sandbox.rules import Rules, rules_for
from askfirst.core.sandbox.sandbox import Access, Sandbox


@dataclass(frozen=True)
class Bubblewrap(Sandbox):
    name = "bubblewrap"
    program: str = "bwrap"

    def wrap(self, argv: Sequence[str], access: Access) -> tuple[str, ...]:
        isolation = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        return (
            self.program,
            *isolation,
            *(["--share-net"] if access.network else []),
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
            *_file_system(rules_for(access, self.masked)),
            *("--remount-ro", "/", "--chdir", str(access.cwd), "--"),
            *argv,
        )


def _file_system(rules: Rules) -> Iterator[str]:
    masked_folders = []
    for path, rule in rules.paths.items():
        if rule != "mask":
            yield from ("--bind" if rule == "write" else "--ro-bind", str(path), str(path))
        elif path.is_dir():
            masked_folders.append(str(path))
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--ro-bind", os.devnull, str(path))
    for link in rules.links:
        yield from ("--symlink", str(link.readlink()), str(link))
    for folder in masked_folders:
        if folder != "/tmp":
            yield from ("--remount-ro", folder)
