"""Looks up what the words of a table mean, in terms.toml."""

import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from askfirst.core.models.providers import PROVIDERS
from askfirst.core.types.task import Kind
from askfirst.reports.records import ArmResult

_TERMS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def terms(words: Iterable[str], topic: str, arms: Sequence[ArmResult]) -> dict[str, str]:
    """The meaning of those words that are metrics, or columns of a table with this topic."""
    known = {
        **metric_terms(arms[0].kind),
        **{name: "a plug-in judge's own metric" for arm in arms for name in arm.scales},
        **_TERMS["shared"],
        **_TERMS["topics"].get(topic.removeprefix("pooled "), {}),
    }
    return {word: known[word] for word in words if word in known}


def metric_terms(kind: Kind) -> dict[str, str]:
    return {**_TERMS["metrics"], **_TERMS["kinds"].get(kind, {})}


def name_terms(arms: Iterable[ArmResult]) -> dict[str, str]:
    """The meaning of the settings and marks in these arms' names."""
    return {
        word: meaning
        for arm in arms
        for word, meaning in _TERMS["names"].items()
        if word in arm.marks or f" {word}=" in arm.name
    }


def agent_terms(arms: Iterable[ArmResult]) -> dict[str, str]:
    """What the built-in agents among these arms do."""
    return {arm.agent: _TERMS["agents"][arm.agent] for arm in arms if arm.agent in _TERMS["agents"]}


def ending_terms(cells: Sequence[str]) -> dict[str, str]:
    """The meaning of the words in these counts of episodes."""
    found = _TERMS["endings"].items()
    return {word: meaning for word, meaning in found if any(word in cell for cell in cells)}


def explained(role: str) -> str:
    """The name of a persona or a judge, after what it is, if that is known."""
    if role in _TERMS["roles"]:
        return f"{_TERMS['roles'][role]} (named “{role}”)"
    is_model = role.startswith(("cli/", *(f"{provider.prefix}/" for provider in PROVIDERS)))
    return f"the language model {role}" if is_model else role
