"""Steps shared by agents that write a spec: rendering prompts, asking and inspecting."""

from pydantic import BaseModel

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
