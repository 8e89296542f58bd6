"""The `shell` tool of build tasks: runs a Python agent's command in its workspace."""

from askfirst.core.errors import AskfirstError
from askfirst.core.types.event import Ran
from askfirst.core.workspace.workspace import Workspace
from askfirst.servers.tools import Refusal

TIME_LIMIT_S = 300


async def run_shell(command: str, workspace: Workspace, time_left: float) -> tuple[Ran, str]:
    """The event to log, and the result for the agent. `time_left` is the episode's, in seconds."""
    seconds = min(TIME_LIMIT_S, max(time_left, 0))
    try:
        done = await workspace.run(["sh", "-c", command], seconds, network=True)
    except AskfirstError as error:
        # The sandbox was tried before the run, so the command or an earlier one is the cause.
        raise Refusal(str(error)) from None
    result = done.output if done.exit_code == 0 else f"{done.output}\n[It {done.ending}.]".lstrip()
    return Ran(command=command, exit_code=done.exit_code, output=done.output), result
