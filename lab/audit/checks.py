"""One check of an audit: a measured value, its limit, and whether it passes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from askfirst.core.errors import ModelError
from askfirst.core.types.record import Record

CheckOutcome = Literal["pass", "flag", "failed", "not measured"]


class AuditCheck(Record):
    name: str
    measures: str
    bound: Literal["at least", "at most"]
    limit: float
    outcome: CheckOutcome = "not measured"
    value: float | None = None
    cases: int = 0
    evidence: tuple[str, ...] = ()
    """The cases that went wrong, and why calls failed."""

    def over(self, cases: Sequence[tuple[float, str] | ModelError]) -> "AuditCheck":
        """This check, applied to the mean of the (value, description) cases.

        A failed call bars a pass.
        """
        measured = [case for case in cases if not isinstance(case, ModelError)]
        errors = dict.fromkeys(str(case) for case in cases if isinstance(case, ModelError))
        value = fmean(figure for figure, _ in measured) if measured else None
        outcome: CheckOutcome = "failed" if errors else "not measured" if value is None else "pass"
        if value is not None and not self._within(value):
            outcome = "flag"
        wrong = [text for figure, text in measured if not self._within(figure)]
        found = {"value": value, "cases": len(measured), "evidence": (*errors, *wrong)}
        return self.model_copy(update=found | {"outcome": outcome})

    def _within(self, figure: float) -> bool:
        figure = round(figure, 9)
        return figure >= self.limit if self.bound == "at least" else figure <= self.limit
