"""Which levels of reasoning effort each model takes, and whether it reasons without being asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from askfirst.core.errors import UsageError
from askfirst.core.models.identity import bare_name
from askfirst.core.models.model import MAX_TOKENS
from askfirst.core.models.names import read_name
from askfirst.core.models.prices import rerouting
from askfirst.core.types.call import Effort


@dataclass(frozen=True)
class EffortSupport:
    levels: tuple[Effort, ...]
    on_by_default: bool | None
    """Whether the model reasons when no effort is sent. None if that is unknown."""
    budgets: Mapping[Effort, int] = field(default_factory=dict)
    """For a model that takes a number of reasoning tokens in place of a level."""


_USUAL: tuple[Effort, ...] = ("low", "medium", "high")
_CLAUDE_BUDGETS: dict[Effort, int] = {"low": 1024, "medium": 4096, "high": 8192}
"""Claude needs a budget below the output limit. These fit the default limit."""
GEMINI_BUDGETS: dict[Effort, int] = {"none": 0, "low": 1024, "medium": 8192, "high": 24576}
_NO_REASONING = EffortSupport((), False)

# Each pattern is matched against a whole name without its date, and the first match counts.
_MODELS = {
    # OpenAI's chat completions take `max` for none of these, though its Responses API does.
    r"(chat)?gpt-(3\.5|4).*|gpt-5-chat.*": _NO_REASONING,
    r"o[134](-mini)?": EffortSupport(_USUAL, True),
    r"gpt-5(-mini|-nano)?": EffortSupport(("minimal", *_USUAL), True),
    r"gpt-5\.1": EffortSupport(("none", *_USUAL), False),
    r"gpt-5\.[24](-mini|-nano)?": EffortSupport(("none", *_USUAL, "xhigh"), False),
    r"gpt-5\.[56]|gpt-(5\.6|6)-(sol|terra|luna)|gpt-6\.1-terra": EffortSupport(
        ("none", *_USUAL, "xhigh"), True
    ),
    r"gpt-6(\.[23])?-astra|gpt-6\.[12]-sol": EffortSupport((*_USUAL, "xhigh"), True),
    r"claude-3-(5-)?[a-z].*": _NO_REASONING,
    r"claude-3-7-.*|claude-[a-z]+-4(-[015])?": EffortSupport(
        ("none", *_USUAL), False, _CLAUDE_BUDGETS
    ),
    r"claude-[a-z]+-4-6": EffortSupport(("none", *_USUAL, "max"), False),
    r"claude-opus-4-[78]": EffortSupport(("none", *_USUAL, "xhigh", "max"), False),
    r"claude-(opus|sonnet)-5|claude-(sonnet|haiku)-5-5": EffortSupport(
        ("none", *_USUAL, "xhigh", "max"), True
    ),
    r"claude-(fable|mythos)-5(-[12])?|claude-opus-5-[56]|claude-sonnet-5-6": EffortSupport(
        (*_USUAL, "xhigh", "max"), True
    ),
    r"gemini-(1\.|2\.0).*": _NO_REASONING,
    r"gemini-2\.5-pro.*": EffortSupport(_USUAL, True, GEMINI_BUDGETS),
    r"gemini-2\.5-flash-lite.*": EffortSupport(("none", *_USUAL), False, GEMINI_BUDGETS),
    r"gemini-2\.5-flash.*": EffortSupport(("none", *_USUAL), True, GEMINI_BUDGETS),
    r"gemini-3-pro.*": EffortSupport(("low", "high"), True),
    r"gemini-3(\.[156])?-flash.*": EffortSupport(("minimal", *_USUAL), True),
    r"gemini-(3\.1-pro|3\.[78]-flash|4-argon|4-carbon).*": EffortSupport(_USUAL, True),
    r"gemini-4-(hydrogen|neon).*": EffortSupport((*_USUAL, "xhigh"), True),
}
# Any other model is sent each level that its provider's API has a name for.
_APIS = {
    "chat_completions": EffortSupport(("none", "minimal", *_USUAL, "xhigh", "max"), None),
    "claude": EffortSupport(("none", *_USUAL, "xhigh", "max"), None),
    "gemini": EffortSupport(("minimal", *_USUAL, "xhigh"), None),
}


def effort_support(api: str, model: str) -> EffortSupport:
    """`api` is a provider's module, and `model` is the model's name at that provider."""
    undated = re.sub(r"@.*|-\d{4}-?\d\d-?\d\d$", "", bare_name(model))
    listed = (support for names, support in _MODELS.items() if re.fullmatch(names, undated))
    return next(listed, _APIS[api])


def reasons_by_default(model_name: str) -> bool | None:
    """Whether the model reasons when no effort is given.

    None for a model that is not listed here, one at a URL, and a CLI.
    """
    support = _support(model_name)
    return support.on_by_default if support else None


def effort_levels(model_name: str) -> tuple[Effort, ...]:
    """The levels that the model is not known to refuse."""
    return (_support(model_name) or _APIS["chat_completions"]).levels


def check_effort(model_name: str, effort: Effort | None, max_tokens: int = MAX_TOKENS) -> None:
    """Raise UsageError if the model is known not to take this effort. A CLI is not checked."""
    if effort is None or not (support := _support(model_name)):
        return
    if not support.levels:
        raise UsageError(
            f"{model_name} does not reason, so it takes no reasoning effort. Leave the effort out."
        )
    if effort not in support.levels:
        raise UsageError(
            f"{model_name} does not take the reasoning effort {effort!r}. "
            f"Give one of: {', '.join(support.levels)}."
        )
    if support.budgets is _CLAUDE_BUDGETS and max_tokens <= support.budgets.get(effort, 0):
        raise UsageError(
            f"At the reasoning effort {effort!r}, {model_name} needs an output limit above "
            f"{support.budgets[effort]} tokens, and it is {max_tokens}. Lower the effort, or raise "
            "--max-tokens (for an agent, --agent-max-tokens)."
        )


def _support(model_name: str) -> EffortSupport | None:
    if model_name.startswith("cli/") or (name := read_name(model_name)).url:
        return None
    support = effort_support(name.provider.module, name.model)
    if not ((route := rerouting(model_name)) and route.has_begun):
        return support
    # The request is written for the model that is named, and the other one has to accept it.
    other = effort_support(name.provider.module, route.target.replace(" ", "-"))
    levels = tuple(level for level in support.levels if level in other.levels)
    return EffortSupport(levels, other.on_by_default, support.budgets)
