"""The interface of every judge, built-in or plug-in, and the transcript that it scores."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from askfirst.core.models.model import Model
from askfirst.core.types.build import CheckResult
from askfirst.core.types.event import Asked, Event, as_received, only
from askfirst.core.types.score import Score, Version
from askfirst.core.types.task import Task


@dataclass(frozen=True)
class Transcript:
    """What a judge sees of an episode. It does not say which agent played."""

    spec: str
    """The submitted text: the last submission or draft, else the user's opening request.

    On a build task it is the diff.
    """
    events: tuple[Event, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    """The results of a build task's checks, for a plug-in or a judge that `runs_checks`."""

    @property
    def questions(self) -> list[tuple[str, str]]:
        """Each question that the agent asked, with the reply that it got."""
        asked = only(Asked, as_received(self.events))
        return [(event.question.text, event.reply.text) for event in asked]


@dataclass(frozen=True)
class Judge:
    name: str
    version: Version
    """Raise it with any change to the code that can change a score."""
    score: Callable[[Task, Transcript, Model | None], Awaitable[Score]]
    """The model is None only if the judge needs none and none was named."""
    metrics: tuple[str, ...] = ()
    """The names of the metrics that it can give. Empty for a plug-in, whose scores name them."""
    needs_model: bool = False
    prompts: tuple[str, ...] = ()
    """The ids of the prompts that it uses. Each takes about one model call per episode."""
    gives_findings: bool = False
    """Whether it gives a finding for each fact, which a diagnosis needs."""
    runs_checks: bool = False
    can_score: Callable[[Task], bool] = lambda _: True
