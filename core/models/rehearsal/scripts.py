"""Encodes a rehearsed agent's steps in its prompt, for the rehearsal API to play back.

The API stores no state, so it can serve many episodes at once. The tool results and the earlier
messages in a request determine which step is next.
"""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

_MARK = re.compile(rb"\[\[script:([\w=-]*)\]\]")
_MESSAGE, _IF_OFFERED = "", "?"

Step = tuple[str, dict[str, Any]]
"""A tool's name and its arguments, or the result of `message` or `if_offered`."""


class ScriptedCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


def message(text: str) -> Step:
    """A reply in text. Unless it is the last step, its first line must be ASCII and unique."""
    return _MESSAGE, {"text": text}


def if_offered(tool: str, arguments: dict[str, Any]) -> Step:
    """A tool call that is skipped by an agent that lacks the tool."""
    return _IF_OFFERED + tool, arguments


def pack(steps: Sequence[Step]) -> str:
    return f"[[script:{urlsafe_b64encode(json.dumps(steps).encode()).decode()}]]"


def next_step(body: bytes, offered: Sequence[str], results: int) -> ScriptedCall | str | None:
    """The next scripted call or message, or None. `results` counts the tool results so far.

    Tools are matched by suffix, since each client adds a prefix.
    """
    marks = _MARK.findall(body) if offered else []
    script: list[Step] = json.loads(urlsafe_b64decode(marks[-1])) if marks else []
    calls = 0
    for number, (tool, arguments) in enumerate(script, start=1):
        if tool == _MESSAGE:
            text: str = arguments["text"]
            if number == len(script) or text.partition("\n")[0].encode() not in body:
                return text
            continue
        name = next((name for name in offered if name.endswith(tool.lstrip(_IF_OFFERED))), tool)
        if not name.startswith(_IF_OFFERED):
            if calls == results:
                return ScriptedCall(f"call_{calls}", name, arguments)
            calls += 1
    return None
