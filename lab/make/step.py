"""Defines a step, which is one request to a model, and runs several steps concurrently."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Generic, Protocol, TypeVar, cast

import anyio
from pydantic import BaseModel, StringConstraints

from askfirst.core.errors import AskfirstError
from askfirst.core.types.call import Prompt
from askfirst.core.types.record import digest

T = TypeVar("T")
Reply = TypeVar("Reply", bound=BaseModel)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass(frozen=True)
class Step(Generic[Reply]):
    name: str
    model: str
    prompt: Prompt
    stand_in: Reply
    """The reply in a rehearsal or dry run. Its type is the schema for real replies."""
    output_tokens: int
    """The tokens of a usual reply, for estimates."""
    extra_input_tokens: int = 0
    """For estimates: the tokens that real earlier replies add to the prompt, beyond stand-ins."""
    complaints: Callable[[Reply], Iterable[str]] = lambda _: ()

    @property
    def key(self) -> str:
        shape = type(self.stand_in).model_json_schema()
        return f"{self.name}-{digest(repr((self.model, self.prompt.text, shape)))}"

    def check(self, reply: Reply) -> None:
        if complaints := list(dict.fromkeys(self.complaints(reply))):
            raise ValueError(" ".join(complaints))


class Ask(Protocol):
    async def __call__(self, step: Step[Reply], /) -> Reply:
        """Raises Rejected if the model cannot satisfy the step's checks."""


class Rejected(AskfirstError):
    """A model was shown the complaints about its reply, and did not mend it."""


async def gather(work: Iterable[Awaitable[T]]) -> list[T | Rejected]:
    """The results in order. Errors are raised at the end, so no paid call is cancelled."""
    jobs = list(work)
    results: dict[int, T | AskfirstError] = {}

    async def finish(number: int) -> None:
        try:
            results[number] = await jobs[number]
        except AskfirstError as error:
            results[number] = error

    async with anyio.create_task_group() as group:
        for number in range(len(jobs)):
            group.start_soon(finish, number)
    for result in results.values():
        if isinstance(result, AskfirstError) and not isinstance(result, Rejected):
            raise result
    return [cast(T | Rejected, results[number]) for number in range(len(jobs))]


def raise_if_rejected(result: T | Rejected) -> T:
    if isinstance(result, Rejected):
        raise result
    return result
