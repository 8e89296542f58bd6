"""What a process's episodes share: model clients, the MCP port and the agents' workers."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass

from askfirst.batch.agents import HUMAN, program_of
from askfirst.batch.names import model_spec, prices, user_model_for
from askfirst.batch.options import Access
from askfirst.batch.priors import PriorsFiles
from askfirst.core.arms import Arm
from askfirst.core.episodes import Job
from askfirst.core.models.catalog import Models, ModelSpec
from askfirst.core.models.model import MAX_TOKENS, Model
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.core.models.request_log import RequestLog
from askfirst.core.tasks import Task
from askfirst.harnesses.agent import Agent
from askfirst.harnesses.catalog import NATIVE
from askfirst.harnesses.human import Human
from askfirst.harnesses.models import open_model
from askfirst.harnesses.native.workers import Workers, workers
from askfirst.servers.endpoint import Endpoint, listening
from askfirst.servers.personas.catalog import CASTS
from askfirst.servers.personas.human import HumanPersona
from askfirst.servers.personas.persona import Persona


@dataclass(frozen=True)
class Stage:
    access: Access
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
        return None if self.rehearsal_url else prices(self.access).get(model or "")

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
        return self.workers.ours(NATIVE[arm.agent][job.task.brief.kind].source, model)

    def _spec(self, name: str, temperature: float | None) -> ModelSpec:
        spec = model_spec(name, self.access, temperature)
        return spec.model_copy(update={"rehearsal_url": self.rehearsal_url})


@asynccontextmanager
async def staged(access: Access, *, rehearse: bool, port: int = 0) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        yield Stage(
            access,
            priors=PriorsFiles(stack),
            rehearsal_url=await stack.enter_async_context(rehearsal_api()) if rehearse else None,
            endpoint=await stack.enter_async_context(listening(access.bind, port)),
            models=await stack.enter_async_context(Models()),
            workers=await stack.enter_async_context(workers()),
        )
