"""Renders a brief as the prompt that every agent gets, and counts a spec's words."""

import regex

from askfirst.core.kinds import KINDS
from askfirst.core.prompts import render
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.text import split_words
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Brief

_WORD_PART = regex.compile(r"(?:[\p{L}\p{N}]\p{M}*){1,20}")


def briefing(brief: Brief, ask_tool: str = "ask_user") -> Prompt:
    template = "core/briefs/repository.md" if brief.has_repository else KINDS[brief.kind].briefing
    prompt = render(template, brief=brief, ask_tool=ask_tool, sections=SECTIONS)
    if not brief.conversation or KINDS[brief.kind].builds:
        return prompt
    longer = render("core/briefs/conversation.md", briefing=prompt.text)
    return Prompt(messages=longer.messages, templates=prompt.templates | longer.templates)


def count_words(text: str) -> int:
    """Counts a spec's words. Markup is not counted, and joining words together saves few."""
    words = (_WORD_PART.findall(word) for word in split_words(text))
    return sum(max(len(parts) - 1, 1) for parts in words if parts)
