"""Tokens and cost, summed by role. One unknown part makes the sum unknown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isnan
from operator import attrgetter
from typing import get_args

import numpy as np

from askfirst.core.types.call import Role
from askfirst.core.types.summary import Spend
from askfirst.reports.stats.intervals import Values

_FIELDS = tuple(Spend.model_fields)
_figures = attrgetter(*_FIELDS)
_BATCH = 500


class SpendTotal:
    def __init__(self) -> None:
        self._parts: dict[Role, list[Sequence[float | None]]] = defaultdict(list)

    def add(self, spend: Mapping[Role, Spend]) -> None:
        for role, part in spend.items():
            parts = self._parts[role]
            parts.append(_figures(part))
            if len(parts) > _BATCH:
                parts[:] = [_sum(parts).tolist()]

    @property
    def by_role(self) -> dict[Role, Spend]:
        roles = (role for role in get_args(Role) if role in self._parts)
        return {role: _spend(_sum(self._parts[role])) for role in roles}

    def short_of(self, paid: Mapping[Role, Spend]) -> dict[Role, Spend]:
        """What a ledger knows beyond this bill, in the roles for which it has more calls."""
        own = {role: self.by_role.get(role, Spend()) for role in paid}
        return {
            role: _spend(_sum([_figures(whole)]) - _sum([_figures(own[role])]))
            for role, whole in paid.items()
            if whole.calls > own[role].calls
        }


def _sum(parts: Sequence[Sequence[float | None]]) -> Values:
    """None becomes NaN, which no sum recovers from."""
    sums: Values = np.array(parts, dtype=float).sum(axis=0)
    return sums


def _spend(figures: Values) -> Spend:
    known = (None if isnan(figure) else figure for figure in figures.tolist())
    return Spend.model_validate(dict(zip(_FIELDS, known, strict=True)))
