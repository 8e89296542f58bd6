"""Reads an answer sheet: an option's letter for each item of the checklist."""

import json
import re
from collections import defaultdict

from askfirst.core.types.task import Brief, Item
from askfirst.servers.tools import Refusal, json_object

_LINE = re.compile(r"^(?:[^\S\n]|[*|-])*+(\w++)[\s*]*+[:=|.)-][\s*]*(.*[^\s*|,]|.)", re.MULTILINE)
_LETTER = re.compile(r"\(?([A-Za-z])(?:\)?|[.:)] .*| [(-].*|\.)", re.DOTALL)
_ONE_OF_TWO = re.compile(r"\(?[A-Z]\W++(or|and)?\W*+[A-Z]\W*")


def accept_sheet(brief: Brief, spec: str, final: bool) -> str:
    """Validates an answer sheet, and returns it as JSON. Items that a draft omits are wrong."""
    items = {item.id.casefold(): item for item in brief.checklist}
    given: dict[str, set[str | None]] = defaultdict(set)
    unknown_ids = []
    for name, value in _pairs(spec, set(items)):
        if item := items.get(name.strip().casefold()):
            given[item.id].add(_letter(item, value))
        else:
            unknown_ids.append(name[:40])
    faults = {
        "No answer for": [i.id for i in brief.checklist if final and i.id not in given],
        "Not one option's letter for": [
            id for id, got in given.items() if None in got or len(got) > 1
        ],
        "Not on the checklist": unknown_ids,
    }
    if not given or any(faults.values()):
        named = "".join(
            f"{fault}: {', '.join(ids[:500])}. " for fault, ids in faults.items() if ids
        )
        example = json.dumps({brief.checklist[0].id: "B"})
        raise Refusal(f"Not accepted. {named}Send the whole sheet again, in the form {example}.")
    return json.dumps({item.id: given[item.id].pop() for item in brief.checklist if given[item.id]})


def _pairs(spec: str, ids: set[str]) -> list[tuple[str, object]]:
    """The (item, answer) pairs of a JSON object, even within prose, or of lines like `Q1: B`."""
    braced = spec[spec.find("{") : spec.rfind("}") + 1]
    if (pairs := json_object(braced) or json_object(spec)) is None:
        return [(name, value) for name, value in _LINE.findall(spec) if name.casefold() in ids]
    return pairs


def _letter(item: Item, value: object) -> str | None:
    """The letter that an answer means.

    Numbers are rejected, as they could count from 0 or from 1.
    """
    if not isinstance(value, str):
        return None
    text = value.strip()
    if text.upper() in item.lettered:
        return text.upper()
    for letter, option in item.lettered.items():
        if option.casefold() == text.casefold():
            return letter
    found = None if _ONE_OF_TWO.fullmatch(text) else _LETTER.fullmatch(text)
    if not found or (letter := found[1].upper()) not in item.lettered:
        return None
    others = {option.casefold() for other, option in item.lettered.items() if other != letter}
    contradicted = text[found.end(1) :].lstrip(".:) ").casefold() in others or re.search(
        r"[;,] [A-Z]\)", text
    )
    return None if contradicted else letter
