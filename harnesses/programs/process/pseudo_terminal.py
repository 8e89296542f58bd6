"""Runs a program on a pseudo-terminal, types the prompt into it and forwards its output."""

import os
import sys
import termios
import threading
from contextlib import suppress

import pexpect

END = b"\x04"
# A terminal drops what does not fit in its line buffer, which on macOS holds 1,024 bytes.
MAX_LINE_BYTES = 1000


class PseudoTerminal:
    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, prompt: bytes) -> None:
        try:
            self._child = pexpect.spawn(
                argv[0], argv[1:], env=env, cwd=cwd, echo=False, preexec_fn=_disable_control_keys
            )
        except pexpect.ExceptionPexpect as error:
            raise OSError(str(error)) from None
        assert self._child.pid
        self.pid: int = self._child.pid
        self._printing = threading.Thread(target=self._print, daemon=True)
        self._printing.start()
        threading.Thread(target=self._type, args=[prompt], daemon=True).start()

    def wait(self) -> int:
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return 1

    def drain(self) -> None:
        self._printing.join(timeout=2)

    def _type(self, prompt: bytes) -> None:
        """Type the prompt, then the end-of-file key.

        A long line is sent in parts. In the middle of a line, the end-of-file key flushes the
        terminal's buffer without adding a character.
        """
        self._child.delaybeforesend = None
        with suppress(OSError):
            for line in prompt.replace(END, b"").removesuffix(b"\n").split(b"\n"):
                while len(line) > MAX_LINE_BYTES:
                    self._child.send(line[:MAX_LINE_BYTES] + END)
                    line = line[MAX_LINE_BYTES:]
                self._child.send(line + b"\n")
            self._child.send(END)

    def _print(self) -> None:
        with suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            while output := os.read(self._child.child_fd, 65536):
                stdout.write(output)
                stdout.flush()


def _disable_control_keys() -> None:
    """Stop the terminal from treating prompt characters as interrupt, pause or erase keys."""
    inputs, outputs, control, local, *speeds, keys = termios.tcgetattr(0)
    inputs &= ~(termios.IXON | termios.ICRNL)
    outputs &= ~termios.ONLCR
    local &= ~(termios.ISIG | termios.IEXTEN)
    keys[termios.VERASE] = keys[termios.VKILL] = os.fpathconf(0, "PC_VDISABLE")
    termios.tcsetattr(0, termios.TCSANOW, [inputs, outputs, control, local, *speeds, keys])
