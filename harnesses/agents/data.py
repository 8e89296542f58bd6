"""The `data` agent: reads five rows of data, then writes the spec and notes what the rows changed.

This is AREAs-Lab's Data Interaction.
"""

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.spec_steps import check_word_limit, inspect_five_rows, prompt
from askfirst.harnesses.python.tools import Tools


class Change(BaseModel):
    change: str
    reason: str
    evidence: str


class Grounded(BaseModel):
    changes: list[Change]
    spec: str


async def run(brief: Brief, tools: Tools, model: Model, split: str = "all") -> None:
    grounded = await model.parse(
        prompt("data", brief, rows=await inspect_five_rows(tools, split)),
        Grounded,
        stand_in=Grounded(changes=[], spec=brief.request),
        check=lambda reply: check_word_limit(brief, reply.spec),
    )
    tools.note("changes", grounded.model_dump_json(include={"changes"}, indent=1))
    await tools.submit_spec(grounded.spec)


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    """Finishes the runs in which this agent read only non-defining rows, whatever --rows said."""
    await run(brief, tools, model, "non_defining")
