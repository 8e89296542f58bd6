"""The floor: asks nothing, and hands the request back, or answers A throughout."""

from askfirst.core.kinds import KINDS
from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await tools.submit_spec(KINDS[brief.kind].minimal_spec(brief))
