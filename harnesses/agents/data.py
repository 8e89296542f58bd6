"""The `data` agent: reads five rows of data, then writes the spec and notes what the rows changed.

This is AREAs-Lab's Data Interaction.
"""

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import inspect_five_rows, prompt
from askfirst.harnesses.agents.spec_writer import SpecWriter, Version1Writer
from askfirst.harnesses.python.tools import Tools


class Change(BaseModel):
    change: str
    reason: str
    evidence: str


class Grounded(BaseModel):
    changes: list[Change]
    spec: str


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, model, SpecWriter(brief, tools, model), "all")


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    """Version 1 read only non-defining rows, whatever --rows said."""
    await _play(brief, tools, model, Version1Writer(brief, tools, model), "non_defining")


async def _play(brief: Brief, tools: Tools, model: Model, writer: SpecWriter, split: str) -> None:
    async def write(request: Prompt) -> str:
        grounded = await model.parse(
            request,
            Grounded,
            stand_in=Grounded(changes=[], spec=brief.request),
            check=lambda reply: writer.check(reply.spec),
        )
        tools.note("changes", grounded.model_dump_json(include={"changes"}, indent=1))
        return grounded.spec

    await writer.submit(prompt("data", brief, rows=await inspect_five_rows(tools, split)), write)
