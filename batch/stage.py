"""What a process's episodes share: model clients, the MCP port and the agents' workers."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from askfirst.batch.names import model_spec
from askfirst.batch.options import Access
from askfirst.core.episodes import Job
from askfirst.core.models.catalog import Models, ModelSpec
from askfirst.core.models.model import Model
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.harnesses.agent import Agent, Trace
from askfirst.harnesses.catalog import NATIVE
from askfirst.harnesses.native.workers import Workers, workers
from askfirst.servers.endpoint import Endpoint, listening
from askfirst.servers.personas.catalog import CASTS
from askfirst.servers.personas.persona import Persona


@dataclass(frozen=True)
class Stage:
    access: Access
    endpoint: Endpoint
    models: Models
    workers: Workers
    rehearsal_url: str | None

    def model(self, name: str, temperature: float | None) -> Model:
        return self.models.open(self._spec(name, temperature))

    def persona(self, job: Job, trace: Trace) -> Persona:
        cast, arm = CASTS[job.task.brief.kind], job.arm
        if arm.user_model == "scripted":
            return cast.scripted(job.task, arm.style)
        model = self.model(arm.user_model, arm.user_temperature)
        return cast.simulated(job.task, arm.style, model.recording("persona", trace.record))

    def agent(self, job: Job) -> AbstractAsyncContextManager[Agent]:
        arm = job.arm
        model = self._spec(arm.model, arm.temperature) if arm.model else None
        if arm.path:
            return self.workers.users(arm.path, model)
        return self.workers.ours(NATIVE[arm.agent].source, model)

    def _spec(self, name: str, temperature: float | None) -> ModelSpec:
        spec = model_spec(name, self.access, temperature)
        return spec.model_copy(update={"rehearsal_url": self.rehearsal_url})


@asynccontextmanager
async def staged(access: Access, *, rehearse: bool, port: int = 0) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        yield Stage(
            access,
            rehearsal_url=await stack.enter_async_context(rehearsal_api()) if rehearse else None,
            endpoint=await stack.enter_async_context(listening(port)),
            models=await stack.enter_async_context(Models()),
            workers=await stack.enter_async_context(workers()),
        )
