"""Starts a worker."""

import os

import anyio

from askfirst.core.gc_tuning import own_process

if __name__ == "__main__":
    # Agents print and read as they like, so the pipes move off the standard streams.
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with own_process():
        from askfirst.harnesses.python.worker import work

        anyio.run(work, *pipes, backend_options={"use_uvloop": True})
