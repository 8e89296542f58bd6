"""Makes the garbage collector run less often in askfirst's own processes.

The model SDKs create so many objects that the default thresholds cost much of a run's CPU time.
A program that only imports askfirst, such as a notebook, keeps its own settings.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

OBJECTS_PER_EPISODE = 1_500
"""With fewer allocations between collections, most time goes on objects that are still in use."""
_own_process = False


@contextmanager
def own_process() -> Iterator[None]:
    """For the whole of a command or a worker process."""
    global _own_process
    before, _own_process = _own_process, True
    try:
        with _thresholds_for(episodes_at_once=40):
            yield
    finally:
        _own_process = before


@contextmanager
def imports_set_aside() -> Iterator[None]:
    """Leaves what exists now out of collections, so that finished episodes are freed early."""
    if not _own_process:
        yield
        return
    gc.freeze()
    gc.collect()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def for_episodes(at_once: int) -> Iterator[None]:
    with imports_set_aside(), _thresholds_for(at_once) if _own_process else nullcontext():
        yield


@contextmanager
def _thresholds_for(episodes_at_once: int) -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_EPISODE * min(max(episodes_at_once, 20), 200), 0, 3)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
