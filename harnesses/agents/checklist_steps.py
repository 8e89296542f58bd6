"""Steps shared by checklist agents: asking about items, reading priors and submitting answers."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.python.tools import Tools


def chosen_letter(item: Item, reply: str) -> str | None:
    """The option letter in a reply of the form `ID: B. ...`, or None if the user chose none."""
    found = re.match(rf"{re.escape(item.id)}: ([A-Z])\.", reply)
    return found[1] if found else None


async def ask_item(tools: Tools, item: Item, thought: str | None = None) -> str | None:
    return chosen_letter(item, await tools.ask_user(item.question, item=item.id, thought=thought))


async def ask_items(tools: Tools, items: Iterable[Item]) -> dict[str, str]:
    return {item.id: letter for item in items if (letter := await ask_item(tools, item))}


async def submit_answers(
    brief: Brief, tools: Tools, answers: Mapping[str, str], *, final: bool = True
) -> None:
    sheet = {item.id: answers.get(item.id, "A") for item in brief.checklist}
    await tools.submit_spec(sheet, final)


def read_priors(path: str | None) -> list[dict[str, str]]:
    """Other people's answers: for each person, the chosen letter by item id."""
    others: list[dict[str, str]] = json.loads(Path(path).read_bytes()) if path else []
    return others
