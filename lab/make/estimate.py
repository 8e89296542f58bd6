"""Estimates a pipeline's model calls and cost, by running it with stand-in replies."""

from collections import defaultdict
from collections.abc import Iterator

from askfirst.batch.planning.estimate import CHARACTERS_PER_TOKEN
from askfirst.batch.planning.models import cost_of
from askfirst.core.types.call import Usage, total_cost
from askfirst.lab.make.folder import SuiteFolder
from askfirst.lab.make.options import MakeOptions
from askfirst.lab.make.step import Rejected, Reply, Step, raise_if_rejected

SCHEMA_TOKENS = 300


class CostEstimator:
    def __init__(self, folder: SuiteFolder, options: MakeOptions) -> None:
        self._folder, self._options = folder, options
        self._reused = 0
        self._to_do: dict[tuple[str, str], list[Usage]] = defaultdict(list)

    @property
    def steps(self) -> int:
        return self._reused + sum(map(len, self._to_do.values()))

    async def ask(self, step: Step[Reply], /) -> Reply:
        saved = self._folder.load_reply(step)
        if saved and not (self._options.retry_rejected and isinstance(saved[0], Rejected)):
            self._reused += 1
            return raise_if_rejected(saved[0])
        input_tokens = (
            len(step.prompt.text) // CHARACTERS_PER_TOKEN + SCHEMA_TOKENS + step.extra_input_tokens
        )
        self._to_do[step.name, step.model].append(
            Usage(input=input_tokens, output=step.output_tokens)
        )
        return step.stand_in

    def lines(self) -> Iterator[str]:
        costs = {
            key: total_cost(self._cost(key[1], usage) for usage in calls)
            for key, calls in self._to_do.items()
        }
        for (name, model), cost in costs.items():
            yield f"{name:<13} {len(self._to_do[name, model]):>5} x {model}: {_dollars(cost)}"
        yield f"model calls: about {self.steps - self._reused} ({self._reused} already made)"
        yield f"cost: {_dollars(total_cost(costs.values()))}"
        yield "This assumes the usual size of each reply, and no retries, reasoning or caching."

    def _cost(self, model: str, usage: Usage) -> float | None:
        return 0.0 if self._options.rehearse else cost_of(model, usage, self._options.execution)


def _dollars(cost: float | None) -> str:
    return "unknown without --price MODEL=INPUT/OUTPUT" if cost is None else f"about ${cost:.2f}"
