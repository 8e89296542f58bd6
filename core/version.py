"""The version of askfirst, which is stored with every run and episode."""

from functools import cache

FIRST_VERSION = "0.1.0"
"""The first release stored no version, so a record without one comes from it."""


@cache
def askfirst_version() -> str:
    from importlib.metadata import version

    return version("askfirst")
