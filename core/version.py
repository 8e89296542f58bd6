"""The version of askfirst, which is stored with every run and episode."""

from functools import cache

FIRST_VERSION = "0.1.0"
"""It stored no version, so whatever has none was made by it."""


@cache
def askfirst_version() -> str:
    from importlib.metadata import version

    return version("askfirst")
