"""Decides how many people to imagine, and splits their sheets into calls that fit a reply."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil

MAX_PEOPLE = 36
MIN_PEOPLE = 8
MAX_CALLS = 9
MAX_ITEMS_PER_CALL = 250
REPLY_SHARE = 0.6
"""The share of the output limit that a reply may fill. The rest is left for reasoning."""
TOKENS_PER_DESCRIPTION = 100
TOKENS_PER_ANSWER = 3
TOKENS_PER_SHEET = 15
"""What a sheet takes besides its answers."""


@dataclass(frozen=True)
class Layout:
    """One call describes the people. Then each group answers each page in a call of its own."""

    people: int
    groups: tuple[range, ...]
    pages: tuple[range, ...]

    @property
    def output_tokens(self) -> list[int]:
        """About how long each call's reply is."""
        calls = product(self.groups, self.pages)
        sheets = (len(group) * _sheet_tokens(len(page)) for group, page in calls)
        return [self.people * TOKENS_PER_DESCRIPTION, *sheets]


def layout(items: int, max_tokens: int) -> Layout:
    """The most people that fit in MAX_CALLS. If even MIN_PEOPLE do not, it takes more calls."""
    room = int(max_tokens * REPLY_SHARE)
    per_page = min(MAX_ITEMS_PER_CALL, (room - TOKENS_PER_SHEET) // TOKENS_PER_ANSWER)
    pages = tuple(_split(items, max(per_page, 1)))
    per_group = max(room // _sheet_tokens(max(map(len, pages))), 1)
    answerable = (MAX_CALLS - 1) // len(pages) * per_group
    people = max(min(MAX_PEOPLE, room // TOKENS_PER_DESCRIPTION, answerable), MIN_PEOPLE)
    return Layout(people, tuple(_split(people, per_group)), pages)


def _sheet_tokens(items: int) -> int:
    return TOKENS_PER_SHEET + items * TOKENS_PER_ANSWER


def _split(count: int, most: int) -> Iterator[range]:
    """As few ranges as hold `count` with at most `most` in each, and as equal as can be."""
    parts = ceil(count / most)
    return (range(count * n // parts, count * (n + 1) // parts) for n in range(parts))
