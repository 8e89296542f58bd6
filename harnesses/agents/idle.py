"""The `silent` baseline agent on build tasks: asks nothing, and changes nothing."""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    tools.note("summary", "The repository is left as it is.")
