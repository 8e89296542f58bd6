"""The table of built-in Python agents, by name and kind of task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from askfirst.core.types.task import Budget, Kind


@dataclass(frozen=True)
class BuiltInAgent:
    module: str
    prompts: tuple[str, ...] = ()
    """The names of its prompt templates. An agent without prompts needs no model."""
    calls: Callable[[Budget], int] = lambda budget: budget.questions + 2
    """About how many model calls an episode takes."""
    priors: bool = False
    """Whether it learns from other people's answers."""
    history: bool = False
    """Whether it reads the user's full history by default."""

    @property
    def source(self) -> str:
        return f"askfirst.harnesses.agents.{self.module}"

    @property
    def templates(self) -> list[str]:
        return [f"harnesses/native/prompts/{name}.md" for name in self.prompts]


def _ours(task: str, *stages: str) -> BuiltInAgent:
    prompts = tuple(f"ours/{name}" for name in ("summary", "profile", *stages))
    return BuiltInAgent(f"ours.{task}", prompts, lambda budget: budget.questions + 8, history=True)


BUILT_IN_AGENTS: dict[str, dict[Kind, BuiltInAgent]] = {
    "silent": dict.fromkeys(get_args(Kind), BuiltInAgent("silent")),
    "native": dict.fromkeys(get_args(Kind), BuiltInAgent("native", ("native",))),
    "questionnaire": {
        "requirements": BuiltInAgent("questionnaire"),
        "preferences": BuiltInAgent("first_items"),
    },
    "zero-shot": {"requirements": BuiltInAgent("zero_shot", ("draft",), lambda _: 1)},
    "data": {"requirements": BuiltInAgent("data", ("data",), lambda _: 1)},
    "fixed": {"requirements": BuiltInAgent("fixed", ("draft", "merge"), lambda _: 2)},
    "adaptive": {"requirements": BuiltInAgent("adaptive", ("draft", "adaptive", "merge"))},
    "hybrid": {
        "requirements": BuiltInAgent(
            "hybrid", ("draft", "hybrid", "hybrid-merge"), lambda b: b.questions + b.inspections + 2
        )
    },
    "ours": {
        "preferences": _ours("preferences", "vote"),
        "drafting": _ours("drafting", "draft", "chart", "vote", "update", "synthesis", "review"),
    },
    "majority": {"preferences": BuiltInAgent("majority", priors=True)},
    "bayes": {"preferences": BuiltInAgent("bayes", priors=True)},
}
