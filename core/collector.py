"""Keeps the garbage collector from combing through the SDKs again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(10_000, 2, 5)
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
