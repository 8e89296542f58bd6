"""Read a reply's text: set its reasoning apart, and find its JSON. Nothing is ever repaired."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from askfirst.core.models.reasoning import split_marked_reasoning, without_control_tokens

T = TypeVar("T")

_NAME = "(?:think|thinking|thought)"
_TAG = re.compile(
    # A spec about reasoning models may name the tags: as code, in quotes or inside a sentence.
    rf"""`</?{_NAME}>[^`\n]*` | "</?{_NAME}>"
    | (?<=\w[ ]) <{_NAME}> (?:[ .…]*|[ ]and[ ]) </{_NAME}>
    | (?<=\w[ ]) </?{_NAME}> (?=[ ](?:tag|block|token|marker|section)s?\b|[,.]\s)
    | <(?P<slash>/?){_NAME}>""",
    re.IGNORECASE | re.VERBOSE,
)
_FENCE = re.compile(r"\A```\w*\s")
_MOST_TRIES = 200
"""Each try at JSON may read the whole reply, so endless tries would take quadratic time."""
_OPENING = re.compile(r"""(?P<surely_json>(?:\[\s*+){0,50}+\{\s*+(?:["'}]|\w+\s*:)|\[\s*")|\[""")
# Models often put real line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


def split_reasoning(text: str) -> tuple[str, str]:
    """The reply proper, and the reasoning that was written into it."""
    reply, marked = (text, "") if _whole_json(text) else split_marked_reasoning(text)
    reply, tagged = _split_think_tags(reply)
    reasoning = "\n\n".join(filter(None, (marked, tagged)))
    return without_control_tokens(reply, bool(reasoning)), reasoning


def _split_think_tags(text: str) -> tuple[str, str]:
    reply: list[str] = []
    reasoning: list[str] = []
    position, inside = 0, False
    for tag in _TAG.finditer(text):
        if tag["slash"] is None:
            continue
        if not inside and len(reasoning) < _MOST_TRIES and _whole_json(text[position:]):
            break
        (reasoning if inside else reply).append(text[position : tag.start()])
        if tag["slash"] and not inside:
            # The chat template opened the tag, so everything so far was reasoning.
            reasoning += reply
            reply = []
        position, inside = tag.end(), not tag["slash"]
    (reasoning if inside else reply).append(text[position:])
    return "".join(reply).strip(), "\n\n".join(filter(None, map(str.strip, reasoning)))


def read_json(text: str, adapter: TypeAdapter[T]) -> T:
    """The one value of the right shape in the text. Otherwise ValueError, with a complaint."""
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
            # Searching on could find a whole part of a broken answer, and take it for the answer.
            failures += 1
            hopeless = isinstance(error, RecursionError) or failures > _MOST_TRIES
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
