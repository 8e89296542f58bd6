"""Steps shared by agents that write a spec: rendering prompts, asking, inspecting and drafting."""

from pydantic import BaseModel

from askfirst.core.briefing import count_words
from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Brief
from askfirst.harnesses.python.tools import Refused, Tools

PROMPTS = "harnesses/native/prompts"


class QuestionAndReply(BaseModel):
    question: str
    reply: str


def prompt(name: str, brief: Brief, **values: object) -> Prompt:
    return render(f"{PROMPTS}/{name}.md", brief=brief, **values)


def check_word_limit(brief: Brief, spec: str) -> None:
    if not 0 < (words := count_words(spec)) <= brief.budget.words:
        raise ValueError(f"The spec has {words} words. It must have 1 to {brief.budget.words}.")


async def write_spec(model: Model, brief: Brief, name: str, **values: object) -> str:
    return await model.text(
        prompt(name, brief, **values),
        stand_in=brief.request,
        check=lambda spec: check_word_limit(brief, spec),
    )


async def save_draft(model: Model, brief: Brief, tools: Tools) -> str:
    """Write a spec from the request alone, and save it as a draft in case the agent is stopped."""
    draft = await write_spec(model, brief, "draft")
    await tools.submit_spec(draft, final=False)
    return draft


async def ask(tools: Tools, question: str, thought: str | None = None) -> QuestionAndReply:
    return QuestionAndReply(
        question=question, reply=await tools.ask_user(question, thought=thought)
    )


async def inspect_five_rows(tools: Tools, split: str) -> str | None:
    """Five rows of data, as in the AREAs-Lab paper, or None if the server refuses."""
    try:
        return await tools.inspect_data(n_samples=5, split=split)
    except Refused:
        return None
