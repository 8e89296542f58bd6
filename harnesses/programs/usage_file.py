"""Reads what an agent file's program says it spent, from the file in ASKFIRST_USAGE_FILE."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError, model_validator

from askfirst.core.types.call import Usage, total_cost
from askfirst.core.types.record import Record
from askfirst.harnesses.programs.parsed_output import sum_usage

MAX_BYTES = 16 * 2**20
Pricing = Callable[[str, Usage], float | None]
"""The cost of a model's usage, or None if its price is unknown."""
_Tokens = Annotated[int, Field(ge=0, le=10**12, strict=True)]


class _Line(Record):
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False, strict=True)
    model: str = Field(default="", max_length=500)
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    cached_tokens: _Tokens = 0

    @model_validator(mode="after")
    def _is_complete(self) -> "_Line":
        if self.cost_usd is None and not (self.model and self.usage):
            raise ValueError("give cost_usd, or else model, input_tokens and output_tokens")
        if self.input_tokens is not None and self.cached_tokens > self.input_tokens:
            raise ValueError("input_tokens must include cached_tokens")
        return self

    @property
    def usage(self) -> Usage | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return Usage(
            input=self.input_tokens, output=self.output_tokens, cache_read=self.cached_tokens
        )


@dataclass(frozen=True)
class ReportedSpend:
    """The total of some lines. A cost of None is unknown, and `problem` then says why."""

    model: str = ""
    usage: Usage | None = None
    cost_usd: float | None = None
    problem: str | None = None


def read_usage(file: Path, pricing: Pricing) -> list[ReportedSpend]:
    """One total for each model. Lines that cannot be read or priced have totals of their own."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_BYTES:
        return [ReportedSpend(problem="ASKFIRST_USAGE_FILE was removed, replaced or too large.")]
    groups: dict[tuple[str, bool], list[ReportedSpend]] = defaultdict(list)
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            spend = _spend(line, number, pricing)
            groups[spend.model, spend.cost_usd is None].append(spend)
    return [_total(group) for group in groups.values()]


def _spend(text: str, number: int, pricing: Pricing) -> ReportedSpend:
    try:
        line = _Line.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        why = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
        return ReportedSpend(problem=f"Line {number} of ASKFIRST_USAGE_FILE is wrong: {why}.")
    cost = line.cost_usd
    if cost is None and line.usage and (cost := pricing(line.model, line.usage)) is None:
        problem = f"{line.model} has no known price. Give --price {line.model}=INPUT/OUTPUT."
        return ReportedSpend(line.model, line.usage, problem=problem)
    return ReportedSpend(line.model, line.usage, cost)


def _total(spends: list[ReportedSpend]) -> ReportedSpend:
    usages = [spend.usage for spend in spends if spend.usage]
    return ReportedSpend(
        spends[0].model,
        sum_usage(*usages) if len(usages) == len(spends) else None,
        total_cost(spend.cost_usd for spend in spends),
        spends[0].problem,
    )
