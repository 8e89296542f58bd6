"""Encodes a rehearsed agent's tool calls in its prompt, for the rehearsal API to play back.

The API stores no state, so it can serve many episodes at once. The number of tool results in a
request determines which call is next.
"""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

_MARK = re.compile(rb"\[\[script:([\w=-]*)\]\]")


class ScriptedCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


def pack(calls: Sequence[tuple[str, dict[str, Any]]]) -> str:
    return f"[[script:{urlsafe_b64encode(json.dumps(calls).encode()).decode()}]]"


def next_call(body: bytes, offered: Sequence[str], done: int) -> ScriptedCall | None:
    """The next scripted call, or None.

    Tools are matched by suffix, since each client adds a prefix.
    """
    marks = _MARK.findall(body) if offered else []
    script = json.loads(urlsafe_b64decode(marks[-1])) if marks else []
    if done >= len(script):
        return None
    tool, arguments = script[done]
    name = next((name for name in offered if name.endswith(tool)), tool)
    return ScriptedCall(f"call_{done}", name, arguments)
