"""Turns an ACP agent's form into questions, and the user's replies into the form's values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askfirst.core.text import bare_words
from askfirst.core.types.event import Question
from askfirst.core.types.task import lettered

Schema = Mapping[str, Any]
Value = str | int | float | bool | list[str]

_FREE_TEXT_SUFFIXES = ("_custom", "_note", "_other")
"""A field named after a choice, with one of these, takes an answer in the user's own words."""
_NEGATION = re.compile(r"\b(?:no|not|never|neither|nor|t|without|rather than|instead of)\b")


@dataclass(frozen=True)
class FormQuestion:
    question: Question
    name: str
    schema: Schema
    required: bool
    free_text_field: str | None

    def values(self, reply: str) -> dict[str, Value] | None:
        """The fields to fill in, or None if the reply does not fit them beyond doubt."""
        if self.free_text_field and not self.required:
            return {self.free_text_field: reply}
        if (value := _value(self.schema, reply, f"{self.question.text} {self.name}")) is None:
            value = _other_choice(self.schema) if self.free_text_field else None
        if value is None:
            return None
        return {self.name: value} | ({self.free_text_field: reply} if self.free_text_field else {})


def questions_in(message: str, form: Schema) -> list[FormQuestion]:
    """One question for each field. A form with no fields asks its message, and takes no value."""
    fields: Mapping[str, Schema] = form.get("properties") or {"": {}}
    free_text = {
        name: name + suffix
        for name in fields
        for suffix in _FREE_TEXT_SUFFIXES
        if fields.get(name + suffix, {}).get("type") == "string"
    }
    asked = {name: field for name, field in fields.items() if name not in free_text.values()}
    return [
        FormQuestion(
            Question(
                text=_text(message, name, field, alone=len(asked) == 1),
                options=tuple(_choices(field).values()),
            ),
            name,
            field,
            name in (form.get("required") or ()),
            free_text.get(name),
        )
        for name, field in asked.items()
    ]


def _text(message: str, name: str, field: Schema, *, alone: bool) -> str:
    """Agents put a question in the message, the title or the description, and a label elsewhere."""
    own = [text.strip() for text in (field.get("title"), field.get("description")) if text]
    if asking := [text for text in ([message, *own] if alone else own) if "?" in text]:
        return asking[0]
    label = ": ".join(dict.fromkeys(own)) or ("" if alone and message else name.replace("_", " "))
    return f"{message} ({label})".strip() if message and label else message or label or "?"


def _choices(field: Schema) -> dict[str, str]:
    """The text of each choice, by its value."""
    field = field.get("items") or field
    titled = field.get("oneOf") or field.get("anyOf") or ()
    return {value: value for value in field.get("enum") or ()} | {
        choice["const"]: choice.get("title") or choice["const"] for choice in titled
    }


def _value(field: Schema, reply: str, question: str) -> Value | None:
    kind = field.get("type")
    if choices := _choices(field):
        picked = _picked(choices, reply)
        if kind == "array":
            return picked or None
        return picked[0] if len(picked) == 1 else None
    if kind == "boolean":
        said = re.match(r"(?i)(yes|no)(?:[.,!]|$)", reply)
        return said[1].lower() == "yes" if said else None
    if kind in ("integer", "number"):
        return _number(reply, kind, question)
    return reply if kind == "string" else None


def _picked(choices: Mapping[str, str], reply: str) -> list[str]:
    """The choices that a reply picks: by the letters that it opens with, or else by their words."""
    if letters := re.match(r"(?:\S+: )?([A-Z](?:, [A-Z])*)\.", reply):
        by_letter = lettered(choices)
        return [by_letter[letter] for letter in letters[1].split(", ") if letter in by_letter]
    words = f" {bare_words(reply)} "
    named = [value for value, text in choices.items() if f" {bare_words(text)} " in words]
    return [] if _NEGATION.search(words) else named


def _other_choice(field: Schema) -> str | None:
    others = (
        value
        for value, text in _choices(field).items()
        if bare_words(text).startswith(("other", "none of"))
    )
    return next(others, None)


def _number(reply: str, kind: str, question: str) -> Value | None:
    """The reply's only number. None if it is followed by a word that may be another unit."""
    found = re.findall(r"(-?\d+(?:[.,:]\d+)*) ?([^\W\d]*)", reply)
    if len(found) != 1 or _NEGATION.search(bare_words(reply)):
        return None
    ((number, unit),) = found
    words = {word.removesuffix("s") for word in bare_words(question).split() if word != "s"}
    if unit and unit.casefold().removesuffix("s") not in words:
        return None
    if re.fullmatch(r"-?\d+", number):
        return int(number)
    return float(number) if kind == "number" and re.fullmatch(r"-?\d+\.\d+", number) else None
