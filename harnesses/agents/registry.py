"""The table of built-in Python agents, by name and kind of task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from askfirst.core.types.task import Brief, Budget, Kind
from askfirst.harnesses.agents.imagine.layout import layout


@dataclass(frozen=True)
class BuiltInAgent:
    module: str
    prompts: tuple[str, ...] = ()
    """The names of its prompt templates. An agent without prompts needs no model."""
    calls: Callable[[Budget], int] = lambda budget: budget.questions + 2
    """About how many model calls an episode takes."""
    shared_calls: Callable[[Brief, int], list[int]] | None = None
    """Set if all its calls are paid for once a run for each brief.

    Given the output limit, it returns about how many tokens each of them writes.
    """
    priors: bool = False
    """Whether it learns from other people's answers."""
    history: bool = False
    """Whether it reads the user's full history by default."""
    version: str | None = None
    """Set once its code changes how it plays. `run_version_N` then finishes the earlier runs."""
    has_iterations: bool = False
    """Whether --iterations applies."""
    conversation: bool = False
    """Whether it asks in plain messages."""

    def source(self, version: str | None) -> str:
        """The function that plays this version, as `module:name`. None is version 1."""
        function = "run" if version == self.version else f"run_version_{version or 1}"
        return f"askfirst.harnesses.agents.{self.module}:{function}"

    @property
    def templates(self) -> list[str]:
        return [f"harnesses/native/prompts/{name}.md" for name in self.prompts]


def _hybrid_calls(budget: Budget) -> int:
    turns = budget.questions + budget.inspections
    return min(turns, budget.iterations or turns) + 2


def _ours(task: str, *stages: str, version: str | None = None) -> BuiltInAgent:
    prompts = tuple(f"ours/{name}" for name in ("summary", "profile", *stages))
    return BuiltInAgent(
        f"ours.{task}", prompts, lambda budget: budget.questions + 8, history=True, version=version
    )


BUILT_IN_AGENTS: dict[str, dict[Kind, BuiltInAgent]] = {
    "silent": dict.fromkeys(get_args(Kind), BuiltInAgent("silent"))
    | {"build": BuiltInAgent("idle")},
    "native": dict.fromkeys(get_args(Kind), BuiltInAgent("native", ("native",)))
    | {
        "build": BuiltInAgent(
            "native_build", ("native-build",), lambda budget: budget.questions + 20
        )
    },
    "chat": {
        "requirements": BuiltInAgent(
            "chat", ("chat",), lambda budget: budget.questions + 1, conversation=True
        )
    },
    "questionnaire": {
        "requirements": BuiltInAgent("questionnaire"),
        "preferences": BuiltInAgent("first_items"),
    },
    "zero-shot": {"requirements": BuiltInAgent("zero_shot", ("draft",), lambda _: 1, version="2")},
    "data": {"requirements": BuiltInAgent("data", ("data",), lambda _: 1, version="2")},
    "fixed": {"requirements": BuiltInAgent("fixed", ("draft", "merge"), lambda _: 2, version="2")},
    "adaptive": {
        "requirements": BuiltInAgent("adaptive", ("draft", "adaptive", "merge"), version="2")
    },
    "hybrid": {
        "requirements": BuiltInAgent(
            "hybrid",
            ("draft", "hybrid", "hybrid-merge"),
            _hybrid_calls,
            version="2",
            has_iterations=True,
        )
    },
    "ours": {
        "preferences": _ours("preferences", "vote"),
        "drafting": _ours(
            "drafting", "draft", "chart", "vote", "update", "synthesis", "review", version="2"
        ),
    },
    "majority": {"preferences": BuiltInAgent("majority", priors=True)},
    "bayes": {"preferences": BuiltInAgent("bayes", priors=True)},
    "imagine": {
        "preferences": BuiltInAgent(
            "imagine.agent",
            ("imagine/people", "imagine/sheets"),
            calls=lambda _: 0,
            shared_calls=lambda brief, limit: layout(len(brief.checklist), limit).output_tokens,
            history=True,
        )
    },
}
