"""What an agent's name stands for: one of ours, a CLI, a user's file, or a person."""

import ast
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from askfirst.batch.ray.bundle import pack
from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.arm import Arm
from askfirst.core.types.record import digest
from askfirst.core.types.task import Kind
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS, BuiltInAgent
from askfirst.harnesses.programs.registry import ADAPTERS, Program, load_program

HUMAN = "human"
SERVED = "served"
"""The name of whichever agent connects to `askfirst serve`."""
SPEC = "spec"
"""The name of whoever wrote a spec that is given to `askfirst judge`."""
OUTSIDE = (SERVED, SPEC)


@dataclass(frozen=True)
class ResolvedAgent:
    name: str
    takes_model: bool = False
    version: str | None = None
    path: str | None = None
    native: BuiltInAgent | None = None
    program: Program | None = None


def resolve_agent(name: str, kind: Kind) -> ResolvedAgent:
    if name in BUILT_IN_AGENTS:
        if not (native := BUILT_IN_AGENTS[name].get(kind)):
            fit = ", ".join(other for other in BUILT_IN_AGENTS if kind in BUILT_IN_AGENTS[other])
            raise UsageError(f"The agent {name} does not play {kind} tasks. These do: {fit}.")
        return ResolvedAgent(name, takes_model=bool(native.prompts), native=native)
    if name in ADAPTERS:
        return _program(load_program(name), None)
    if name.lower().endswith(".toml"):
        return _program(load_program(name), str(Path(name).expanduser().resolve()))
    if name.endswith(".py"):
        return _python_file(Path(name).expanduser())
    if name == HUMAN:
        return ResolvedAgent(name)
    otherwise = "An agent can also be the path of a .py or .toml file."
    raise unknown("agent", name, [*ADAPTERS, *BUILT_IN_AGENTS, HUMAN], otherwise)


def program_of(arm: Arm) -> Program | None:
    if arm.agent in ADAPTERS or arm.agent.lower().endswith(".toml"):
        return _loaded(arm.path or arm.agent, arm.version)
    return None


@cache
def _loaded(name: str, version: str | None) -> Program:
    """Once for each version, so that editing a file does not change a run that is under way."""
    return load_program(name)


def ask_tool(arm: Arm) -> str:
    return program.ask_tool if (program := program_of(arm)) else "ask_user"


def _program(program: Program, path: str | None) -> ResolvedAgent:
    version = " ".join(filter(None, [program.version(), program.digest and program.digest[:8]]))
    return ResolvedAgent(program.name, program.takes_model, version or None, path, program=program)


def _beside(path: Path) -> str:
    """The modules that an agent imports from its own folder, where its prompts may be."""
    try:
        files = pack(str(path.resolve()))
    except SyntaxError as error:
        raise UsageError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
    return "".join(repr(files[name][0]) for name in sorted(files) if name != path.name)


def _python_file(path: Path) -> ResolvedAgent:
    """The file is checked without being run, so that a dry run runs none of it."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read the agent {path}: {error.strerror}.") from None
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: SyntaxError: {error.msg}.") from None
    fields = ("name", "asname", "id")
    runs = [n for n in ast.walk(tree) if any(getattr(n, f, None) == "run" for f in fields)]
    if all(isinstance(node, ast.FunctionDef) for node in runs):
        raise UsageError(f"{path} needs an `async def run(brief, tools, model)`.")
    for node in runs:
        if isinstance(node, ast.AsyncFunctionDef) and node in tree.body and not node.args.vararg:
            takes = len(node.args.posonlyargs + node.args.args)
            if not takes - len(node.args.defaults) <= 3 <= takes:
                raise UsageError(f"{path}: `run` must take three arguments: brief, tools, model.")
    try:
        version = digest(ast.unparse(tree) + _beside(path))[:8]
    except RecursionError:
        raise UsageError(f"{path} has an expression that is nested too deeply. Split it.") from None
    return ResolvedAgent(path.name, True, version, str(path.resolve()))
