"""Keeps the garbage collector from combing through the SDKs again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(10_000, 5, 20)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
