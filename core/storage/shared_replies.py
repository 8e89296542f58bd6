"""Stores the model replies that a run pays for once, and that any of its episodes may reuse."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from askfirst.core.files import write_atomically
from askfirst.core.secrets import redact
from askfirst.core.storage.claims import claim

_TEXT = TypeAdapter(str)


class SharedReplies:
    """`shared/` in a run folder. Without a folder, replies are shared only within this process."""

    def __init__(self, run: Path | None = None) -> None:
        self._run = run
        self._in_memory: dict[str, str] = {}
        self._claimed: set[str] = set()

    def get(self, key: str) -> str | None:
        """None if there is no such reply yet, or its file is damaged."""
        if self._run:
            with suppress(OSError, ValidationError):
                return _TEXT.validate_json(_file(self._run, key).read_bytes())
        return self._in_memory.get(key)

    def put(self, key: str, reply: str) -> None:
        """A reply that cannot be written is kept in memory, so that it is not paid for again."""
        if self._run:
            with suppress(OSError):
                write_atomically(_file(self._run, key), _TEXT.dump_json(redact(reply)))
                return
        self._in_memory[key] = reply

    @contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Yields False if another episode, of any process, is getting this reply now."""
        if key in self._claimed:
            yield False
            return
        lock = claim(self._run / "locks", f"reply {key}") if self._run else nullcontext(True)
        with lock as claimed:
            if not claimed:
                yield False
                return
            self._claimed.add(key)
            try:
                yield True
            finally:
                self._claimed.remove(key)


def _file(run: Path, key: str) -> Path:
    return run / "shared" / f"{key}.json"
