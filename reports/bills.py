"""Tokens and cost, summed by role. One unknown part makes the sum unknown."""

from collections import defaultdict
from collections.abc import Mapping
from math import isnan, nan
from typing import get_args

from askfirst.core.calls import Role
from askfirst.core.summaries import Spend

_FIELDS = tuple(Spend.model_fields)


class Bill:
    def __init__(self) -> None:
        self._sums: dict[Role, list[float]] = defaultdict(lambda: [0.0] * len(_FIELDS))

    def add(self, spend: Mapping[Role, Spend]) -> None:
        for role, part in spend.items():
            sums = self._sums[role]
            for place, figure in enumerate(_figures(part)):
                sums[place] += figure

    @property
    def by_role(self) -> dict[Role, Spend]:
        return {role: _spend(self._sums[role]) for role in get_args(Role) if role in self._sums}

    def short_of(self, paid: Mapping[Role, Spend]) -> dict[Role, Spend]:
        """What a ledger knows beyond this bill, in the roles for which it has more calls."""
        own = {role: self.by_role.get(role, Spend()) for role in paid}
        return {
            role: _spend([a - b for a, b in zip(_figures(whole), _figures(own[role]), strict=True)])
            for role, whole in paid.items()
            if whole.calls > own[role].calls
        }


def _figures(spend: Spend) -> list[float]:
    return [nan if (figure := getattr(spend, name)) is None else figure for name in _FIELDS]


def _spend(figures: list[float]) -> Spend:
    known = (None if isnan(figure) else figure for figure in figures)
    return Spend.model_validate(dict(zip(_FIELDS, known, strict=True)))
