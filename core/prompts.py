"""Prompts are Jinja templates beside the code that uses them.

A line `=== system` or `=== user` starts a message. Files are split before they are filled in,
so no text from outside can start a message of its own.
"""

import re
from collections.abc import MutableMapping
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template, meta

from askfirst.core.calls import Message, Prompt
from askfirst.core.records import digest


def render(template: str, /, **values: object) -> Prompt:
    """Fill in a template, named by its path in the package: `judges/prompts/align.md`."""
    messages = tuple(
        Message.model_validate({"role": role, "content": part.render(values).strip()})
        for role, part in _parts(template)
    )
    return Prompt(messages=messages, templates=hashes(template))


@cache
def hashes(template: str) -> dict[str, str]:
    """The hash of a template and of each one that it includes."""
    text = source(template)
    found = {template: digest(text)}
    for included in meta.find_referenced_templates(_JINJA.parse(text)):
        found |= hashes(included) if included else {}
    return found


def quoted(text: str, tag: str) -> str:
    """Fence other people's text. The tag holds the text's hash, so the text cannot close it."""
    name = f"{tag}-{digest(text)[:8]}"
    return f"<{name}>\n{text}\n</{name}>"


def source(template: str) -> str:
    return files("askfirst").joinpath(template).read_text(encoding="utf-8")


@cache
def _parts(template: str) -> list[tuple[str, Template]]:
    first, *rest = re.split(r"^=== (system|user)\n", source(template), flags=re.MULTILINE)
    parts = list(zip(rest[::2], rest[1::2], strict=True)) or [("user", first)]
    return [(role, _JINJA.from_string(text)) for role, text in parts]


class _Jinja(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """We use none of Jinja's, and copying them took longer than filling in a template."""
        return {}


_JINJA = _Jinja(
    loader=FunctionLoader(source), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_JINJA.filters["quoted"] = quoted
