"""The levels of reasoning effort that Claude and Gemini models take through an agent CLI.

`core/models/effort.py` has the levels for direct API calls, which differ for some models.
"""

import re
from typing import get_args

from askfirst.core.models.effort import GEMINI_BUDGETS
from askfirst.core.types.call import Effort

ALL_EFFORTS: tuple[Effort, ...] = get_args(Effort)

# Given a level that an older Claude model lacks, a CLI silently sends a lower one or none.
_OLDER_CLAUDE: dict[str, tuple[Effort, ...]] = {
    r"claude-(opus|sonnet)-4[-.]6": ("low", "medium", "high", "max"),
    r"claude-opus-4[-.]5": ("low", "medium", "high"),
    r"claude-(3|[a-z]+-4(?![-.][6-9]))": (),
}


def claude_efforts(name: str) -> tuple[Effort, ...]:
    older = (levels for pattern, levels in _OLDER_CLAUDE.items() if re.search(pattern, name))
    return next(older, ("low", "medium", "high", "xhigh", "max"))


def gemini_thinking(name: str) -> dict[Effort, dict[str, int | str]]:
    """The `thinkingConfig` for each level that the model takes.

    Gemini 2.5 takes a budget of tokens, and its Pro model always thinks. Later models take a level.
    """
    if "gemini-2.5" in name:
        budgets = GEMINI_BUDGETS.items()
        return {level: {"thinkingBudget": n} for level, n in budgets if n or "pro" not in name}
    if re.search(r"gemini-[12]\b", name):
        return {}
    levels: tuple[Effort, ...] = ("minimal", "low", "medium", "high")
    return {level: {"thinkingLevel": level} for level in levels[0 if "flash" in name else 1 :]}
