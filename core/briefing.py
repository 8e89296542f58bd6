"""A brief in words: what every agent, ours or anyone's, is told."""

import re

from askfirst.core.calls import Prompt
from askfirst.core.prompts import render
from askfirst.core.sections import SECTIONS
from askfirst.core.tasks import Brief


def briefing(brief: Brief, ask_tool: str = "ask_user") -> Prompt:
    return render(f"core/briefs/{brief.kind}.md", brief=brief, ask_tool=ask_tool, sections=SECTIONS)


def count_words(text: str) -> int:
    """Words as a word processor counts them, but gluing words together saves little."""
    words = (re.findall(r"[^\W_]{1,20}", word) for word in text.split())
    return sum(max(len(parts) - 1, 1) for parts in words if parts)
