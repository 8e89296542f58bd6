"""The `zero-shot` agent: expands the request into a spec in one model call, and asks nothing.

This is AREAs-Lab's No Interaction.
"""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import prompt
from askfirst.harnesses.agents.spec_writer import SpecWriter, Version1Writer
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await SpecWriter(brief, tools, model).submit(prompt("draft", brief))


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    await Version1Writer(brief, tools, model).submit(prompt("draft", brief))
