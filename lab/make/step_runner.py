"""Runs a pipeline's model calls in parallel, within the cost cap, and reuses saved replies."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import anyio

from askfirst.batch.execution.cost_cap import CostCap, CostHistory
from askfirst.batch.planning.models import model_spec
from askfirst.core.errors import FatalModelError, ModelError, TokenLimitError, UnreadableReply
from askfirst.core.models.clients import Models
from askfirst.core.models.model import Model
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.core.types.call import Call, total_cost
from askfirst.harnesses.models import open_model
from askfirst.lab.make.folder import SuiteFolder
from askfirst.lab.make.options import MakeOptions
from askfirst.lab.make.step import Rejected, Reply, Step, raise_if_rejected

MAX_FAILURES_IN_A_ROW = 5


@dataclass
class StepProgress:
    done: int = 0
    reused: int = 0
    spent: float = 0
    priced: bool = True
    """Whether `spent` covers every call."""


class StepRunner:
    def __init__(
        self,
        folder: SuiteFolder,
        options: MakeOptions,
        model: Callable[[str], Model],
        on_progress: Callable[[StepProgress], None],
    ) -> None:
        self.progress = StepProgress(spent=folder.spend_log.total())
        self._folder, self._options, self._model, self._on_progress = (
            folder,
            options,
            model,
            on_progress,
        )
        self._costs = CostHistory()
        limit = None if options.rehearse else options.max_cost
        self._cap = CostCap(limit, folder.spend_log, self._costs)
        self._slots = anyio.Semaphore(options.parallel)
        self._halt: str | None = None
        self._failures = 0

    async def ask(self, step: Step[Reply], /) -> Reply:
        saved = self._folder.load_reply(step)
        if saved and not (self._options.retry_rejected and isinstance(saved[0], Rejected)):
            outcome, cost = saved
            self.progress.reused += 1
            self._learn(step, cost)
        else:
            async with self._slots, self._cap.admission(f"{step.name} {step.model}") as admitted:
                if not admitted:
                    self._halt = self._halt or self._cap.refusal("step")
                if self._halt:
                    raise ModelError(self._halt)
                outcome = await self._call_model(step)
        self.progress.done += 1
        self._on_progress(self.progress)
        return raise_if_rejected(outcome)

    async def _call_model(self, step: Step[Reply]) -> Reply | Rejected:
        costs: list[float | None] = []

        def record(call: Call) -> None:
            costs.append(call.cost_usd)
            self._folder.spend_log.add(step.name, call)
            self.progress.spent = self._folder.spend_log.total()
            self.progress.priced &= call.cost_usd is not None
            self._halt = self._halt or self._cap.reason_to_stop(step.name, call)

        # The judge's role is used because its error messages name the right flag, --max-tokens.
        model = self._model(step.model).recording("judge", record)
        outcome: Reply | Rejected
        try:
            outcome = await model.parse(
                step.prompt, type(step.stand_in), stand_in=step.stand_in, check=step.check
            )
        except ModelError as error:
            if isinstance(error, TokenLimitError) or not isinstance(error, UnreadableReply):
                self._failures += 1
                if isinstance(error, FatalModelError) or self._failures >= MAX_FAILURES_IN_A_ROW:
                    self._halt = str(error)
                raise
            outcome = Rejected(f"Step `{step.name}`: {error}")
        self._failures = 0
        self._folder.save_reply(step, outcome, total_cost(costs))
        self._learn(step, total_cost(costs))
        return outcome

    def _learn(self, step: Step[Reply], cost: float | None) -> None:
        if cost is None:
            self.progress.priced = False
        else:
            self._costs.record(f"{step.name} {step.model}", cost)


@asynccontextmanager
async def open_step_runner(
    folder: SuiteFolder, options: MakeOptions, on_progress: Callable[[StepProgress], None]
) -> AsyncIterator[StepRunner]:
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(rehearsal_api()) if options.rehearse else None
        models = await stack.enter_async_context(Models())

        def model(name: str) -> Model:
            spec = model_spec(name, options.execution)
            return open_model(models, spec.model_copy(update={"rehearsal_url": url}))

        yield StepRunner(folder, options, model, on_progress)
