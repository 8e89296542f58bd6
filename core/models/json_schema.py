"""Converts a pydantic type to a JSON Schema that every provider can enforce."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from askfirst.core.models.backend import Schema

_STRUCTURE = {"type", "properties", "required", "additionalProperties", "items", "enum", "const"}
_NOT_CONSTRAINTS = {"title", "description", "discriminator", "anyOf", "oneOf", "$defs", *_STRUCTURE}
_JSON_TYPES = {str: "string", int: "integer", float: "number"}


@dataclass(frozen=True)
class OutputSchema:
    adapter: TypeAdapter[Any]
    schema: Schema
    enforceable: Schema | None
    """None if providers cannot enforce it: arbitrary keys, tuples, recursion or a top-level list.
    """
    statement: str
    """The schema as text for the prompt."""


class _Unenforceable(Exception):
    pass


@lru_cache(maxsize=256)
def output_schema(kind: Any) -> OutputSchema:
    adapter = TypeAdapter(kind)
    schema = adapter.json_schema()
    try:
        strict = _strict(schema, schema.get("$defs", {}))
    except _Unenforceable:
        strict = {}
    enforceable = strict if strict.get("type") == "object" else None
    return OutputSchema(
        adapter, schema, enforceable, json.dumps(strict or schema, ensure_ascii=False)
    )


def _strict(node: Schema, definitions: dict[str, Schema]) -> Schema:
    """Close objects, require every field, inline $refs and move constraints to descriptions."""
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        if name not in definitions:
            raise _Unenforceable
        beside = {key: value for key, value in node.items() if key != "$ref"}
        others = {key: value for key, value in definitions.items() if key != name}
        return _strict(definitions[name] | beside, others)
    limits = [
        f"{key}: {json.dumps(value)}" for key, value in node.items() if key not in _NOT_CONSTRAINTS
    ]
    words = f"{node.get('description', '')} {'(' + ', '.join(limits) + ')' if limits else ''}"
    return _structure(node, definitions) | ({"description": words.strip()} if words.strip() else {})


def _structure(node: Schema, definitions: dict[str, Schema]) -> Schema:
    match node:
        case {"anyOf": options} | {"oneOf": options}:
            return {"anyOf": [_strict(option, definitions) for option in options]}
        case {"const": value}:
            return _structure({"enum": [value]}, definitions)
        case {"enum": [first, *_] as values}:
            if type(first) in _JSON_TYPES and all(type(v) is type(first) for v in values):
                return {"type": _JSON_TYPES[type(first)], "enum": values}
        case {"type": "object", "properties": fields} if fields:
            if not node.get("additionalProperties"):
                return {
                    "type": "object",
                    "properties": {name: _strict(s, definitions) for name, s in fields.items()},
                    "required": list(fields),
                    "additionalProperties": False,
                }
        case {"type": "array", "items": dict(items)} if "prefixItems" not in node:
            return {"type": "array", "items": _strict(items, definitions)}
        case {"type": "string" | "integer" | "number" | "boolean" | "null" as kind}:
            return {"type": kind}
    raise _Unenforceable
