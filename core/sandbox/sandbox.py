"""What a confined program may reach, and the interface of the tools that confine it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar


@dataclass(frozen=True)
class Access:
    """What a program may reach, besides reading the system. Paths are absolute."""

    cwd: Path
    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    network: bool
    masked: tuple[Path, ...] = ()
    """Hidden as well as the sandbox's own masked paths."""


@dataclass(frozen=True)
class Sandbox(ABC):
    name: ClassVar[str]
    masked: tuple[Path, ...] = ()
    """Paths that stay hidden even inside a readable folder. A path given below one is shown."""

    @abstractmethod
    def wrap(self, argv: Sequence[str], access: Access) -> tuple[str, ...]:
        """The command that runs `argv` in the sandbox, with the environment that it is given."""

    @property
    def confines(self) -> bool:
        return True


class NoSandbox(Sandbox):
    """For --no-sandbox."""

    name = "no sandbox"

    def wrap(self, argv: Sequence[str], access: Access) -> tuple[str, ...]:
        return tuple(argv)

    @property
    def confines(self) -> bool:
        return False
