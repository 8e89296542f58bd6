"""A pipe to a program's stdin, for programs that are written to while they run."""

import os
from contextlib import suppress

import anyio


class StdinPipe:
    def __init__(self) -> None:
        self.read_end, self._write_end = os.pipe()
        os.set_blocking(self._write_end, False)
        self._open = {self.read_end, self._write_end}
        self._lock = anyio.Lock()

    async def send(self, line: str) -> None:
        """Does nothing once the program has exited or the pipe is closed."""
        data = f"{line}\n".encode(errors="replace")
        async with self._lock:
            with suppress(BrokenPipeError, anyio.ClosedResourceError):
                while data and self._write_end in self._open:
                    await anyio.wait_writable(self._write_end)
                    with suppress(BlockingIOError):
                        data = data[os.write(self._write_end, data) :]

    def close_read_end(self) -> None:
        """For when the program has its own copy, so that its exit breaks the pipe."""
        self._close(self.read_end)

    def close(self) -> None:
        if self._write_end in self._open:
            anyio.notify_closing(self._write_end)
        self._close(self._write_end)
        self._close(self.read_end)

    def _close(self, end: int) -> None:
        if end in self._open:
            self._open.remove(end)
            os.close(end)
