"""The `silent` baseline agent: asks nothing, and submits the request, or A for each item."""

from askfirst.core.models.model import Model
from askfirst.core.rehearsed import BARE_SPECS
from askfirst.core.types.task import Brief
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await tools.submit_spec(BARE_SPECS[brief.kind](brief))
