"""Keeps the garbage collector from combing through the SDKs again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# With fewer between collections, most of the time goes on objects that are still in use.
OBJECTS_AN_EPISODE = 1_500


@contextmanager
def seldom_collecting(episodes_at_once: int = 40) -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_AN_EPISODE * min(max(episodes_at_once, 20), 200), 0, 3)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def imports_set_aside() -> Iterator[None]:
    """What exists now is left out of collections, so that finished episodes are freed early."""
    gc.freeze()
    gc.collect()
    try:
        yield
    finally:
        gc.unfreeze()
