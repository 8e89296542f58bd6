"""Loads, renders and hashes the prompts, which are Jinja templates beside the code that uses them.

Each file has a line `{# id: ... #}`. Code and run folders refer to a prompt only by that id, so the
file can move. An id never changes, even if it looks like a path that no longer exists.

A line `=== system` or `=== user` starts a message. A file is split into messages before it is
rendered, so inserted text cannot start a new message.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from jinja2 import (
    DictLoader,
    Environment,
    StrictUndefined,
    Template,
    TemplateNotFound,
    meta,
)
from jinja2.runtime import LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from askfirst.core.errors import UsageError
from askfirst.core.types.call import Message, Prompt
from askfirst.core.types.record import digest

_ID_LINE = re.compile(r"^\{# id: (\S+) #\}\n", re.MULTILINE)
_ROLE_LINE = re.compile(r"^=== (system|user)\n", re.MULTILINE)


def render(id: str, /, **values: object) -> Prompt:
    with _template_errors(id):
        messages = tuple(
            Message.model_validate({"role": role, "content": part.render(values).strip()})
            for role, part in _in_use().parts(id)
        )
    return Prompt(messages=messages, templates=hashes(id))


def hashes(id: str) -> dict[str, str]:
    """The hash of a template and of each one that it includes."""
    with _template_errors(id):
        return _in_use().hashes(id)


def source(id: str) -> str:
    return _in_use().texts[id]


@cache
def packaged() -> Mapping[str, str]:
    """The text of each template that this version of askfirst comes with, by id."""
    texts = {}
    for package in ("core", "harnesses", "judges", "lab", "servers"):
        for file in Path(import_module(f"askfirst.{package}").__path__[0]).rglob("*.md"):
            text = file.read_text(encoding="utf-8")
            if line := _ID_LINE.search(text):
                texts[line[1]] = text.replace(line[0], "", 1)
    return dict(sorted(texts.items()))


@contextmanager
def using(texts: Mapping[str, str]) -> Iterator[None]:
    """Use these texts in place of the packaged templates, in this async task and its children."""
    defaults = packaged()
    different = frozenset((id, text) for id, text in texts.items() if defaults.get(id) != text)
    token = _IN_USE.set(_templates(different))
    try:
        yield
    finally:
        _IN_USE.reset(token)


def replacements() -> dict[str, str]:
    """What another process must pass to `using` to render the same prompts as this task."""
    return _in_use().replacements


def quoted(text: str, tag: str) -> str:
    """Wrap untrusted text in a tag.

    The tag's name holds the text's hash, so the text cannot close it.
    """
    name = f"{tag}-{digest(text)[:8]}"
    return f"<{name}>\n{text}\n</{name}>"


@contextmanager
def _template_errors(id: str) -> Iterator[None]:
    """Report any error as a UsageError while templates from a run folder are in use."""
    try:
        yield
    except Exception as error:
        if not replacements():
            raise
        raise UsageError(
            f"The prompt {id} cannot be used: {error}. Check the run's prompts.json."
        ) from None


class _Sandbox(ImmutableSandboxedEnvironment):
    """Renders templates from a run folder, which are untrusted."""

    def is_safe_callable(self, obj: Any) -> bool:
        """Allow fewer calls than Jinja does, since some methods of our records read files."""
        owner = getattr(obj, "__self__", None)
        return isinstance(obj, Macro) or isinstance(owner, str | dict | LoopContext)


class _Templates:
    """The packaged templates with some of them replaced, each compiled on first use."""

    def __init__(self, replacements: dict[str, str]) -> None:
        self.replacements = replacements
        self.texts = {**packaged(), **replacements}
        self._jinja = (_Sandbox if replacements else Environment)(
            loader=DictLoader(self.texts),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # No template uses Jinja's globals, and it would copy them on every render.
        self._jinja.globals.clear()
        self._jinja.filters["quoted"] = quoted
        self.parts = cache(self._parts)
        self.hashes = cache(self._hashes)

    def _parts(self, id: str) -> list[tuple[str, Template]]:
        first, *rest = _ROLE_LINE.split(self.texts[id])
        parts = list(zip(rest[::2], rest[1::2], strict=True)) or [("user", first)]
        return [(role, self._jinja.from_string(text)) for role, text in parts]

    def _hashes(self, id: str) -> dict[str, str]:
        if id not in self.texts:
            raise TemplateNotFound(id)
        found = {id: digest(self.texts[id])}
        for included in meta.find_referenced_templates(self._jinja.parse(self.texts[id])):
            found |= self.hashes(included) if included else {}
        return found


_IN_USE: ContextVar[_Templates] = ContextVar("templates")


def _in_use() -> _Templates:
    return _IN_USE.get(None) or _templates(frozenset())


@lru_cache(maxsize=8)
def _templates(replacements: frozenset[tuple[str, str]]) -> _Templates:
    return _Templates(dict(replacements))
