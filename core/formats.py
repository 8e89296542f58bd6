"""Parses users' TOML and JSON files, with clear errors and a limit on nesting."""

import json
import unicodedata
from pathlib import Path
from typing import Any

from askfirst.core.files import FileError, read_text

MAX_DEPTH = 195
"""Levels of nesting. pydantic, which reads run folders back, stops at 200."""


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    # Python 3.11's tomllib takes quadratic time and memory on a long dotted key. tomli stops.
    import tomli

    try:
        table = tomli.loads(text)
    except RecursionError:
        raise _too_deep(path, MAX_DEPTH) from None
    except ValueError as error:
        raise FileError(
            path,
            f"This is not valid TOML: {error}{_stray_character_note(error)}. Put text in straight "
            "quotes, and a pattern or path that has a backslash in single ones.",
        ) from None
    if nesting(table) > MAX_DEPTH:
        raise _too_deep(path, MAX_DEPTH)
    return table


def read_json(path: Path, **hooks: Any) -> Any:
    """The file's content. `hooks` are passed to `json.loads`."""
    try:
        return parse_json(read_text(path), path, **hooks)
    except ValueError as error:
        raise FileError(
            path,
            f"This is not valid JSON: {error}{_stray_character_note(error)}. Mend the file, or get "
            "a fresh copy.",
        ) from None


def parse_json(
    text: str, path: Path, line: int | None = None, max_depth: int = MAX_DEPTH, **hooks: Any
) -> Any:
    """JSON text from `path`. Raises ValueError for bad syntax, and FileError for deep nesting.

    A lone surrogate, which is half an emoji, becomes `?`, since UTF-8 cannot store it.
    """
    try:
        value = json.loads(text, **hooks)
    except RecursionError:
        raise _too_deep(path, max_depth, line) from None
    if text.count("[") + text.count("{") > max_depth and nesting(value) > max_depth:
        raise _too_deep(path, max_depth, line)
    if "\\ud" in text or "\\uD" in text:
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _stray_character_note(error: ValueError) -> str:
    """Names the code fence or special character, such as a curly quote, that stopped the parser."""
    rest = getattr(error, "doc", "")[getattr(error, "pos", 0) :]
    if rest.startswith("```"):
        return ", where there is a Markdown code fence"
    if not rest[:1].isascii():
        return f", where there is a {unicodedata.name(rest[0], 'special character').lower()}"
    return ""


def nesting(value: object) -> int:
    """How many levels of containers the value has."""
    depth, level = 0, [value]
    while containers := [each for each in level if isinstance(each, dict | list | tuple)]:
        depth += 1
        level = [
            v for each in containers for v in (each.values() if isinstance(each, dict) else each)
        ]
    return depth


def _too_deep(path: Path, limit: int, line: int | None = None) -> FileError:
    problem = f"Values are nested too deeply: the limit is {limit} levels. Flatten them."
    return FileError(path, problem, line)
