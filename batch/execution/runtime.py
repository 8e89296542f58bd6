"""Other people's answers, as files that an agent may read."""

import json
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.batch.planning.agents import HUMAN, program_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.planning.resolve import model_spec, prices, user_model_for
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.model import MAX_TOKENS, Model
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.episode import Job
from askfirst.core.types.task import Task
from askfirst.harnesses.agent import Agent
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.harnesses.human import Human
from askfirst.harnesses.models import open_model
from askfirst.harnesses.python.worker_pool import Workers, workers
from askfirst.servers.endpoint import Endpoint, listening
from askfirst.servers.personas.human import HumanPersona
from askfirst.servers.personas.persona import Persona
from askfirst.servers.personas.registry import CASTS


class PriorsFiles:
    """One file for each fold, each in a folder of its own, far from the run and its keys."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        self._cleanup = cleanup
        self._files: dict[int, tuple[object, Path]] = {}

    def file(self, task: Task) -> str:
        if id(task.priors) not in self._files:
            file = Path(self._cleanup.enter_context(TemporaryDirectory()), "priors.json")
            file.write_text(json.dumps(task.priors))
            self._files[id(task.priors)] = task.priors, file
        return str(self._files[id(task.priors)][1])


@dataclass(frozen=True)
class Runtime:
    execution: ExecutionOptions
    endpoint: Endpoint
    models: Models
    workers: Workers
    priors: PriorsFiles
    rehearsal_url: str | None

    def job(self, task: Task, arm: Arm, repeat: int) -> Job:
        priors = self.priors.file(task) if arm.priors else None
        return Job(task=task, arm=arm, repeat=repeat, priors_file=priors)

    def model(self, name: str, temperature: float | None) -> Model:
        return open_model(self.models, self._spec(name, temperature))

    def price(self, model: str | None) -> tuple[float, float] | None:
        return None if self.rehearsal_url else prices(self.execution).get(model or "")

    def persona(self, job: Job, log: RequestLog) -> Persona:
        cast, arm = CASTS[job.task.brief.kind], job.arm
        if arm.user_model == HUMAN:
            return HumanPersona()
        if arm.user_model == "scripted" and cast.scripted:
            return cast.scripted(job.task, arm.style)
        model = self.model(user_model_for(job.task, arm.user_model), arm.user_temperature)
        return cast.simulated(job.task, arm.style, model.logging_to(log))

    def agent(self, job: Job) -> AbstractAsyncContextManager[Agent]:
        arm = job.arm
        if program := program_of(arm):
            rehearsal = self.rehearsal_url
            agent = program.agent(arm.model, plan_first=arm.plan_first, rehearsal_url=rehearsal)
            return nullcontext(agent)
        if arm.agent == HUMAN:
            return nullcontext(Human())
        limit = {"max_tokens": arm.agent_max_tokens or MAX_TOKENS}
        model = (
            self._spec(arm.model, arm.temperature).model_copy(update=limit) if arm.model else None
        )
        if arm.path:
            return self.workers.users(arm.path, model)
        return self.workers.ours(BUILT_IN_AGENTS[arm.agent][job.task.brief.kind].source, model)

    def _spec(self, name: str, temperature: float | None) -> ModelSpec:
        spec = model_spec(name, self.execution, temperature)
        return spec.model_copy(update={"rehearsal_url": self.rehearsal_url})


@asynccontextmanager
async def open_runtime(
    execution: ExecutionOptions, *, rehearse: bool, port: int = 0
) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as stack:
        yield Runtime(
            execution,
            priors=PriorsFiles(stack),
            rehearsal_url=await stack.enter_async_context(rehearsal_api()) if rehearse else None,
            endpoint=await stack.enter_async_context(listening(execution.bind, port)),
            models=await stack.enter_async_context(Models()),
            workers=await stack.enter_async_context(workers()),
        )
