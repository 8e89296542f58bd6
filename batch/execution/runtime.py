"""What a process's episodes share: the model clients, the MCP port and the agents' workers."""

import json
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.batch.planning.agents import HUMAN, plugin_of, program_of
from askfirst.batch.planning.builds import sandbox_for
from askfirst.batch.planning.models import model_spec, prices
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.planning.personas import ResolvedPersona
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.model import MAX_TOKENS, Model
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.core.sandbox.sandbox import Sandbox
from askfirst.core.types.call import Effort
from askfirst.core.types.episode import Job
from askfirst.core.types.task import BuildKey, Task
from askfirst.core.workspace.workspace import Workspace, open_workspace
from askfirst.harnesses.agent import Agent
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.harnesses.human import Human
from askfirst.harnesses.models import open_model
from askfirst.harnesses.programs.program_agent import ProgramAgent
from askfirst.harnesses.python.worker_pool import WorkerPool, open_worker_pool
from askfirst.servers.endpoint import Endpoint, listening


class PriorsFiles:
    """Writes other people's answers to temporary files, away from the run folder and its keys."""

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
    """The shared resources that are open while episodes are played or judged."""

    execution: ExecutionOptions
    endpoint: Endpoint
    models: Models
    workers: WorkerPool
    priors: PriorsFiles
    rehearsal_url: str | None
    masked: tuple[Path, ...] = ()
    """The run folder and its suites, which are hidden from programs in the sandbox."""

    def sandbox(self, task: Task) -> Sandbox:
        return sandbox_for(task, self.masked, no_sandbox=self.execution.no_sandbox)

    def workspace(self, task: Task) -> AbstractAsyncContextManager[Workspace | None]:
        if isinstance(task.key, BuildKey):
            return open_workspace(task.key, self.sandbox(task))
        return nullcontext()

    def with_priors_file(self, job: Job) -> Job:
        """The job with a file of other people's answers, if its arm is given those."""
        if not job.arm.priors:
            return job
        return job.model_copy(update={"priors_file": self.priors.file(job.task)})

    def model(self, name: str, temperature: float | None, effort: Effort | None = None) -> Model:
        return open_model(self.models, self._spec(name, temperature, effort))

    def price(self, model: str | None) -> tuple[float, float] | None:
        return None if self.rehearsal_url else prices(self.execution).get(model or "")

    def persona_model(
        self,
        persona: ResolvedPersona,
        task: Task,
        temperature: float | None,
        effort: Effort | None = None,
    ) -> Model | None:
        name = persona.model_for(task)
        return self.model(name, temperature, effort) if name else None

    def agent(self, job: Job, workspace: Workspace | None) -> AbstractAsyncContextManager[Agent]:
        arm = job.arm
        if program := program_of(arm):
            agent = ProgramAgent(
                program, arm.model, arm.plan_first, self.rehearsal_url, arm.effort, workspace
            )
            return nullcontext(agent)
        if arm.agent == HUMAN:
            return nullcontext(Human())
        limit = {"max_tokens": arm.agent_max_tokens or MAX_TOKENS}
        model = (
            self._spec(arm.model, arm.temperature, arm.effort).model_copy(update=limit)
            if arm.model
            else None
        )
        if plugin := plugin_of(arm):
            return self.workers.plugin(plugin, model)
        built_in = BUILT_IN_AGENTS[arm.agent][job.task.brief.kind]
        return self.workers.built_in(built_in.source(arm.version), model)

    def _spec(self, name: str, temperature: float | None, effort: Effort | None) -> ModelSpec:
        spec = model_spec(name, self.execution, temperature, effort)
        return spec.model_copy(update={"rehearsal_url": self.rehearsal_url})


@asynccontextmanager
async def open_runtime(
    execution: ExecutionOptions,
    *,
    rehearse: bool,
    port: int = 0,
    masked: tuple[Path, ...] = (),
    run: Path | None = None,
) -> AsyncIterator[Runtime]:
    """Shared replies are stored in the folder `run`. Without it, they stay in this process."""
    async with AsyncExitStack() as stack:
        yield Runtime(
            execution,
            masked=masked,
            priors=PriorsFiles(stack),
            rehearsal_url=await stack.enter_async_context(rehearsal_api()) if rehearse else None,
            endpoint=await stack.enter_async_context(listening(execution.bind, port)),
            models=await stack.enter_async_context(Models()),
            workers=await stack.enter_async_context(open_worker_pool(run)),
        )
