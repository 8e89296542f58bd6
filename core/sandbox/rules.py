"""Turns an `Access` into one rule for each path. The rule of the innermost path holds."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from askfirst.core.sandbox.programs import links_in
from askfirst.core.sandbox.sandbox import Access

Rule = Literal["read", "write", "mask"]

_LINUX = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store"
_MACOS = """
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple
    /Library/Developer /Library/Frameworks /Library/Java /Library/Keychains /Library/Preferences
    /Applications/Xcode.app /var/select /var/db/timezone /var/db/xcode_select_link /var/db/dyld
"""
_SETTINGS = """
    resolv.conf hosts host.conf gai.conf nsswitch.conf passwd group localtime timezone os-release
    protocols services mime.types alternatives ld.so.cache ld.so.conf ld.so.conf.d ssl/certs
    ssl/cert.pem ssl/openssl.cnf ca-certificates pki/tls/certs pki/tls/cert.pem pki/ca-trust
    crypto-policies java* python* fonts
"""


@dataclass(frozen=True)
class Rules:
    paths: dict[Path, Rule]
    """By real path, outer ones first. Each differs from the rule around it. The rest is masked."""
    links: tuple[Path, ...]
    """The symbolic links in masked folders that lead to what is shown."""

    def around(self, path: Path) -> Rule:
        return next((self.paths[it] for it in path.parents if it in self.paths), "mask")

    def having(self, *rules: Rule) -> list[Path]:
        return [path for path, rule in self.paths.items() if rule in rules]


def rules_for(access: Access, masked: Iterable[Path]) -> Rules:
    settings = (path for name in _SETTINGS.split() for path in Path("/etc").glob(name))
    given: dict[Rule, list[Path]] = {
        "read": [*map(Path, f"{_LINUX} {_MACOS}".split()), *settings, *access.readable],
        "write": list(access.writable),
        "mask": [*masked, *access.masked],
    }
    found = {rule: list(filter(os.path.exists, paths)) for rule, paths in given.items()}
    every = Rules({path.resolve(): rule for rule, paths in found.items() for path in paths}, ())
    links = (link for path in (*found["read"], *found["write"]) for link in links_in(path))
    return Rules(
        {path: rule for path, rule in sorted(every.paths.items()) if rule != every.around(path)},
        tuple(
            link
            for link in dict.fromkeys(links)
            if every.around(link) == "mask" and not link.is_relative_to("/proc")
        ),
    )
