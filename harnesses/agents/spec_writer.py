"""Has a model write a strategy's spec, submits it, and has it rewritten if it is refused."""

from collections.abc import Awaitable, Callable

from askfirst.core.briefing import count_words
from askfirst.core.models.model import Model, with_complaint
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import prompt
from askfirst.harnesses.python.tools import Refused, Tools

Write = Callable[[Prompt], Awaitable[str]]


class SpecWriter:
    """The server alone holds a spec to the word limit. Each try uses a step, as for any agent."""

    def __init__(self, brief: Brief, tools: Tools, model: Model) -> None:
        self._brief, self._tools, self._model = brief, tools, model

    async def save_draft(self) -> str:
        """Writes a spec from the request alone, and saves it in case the agent is stopped.

        Rewriting it may use half of the spare steps. A draft that is still refused stays unsaved.
        """
        budget = self._brief.budget
        spare = max(budget.steps - budget.questions - budget.inspections - 2, 0)
        request = prompt("draft", self._brief)
        return await self._submit(request, self._write, tries=1 + spare // 2, final=False)

    async def submit(self, request: Prompt, write: Write | None = None) -> None:
        """Submits the final spec, which is the reply to `request` or what `write` makes of it."""
        steps_left = self._brief.budget.steps - self._tools.steps_used
        await self._submit(request, write or self._write, tries=steps_left, final=True)

    def check(self, spec: str) -> None:
        if not count_words(spec):
            raise ValueError("The spec has no words.")

    async def _write(self, request: Prompt) -> str:
        return await self._model.text(request, stand_in=self._brief.request, check=self.check)

    async def _submit(self, request: Prompt, write: Write, *, tries: int, final: bool) -> str:
        spec = ""
        for _ in range(tries):
            spec = await write(request)
            try:
                await self._tools.submit_spec(spec, final)
                break
            except Refused as refusal:
                request = with_complaint(request, spec, str(refusal))
        return spec


class Version1Writer(SpecWriter):
    """Finishes the runs in which a third reply over the word limit ended the episode."""

    def check(self, spec: str) -> None:
        limit = self._brief.budget.words
        if not 0 < (words := count_words(spec)) <= limit:
            raise ValueError(f"The spec has {words} words. It must have 1 to {limit}.")

    async def _submit(self, request: Prompt, write: Write, *, tries: int, final: bool) -> str:
        spec = await write(request)
        await self._tools.submit_spec(spec, final)
        return spec
