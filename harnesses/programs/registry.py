"""Lists the built-in CLI adapters, and loads a `Program` from a CLI's name or an agent file."""

from pathlib import Path

from askfirst.core.errors import unknown
from askfirst.core.types.episode import Process
from askfirst.harnesses.programs.adapter import Adapter
from askfirst.harnesses.programs.adapters import claudecode, codex, cursorcli, geminicli, opencode
from askfirst.harnesses.programs.agent_cli import AgentCli
from askfirst.harnesses.programs.agent_file import read_agent_file
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.program import Program

__all__ = ["ADAPTERS", "Program", "load_program", "tool_use"]

ADAPTERS: dict[str, Adapter] = {
    module.ADAPTER.name: module.ADAPTER
    for module in (claudecode, geminicli, cursorcli, codex, opencode)
}


def load_program(name_or_path: str) -> Program:
    """Load a built-in CLI or an agent file, without starting any process."""
    if name_or_path in ADAPTERS:
        return AgentCli(ADAPTERS[name_or_path])
    if name_or_path.lower().endswith(".toml"):
        return read_agent_file(Path(name_or_path).expanduser(), ADAPTERS)
    raise unknown("agent", name_or_path, ADAPTERS, "An agent file's name ends in .toml.")


def tool_use(process: Process) -> tuple[list[str], list[str]]:
    """The foreign tools that ran, and those that were refused, parsed from a stored process."""
    if not (adapter := ADAPTERS.get(process.adapter or "")):
        return [], []
    adapter = adapter.for_version(process.version)
    output = ParsedOutput()
    for line in process.stream.split("\n"):
        adapter.parse_line(line, output)
    for line in process.stderr.split("\n"):
        adapter.parse_stderr(line, output)
    return adapter.tool_use(output)
