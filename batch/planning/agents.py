"""Resolves the names that `--agent` takes: a built-in agent, a CLI, a file, or an installed one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from askfirst.core import plugins
from askfirst.core.errors import UsageError, unknown
from askfirst.core.kinds import KINDS
from askfirst.core.types.arm import SERVED, Arm
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.task import Kind
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS, BuiltInAgent
from askfirst.harnesses.programs.registry import ADAPTERS, Program, load_program

HUMAN = "human"
"""A person plays the agent at the terminal."""
SPEC = "spec"
"""The agent name recorded for a spec that is given to `askfirst judge --spec`."""
EXTERNAL = (SERVED, SPEC)
"""The agents that askfirst cannot start."""


@dataclass(frozen=True)
class ResolvedAgent:
    name: str
    takes_model: bool = False
    version: str | None = None
    path: str | None = None
    built_in: BuiltInAgent | None = None
    program: Program | None = None

    @property
    def always_converses(self) -> bool:
        """Whether it asks in plain messages even without --conversation."""
        if self.program:
            return self.program.always_converses
        return bool(self.built_in and self.built_in.conversation)


def resolve_agent(name: str, kind: Kind) -> ResolvedAgent:
    """Finds the agent that a name refers to.

    The only thing it runs is a program's version command.
    """
    if name in BUILT_IN_AGENTS:
        if not (built_in := BUILT_IN_AGENTS[name].get(kind)):
            fit = ", ".join(other for other, kinds in BUILT_IN_AGENTS.items() if kind in kinds)
            raise UsageError(f"The agent {name} does not play {kind} tasks. These do: {fit}.")
        return ResolvedAgent(name, bool(built_in.prompts), built_in.version, built_in=built_in)
    if name in ADAPTERS:
        return _program(load_program(name), None)
    if name.lower().endswith(".toml"):
        program = load_program(name)
        if not KINDS[kind].builds:
            program.check_without_own_tools()
        return _program(program, str(Path(name).expanduser().resolve()))
    if name == HUMAN:
        if KINDS[kind].builds:
            raise UsageError(f"The agent {name} does not play {kind} tasks.")
        return ResolvedAgent(name)
    if name not in EXTERNAL and (plugin := plugins.find(plugins.AGENT, name)):
        return ResolvedAgent(plugin.name, True, plugin.version, plugin.path)
    known = [*ADAPTERS, *BUILT_IN_AGENTS, HUMAN, *plugins.installed(plugins.AGENT)]
    raise unknown("agent", name, known, "An agent can also be the path of a .py or .toml file.")


def program_of(arm: Arm) -> Program | None:
    """The program that the arm starts, if its agent is a CLI or an agent file."""
    if arm.agent in ADAPTERS or arm.agent.lower().endswith(".toml"):
        return _loaded(arm.path or arm.agent, arm.version)
    return None


def plugin_of(arm: Arm) -> Plugin | None:
    """The arm's agent, if that is a user's Python file or an installed package's module."""
    if arm.agent in (*BUILT_IN_AGENTS, *EXTERNAL, HUMAN) or program_of(arm):
        return None
    path = arm.path or (arm.agent if arm.agent.endswith(".py") else None)
    return Plugin(name=arm.agent, version=arm.version or "", path=path)


def ask_tool(arm: Arm) -> str:
    """The name under which the arm's agent is offered `ask_user`."""
    return program.ask_tool if (program := program_of(arm)) else "ask_user"


@cache
def _loaded(name: str, version: str | None) -> Program:
    """Loads each version once, so that editing a file does not change a run that is under way."""
    return load_program(name)


def _program(program: Program, path: str | None) -> ResolvedAgent:
    version = " ".join(filter(None, [program.version(), program.digest and program.digest[:8]]))
    return ResolvedAgent(program.name, program.takes_model, version or None, path, program=program)
