"""The `zero-shot` agent: expands the request into a spec in one model call, and asks nothing.

This is AREAs-Lab's No Interaction.
"""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import write_spec
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await tools.submit_spec(await write_spec(model, brief, "draft"))
