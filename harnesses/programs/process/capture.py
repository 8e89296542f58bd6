"""Keeps the start and the end of a program's output, however much it prints."""

import time
from collections import deque
from collections.abc import Callable

LONGEST_LINE = 16 * 2**20


class Capture:
    """`on_line` hears every line, also those that are not kept."""

    def __init__(self, size: int, on_line: Callable[[str], None]) -> None:
        self._half = size // 2
        self._on_line = on_line
        self._open = bytearray()
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self._left_out = 0
        self.last_fed = float("-inf")
        """When output last came, on the monotonic clock."""

    @property
    def text(self) -> str:
        gap = [f"[{self._left_out} characters left out]\n"] if self._left_out else []
        return "".join([*self._head, *gap, *self._tail])

    def feed(self, chunk: bytes) -> None:
        self.last_fed = time.monotonic()
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._open += end + b"\n"
            self.flush()
        self._open += rest
        if len(self._open) > LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        if line := self._open.decode(errors="replace"):
            self._open.clear()
            self._on_line(line)
            self._keep(line)

    def _keep(self, line: str) -> None:
        if (excess := len(line) - self._half // 2) > 0:
            line = f"{line[:-excess]}[{excess} characters left out]\n"
        if not self._tail and self._head_size + len(line) <= self._half:
            self._head.append(line)
            self._head_size += len(line)
            return
        self._tail.append(line)
        self._tail_size += len(line)
        while self._tail_size > self._half:
            dropped = len(self._tail.popleft())
            self._tail_size -= dropped
            self._left_out += dropped
