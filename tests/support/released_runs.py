"""Comparing today's behaviour with what a release left in `tests/surface`."""

import hashlib
import json

import pytest


def within(frozen, now):
    """Whether all that was frozen is still there, with the same values."""
    if isinstance(frozen, dict):
        return all(name in now and within(value, now[name]) for name, value in frozen.items())
    if isinstance(frozen, list):
        return len(frozen) == len(now) and all(map(within, frozen, now))
    return now == (pytest.approx(frozen) if isinstance(frozen, float) else frozen)


def fingerprints(requests):
    """A hash of each request: its model, messages and settings."""
    texts = (json.dumps(request, sort_keys=True) for request in requests)
    return sorted(hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts)
