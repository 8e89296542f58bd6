"""Turns a refused tool call into an event that is safe to store, whatever the agent sent."""

import json
from typing import Any

from askfirst.core.types.event import Refused

MAX_STORED_CHARACTERS = 100_000
MAX_STORED_BRACKETS = 100


def refused_call(tool: str, arguments: dict[str, Any], reason: str) -> Refused:
    return Refused(tool=tool[:100], arguments=_storable(arguments), reason=reason)


def _storable(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments that are huge, or may be nested too deeply to be read back, are kept as text."""
    text = json.dumps(arguments)
    if len(text) > MAX_STORED_CHARACTERS or text.count("[") + text.count("{") > MAX_STORED_BRACKETS:
        return {"cut": text[:MAX_STORED_CHARACTERS]}
    return arguments
