"""Builds stand-in replies for rehearsals, and encodes them in the prompt for the rehearsal API.

The prompt is used because it can hold a reply of any size, and every backend passes it on.
"""

import math
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode

from pydantic import JsonValue

from askfirst.core.models.backend import Schema

PLAIN = "This is a rehearsal reply."

_MARK = re.compile(rb"\[\[stand-in:([\w=-]*)\]\]")
_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00",
    "duration": "PT1S",
    "email": "someone@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
}


def pack(stand_in: str) -> str:
    return f"[[stand-in:{urlsafe_b64encode(stand_in.encode(errors='replace')).decode()}]]"


def unpack(body: bytes) -> str:
    """The stand-in in a request's body, whatever its wire format."""
    marks = _MARK.findall(body)
    return urlsafe_b64decode(marks[-1]).decode() if marks else PLAIN


def example(node: Schema, definitions: dict[str, Schema], depth: int = 0) -> JsonValue:
    """A value that fits the schema. Regex patterns and custom validators are not supported."""

    def inner(child: Schema) -> JsonValue:
        return example(child, definitions, depth + 1)

    # End a recursive type: below this depth, use the smallest value that the schema allows.
    deep = depth > 8
    match node:
        case {"const": value} | {"examples": [value, *_]} | {"enum": [value, *_]}:
            fixed: JsonValue = value
            return fixed
        case {"$ref": reference}:
            return inner(definitions[reference.rpartition("/")[2]])
        case {"anyOf": options} | {"oneOf": options}:
            return inner(
                min(options, key=lambda o: "$ref" in o or "items" in o) if deep else options[0]
            )
        case {"type": "object"}:
            fields = node.get("properties", {})
            return {name: inner(fields[name]) for name in node.get("required", [])}
        case {"type": "array", "prefixItems": items}:
            return [inner(item) for item in items]
        case {"type": "array"}:
            count = min(
                max(node.get("minItems", 0), 0 if deep else 1), node.get("maxItems", math.inf)
            )
            return [inner(node.get("items", {})) for _ in range(count)]
        case {"type": "integer" | "number"}:
            return _number(node)
        case {"type": "boolean"}:
            return True
        case {"type": "null"}:
            return None
        case {"format": name} if name in _FORMATS:
            return _FORMATS[name]
    return PLAIN.ljust(node.get("minLength", 0), ".")[: node.get("maxLength")]


def _number(node: Schema) -> float:
    low: float = max(node.get(key, -math.inf) for key in ("minimum", "exclusiveMinimum"))
    high: float = min(node.get(key, math.inf) for key in ("maximum", "exclusiveMaximum"))
    step: float = node.get("multipleOf", 1)
    if low > -math.inf:
        value = (math.floor(low / step) + 1) * step
    else:
        value = min(step, (math.ceil(high / step) - 1) * step) if high < math.inf else step
    if value < high or value == node.get("maximum"):
        return value
    return low if "minimum" in node else (low + high) / 2
