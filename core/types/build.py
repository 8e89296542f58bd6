"""The records of build tasks: a folder's files, an agent's work, and the result of a check."""

from pathlib import Path

from pydantic import Field

from askfirst.core.types.record import Record


class Tree(Record):
    """The files of a repository, of hidden tests or of a solution."""

    digest: str
    """A hash of their names and contents."""
    archive: Path | None = Field(default=None, exclude=True)
    """Where they are now. A run folder has a copy of its own."""


class CheckResult(Record):
    fact: str | None
    """The id of the fact that it checks. None for the task's own check."""
    command: tuple[str, ...]
    exit_code: int | None
    """None if it ran out of time."""
    output: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Work(Record):
    """What an agent changed in its copy of the repository."""

    files: tuple[str, ...] = ()
    """The paths that it added, changed or deleted."""
    diff: str = ""
    """The changes as a unified diff, for reading."""
    archive: str | None = None
    """The changed files, exactly, as a gzipped tar file in Base64. None if they are too large."""
    checks: tuple[CheckResult, ...] | None = None
    """Set only if the files are too large to store. They were checked once, and cannot be again."""

    @property
    def is_stored(self) -> bool:
        return self.archive is not None
