"""A brief in words: what every agent, ours or anyone's, is told."""

from askfirst.core.calls import Prompt
from askfirst.core.prompts import render
from askfirst.core.tasks import Brief


def briefing(brief: Brief, ask_tool: str = "ask_user") -> Prompt:
    return render(f"core/briefs/{brief.kind}.md", brief=brief, ask_tool=ask_tool)


def count_words(text: str) -> int:
    """Words as a word processor counts them, but gluing words together saves nothing."""
    return sum(1 + len(word) // 25 for word in text.split() if any(map(str.isalnum, word)))
