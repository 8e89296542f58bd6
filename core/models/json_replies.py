"""Extracts the JSON value from a model's reply and validates it. Broken JSON is never repaired."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

_FENCE = re.compile(r"\A```\w*\s")
_MAX_TRIES = 200
"""Each decoding attempt may read the whole reply, so this limit avoids quadratic time."""
_OPENING = re.compile(r"""(?P<surely_json>(?:\[\s*+){0,50}+\{\s*+(?:["'}]|\w+\s*:)|\[\s*")|\[""")
# Models often put real line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


def is_json(text: str) -> bool:
    """Whether the whole text is one JSON value, with or without a code fence."""
    return bool(_whole_json(text))


def read_json(text: str, adapter: TypeAdapter[T]) -> T:
    """The one valid JSON value in the text. If there is none, or several, raise ValueError."""
    found = {json.dumps(value) for value in _whole_json(text) or _embedded_json(text)}
    if not found:
        raise ValueError("The reply holds no JSON.")
    fitting: list[T] = []
    errors: list[ValidationError] = []
    for candidate in sorted(found, key=len, reverse=True):
        try:
            fitting.append(adapter.validate_json(candidate))
        except ValidationError as error:
            errors.append(error)
    if not fitting:
        raise ValueError(_complaint(errors[0]))
    if len(fitting) > 1:
        raise ValueError("The reply holds several different JSON answers. Give exactly one.")
    return fitting[0]


def _whole_json(text: str) -> list[object]:
    with suppress(ValueError, RecursionError):
        return [_DECODER.decode(_FENCE.sub("", text.strip()).removesuffix("```"))]
    return []


def _embedded_json(text: str) -> Iterator[object]:
    position = failures = 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            # Stop at broken JSON, or a valid part inside it could be mistaken for the answer.
            failures += 1
            hopeless = isinstance(error, RecursionError) or failures > _MAX_TRIES
            if opening["surely_json"] or hopeless:
                raise ValueError(f"The JSON is broken or unfinished: {error}.") from None
            position = opening.end()
        else:
            yield value


def _complaint(error: ValidationError) -> str:
    faults = (
        f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}"
        for fault in error.errors()[:10]
    )
    return f"The JSON does not fit the schema. {'; '.join(faults)}."
