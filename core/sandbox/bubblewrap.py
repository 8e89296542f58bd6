"""The sandbox on Linux. It starts from an empty file system, and adds only what may be reached."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from askfirst.core.sandbox.programs import links_in
from askfirst.core.sandbox.sandbox import Access, Sandbox

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store"
_SYSTEM_SETTINGS = """
    resolv.conf hosts host.conf gai.conf nsswitch.conf passwd group localtime timezone os-release
    protocols services mime.types alternatives ld.so.cache ld.so.conf ld.so.conf.d ssl/certs
    ssl/cert.pem ssl/openssl.cnf ca-certificates pki/tls/certs pki/tls/cert.pem pki/ca-trust
    crypto-policies java* python* fonts
"""
_READ, _WRITE, _MASK = "--ro-bind", "--bind", "mask"


@dataclass(frozen=True)
class Bubblewrap(Sandbox):
    program: str = "bwrap"

    def wrap(self, argv: Sequence[str], access: Access) -> tuple[str, ...]:
        isolation = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        return (
            self.program,
            *isolation,
            *(["--share-net"] if access.network else []),
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
            *_file_system(access, (*self.masked, *access.masked)),
            *("--remount-ro", "/", "--chdir", str(access.cwd), "--"),
            *argv,
        )


def _file_system(access: Access, masked: Sequence[Path]) -> Iterator[str]:
    """Mounts each path at its real place, outer ones first, so that the innermost rule holds."""
    settings = (path for name in _SYSTEM_SETTINGS.split() for path in Path("/etc").glob(name))
    readable = [*map(Path, _SYSTEM.split()), *settings, *access.readable]
    rules: dict[Path, str] = {}
    for rule, paths in ((_READ, readable), (_WRITE, access.writable), (_MASK, masked)):
        rules |= {path.resolve(): rule for path in paths if os.path.exists(path)}  # noqa: PTH110

    def rule_around(path: Path) -> str:
        return next((rules[parent] for parent in path.parents if parent in rules), _MASK)

    masked_folders = []
    for path, rule in sorted(rules.items()):
        if rule == rule_around(path):
            continue
        if rule != _MASK:
            yield from (rule, str(path), str(path))
        elif path.is_dir():
            masked_folders.append(str(path))
            yield from ("--tmpfs", str(path))
        else:
            yield from (_READ, os.devnull, str(path))
    links = (link for path in (*readable, *access.writable) for link in links_in(path))
    for link in dict.fromkeys(links):
        if rule_around(link) == _MASK and not link.is_relative_to("/proc"):
            yield from ("--symlink", str(link.readlink()), str(link))
    for folder in masked_folders:
        if folder != "/tmp":
            yield from ("--remount-ro", folder)
