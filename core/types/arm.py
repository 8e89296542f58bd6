"""An arm: one combination of the settings that can change how an episode goes."""

from functools import cached_property
from typing import Literal

from askfirst.core.types.call import Effort
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Budget, Conditions, Style

SERVED = "served"
"""The agent name recorded for an agent that connects to `askfirst serve`."""
SPARE_STEPS = 30
"""By default an arm has this many steps besides its questions and inspections."""
RowChoice = Literal["all", "defining", "non-defining"]


class Arm(Record):
    """The id is a hash of the non-default settings, so adding a field changes no stored id."""

    suite: str
    agent: str
    model: str | None = None
    user_model: str
    style: Style
    turns: int
    inspections: int
    steps: int
    words: int
    time_limit: float
    rows: RowChoice = "all"
    opening: Literal["pitch", "deep-dive"] = "pitch"
    temperature: float | None = None
    agent_max_tokens: int | None = None
    user_temperature: float | None = None
    history: Literal["summary", "full"] = "summary"
    priors: bool = False
    full_information: bool = False
    """Whether the brief includes the key, which gives an upper bound on what asking can achieve."""
    plan_first: bool = False
    effort: Effort | None = None
    """The reasoning effort of the agent's model. None leaves it to the provider or the CLI."""
    user_effort: Effort | None = None
    conditions: Conditions = "standard"
    iterations: int | None = None
    conversation: bool = False
    """Whether the user also reads and answers the agent's plain messages."""
    label: str | None = None
    version: str | None = None
    """The version of the agent's program or file, or of a built-in agent that has changed.

    Not in the id: resuming after a change is refused.
    """
    path: str | None = None
    """Where the agent's file is. Not in the id, since files move."""
    persona_plugin: Plugin | None = None
    """The plug-in that `user_model` names, if any. Like `version`, it is not in the id."""

    @cached_property
    def id(self) -> str:
        not_settings = {"version", "path", "persona_plugin"}
        settings = self.model_dump_json(exclude_defaults=True, exclude=not_settings)
        return digest(settings)[:10]

    @property
    def budget(self) -> Budget:
        return Budget(
            questions=self.turns,
            inspections=self.inspections,
            steps=self.steps,
            words=self.words,
            iterations=self.iterations,
        )
