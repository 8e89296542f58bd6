"""Keeps what a model persona says about a checklist in agreement with the person's answers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from askfirst.core.text import tokens
from askfirst.core.types.task import Item, PreferencesKey

_OWN_LETTER = re.compile(r"^\(?[a-z][.):] ")
_NAMED_LETTER = re.compile(
    r"(?:\b(?i:option|choice|answer|pick|choose|with|prefer|say) |\()([A-Z])\b"
)
_INDIFFERENCE = re.compile(
    r" (?:no (?:\w+ )?(?:preference|view|opinion)|(?:don t|do not) (?:\w+ )?(?:mind|care)"
    r"|(?:either|any|whichever|whatever) (?:\w+ ){0,2}(?:fine|works)|none of (?:these|them|those)) "
)
_DESCRIPTION = re.compile(r": | \(| [-\u2013\u2014] ")
_ARTICLE = re.compile(r"^ (?:an?|the) ")
_REJECTION = r" (?:not|no|never|t|hate|dislike|avoid|but|than)(?: (?:want|like|really|the|an?))*"


@dataclass(frozen=True)
class ChoiceReply:
    """A persona's answer to a multiple-choice question."""

    letters: frozenset[str]
    remark: str
    revealed: tuple[Item, ...]
    in_full: str = ""
    """The answer in words, used in place of the letters if none is known to match the key."""

    @property
    def label(self) -> str:
        return self.in_full or f"{', '.join(sorted(self.letters)) or 'None'}."


def true_to_key(
    said: ChoiceReply, item: Item | None, offered: Mapping[str, str], key: PreferencesKey
) -> ChoiceReply:
    """What the model said, or the key's own answer if the two disagree.

    `item` is the item that the question is known to ask, and `offered` has the options by letter.
    """
    if item and (letters := _letters_by_key(item, offered, key)) is not None:
        # Any remark on an item of no preference could suggest one.
        if letters and said.letters == letters and not _disagrees(said, [item], offered, key):
            return said
        return ChoiceReply(letters, remark_from_key(item, key), (item,))
    items = (item,) if item else said.revealed
    if items and _disagrees(said, items, offered, key):
        in_full = f"{items[0].question} {_chosen(items[0], key)}"
        return ChoiceReply(frozenset(), key.reasons.get(items[0].id, ""), items[:1], in_full)
    return said


def remark_from_key(item: Item, key: PreferencesKey) -> str:
    return f"{_chosen(item, key)} {key.reasons.get(item.id, '')}"


def bare_option(option: str) -> str:
    """An option without its case, its own letter or its last punctuation. "C++" stays "c++"."""
    return _OWN_LETTER.sub("", " ".join(option.casefold().split())).rstrip(".?!")


def _chosen(item: Item, key: PreferencesKey) -> str:
    letter = key.answers.get(item.id)
    return f"{item.lettered[letter].rstrip('.')}." if letter else "I have no preference."


def _letters_by_key(
    item: Item, offered: Mapping[str, str], key: PreferencesKey
) -> frozenset[str] | None:
    """The letter of the key's answer among the offered options. None if they are reworded."""
    if not (letter := key.answers.get(item.id)):
        return frozenset()
    if offered == item.lettered:
        return frozenset(letter)
    wanted = bare_option(item.lettered[letter])
    if found := frozenset(its for its, text in offered.items() if bare_option(text) == wanted):
        return found
    copied = set(map(bare_option, offered.values())) <= set(map(bare_option, item.options))
    return frozenset() if copied else None


def _disagrees(
    said: ChoiceReply, items: Sequence[Item], offered: Mapping[str, str], key: PreferencesKey
) -> bool:
    """Whether the picked options or the remark visibly go against the key's answers to the items.

    They do if they name another option or letter, reject the right option, or claim not to care.
    """
    if not said.letters.issuperset(offered.keys() & _NAMED_LETTER.findall(said.remark)):
        return True
    answered = [item for item in (*items, *said.revealed) if item.id in key.answers]
    right = _wordings(item.lettered[key.answers[item.id]] for item in answered)
    wrong = _wordings(each for item in (*items, *said.revealed) for each in item.options) - right
    for text in (*(offered[letter] for letter in said.letters), said.remark):
        rest = _spaced(text)
        # The longest go first, since one option's words may be part of another's.
        for option in sorted(filter(str.strip, right | wrong), key=lambda it: (-len(it), it)):
            if option in rest and (option in wrong or re.search(_REJECTION + option, rest)):
                return True
            rest = rest.replace(option, " | ")
        if items[0].id in key.answers and _INDIFFERENCE.search(rest):
            return True
    return False


def _wordings(options: Iterable[str]) -> set[str]:
    """Each option in full, and by its name alone, as "password" for "A password: familiar"."""
    wordings = set()
    for option in options:
        name = _ARTICLE.sub(" ", _spaced(_DESCRIPTION.split(option)[0]))
        wordings |= {_spaced(option), name}
        if len(name.strip()) > 3:
            wordings.add(f"{name.rstrip()}s ")
    return wordings


def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "
