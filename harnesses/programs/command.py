"""Any program that speaks MCP, as an agent file's `command` starts it."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from askfirst.core.errors import UsageError
from askfirst.harnesses.programs.adapter import Choice
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import (
    DUMMY_KEY,
    TOKEN_VARIABLE,
    URL_VARIABLE,
    Folders,
    Launch,
    Mcp,
    environment,
    requested,
    toolchains,
    unset,
)
from askfirst.harnesses.programs.program import Program, printed_by

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


@dataclass(frozen=True)
class CommandSpec:
    """Its texts still hold the placeholders that differ from episode to episode."""

    path: Path
    digest: str
    command: tuple[str, ...]
    stop: tuple[str, ...] = ()
    version: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    tty: bool = False

    def mentions(self, placeholder: str) -> bool:
        texts = (*self.command, *self.stop, *self.files.values())
        return any(placeholder in PLACEHOLDER.findall(text) for text in texts)


class Command(Program):
    def __init__(self, recipe: CommandSpec) -> None:
        self._recipe = recipe
        self.name = recipe.path.name
        self.digest = recipe.digest
        self.takes_model = recipe.mentions("model")
        self.commands = tuple(filter(None, (recipe.command, recipe.version, recipe.stop)))
        self.variables = recipe.env

    def missing_setup(self, rehearse: bool) -> list[str]:
        recipe = self._recipe
        commands = {"command": recipe.command, "stop": recipe.stop, "version": recipe.version}
        missing = [
            f"{self.name}: `{name}` starts {argv[0]}, which is not on PATH or not executable. "
            "Install it, or correct the name"
            for name, argv in commands.items()
            if argv and not PLACEHOLDER.search(argv[0]) and not shutil.which(argv[0])
        ]
        return missing if rehearse else missing + unset(recipe.env, self.name)

    def payer(self, model: str | None) -> str:
        return f"whatever {self.name} uses, at a cost that askfirst cannot see"

    def check_model(self, model: str) -> None:
        if not self.takes_model:
            raise UsageError(f"{self.name} takes no model. Put {{model}} in it, or drop --model.")

    async def prove_login(self, model: str | None) -> None:
        """We know of no login, but a model that was never named would fail every episode too."""
        self._model(model)

    def launch(
        self,
        folders: Folders,
        *,
        model: str | None,
        mcp: Mcp | None,
        steps: int,
        rehearsal_url: str | None,
    ) -> Launch:
        assert mcp, "A command is never run without its tools."
        recipe, bridge = self._recipe, folders.root / "mcp-bridge"
        values = {
            "mcp_url": mcp.url,
            "mcp_token": mcp.token,
            "mcp_command": str(bridge),
            "model": self._model(model, "rehearsal" if rehearsal_url else None),
            "folder": str(folders.work),
            "id": folders.root.name,
        }
        files = {folders.work / name: fill(t, values, name) for name, t in recipe.files.items()}
        if recipe.mentions("mcp_command"):
            files[bridge] = _bridge_script(mcp)
        env = environment(folders, mcp, rehearsal=bool(rehearsal_url))
        env |= requested(recipe.env, rehearsal=bool(rehearsal_url))
        env |= _rehearsal_variables(rehearsal_url) if rehearsal_url else {"HOME": str(Path.home())}
        return Launch(
            tuple(fill(word, values) for word in recipe.command),
            env,
            files,
            links=toolchains(folders) if rehearsal_url else {},
            stop=tuple(fill(word, values) for word in recipe.stop),
            tty=recipe.tty,
        )

    def new_run(self, model: str | None) -> Invocation:
        return Invocation(None, Choice(name=model or self._recipe.model or ""))

    def _ask_version(self) -> str | None:
        def launch(folders: Folders) -> Launch:
            env = environment(folders, None, rehearsal=True) | {"HOME": str(Path.home())}
            env |= requested(recipe.env, rehearsal=True)
            return Launch(recipe.version, env, cwd=recipe.path.parent)

        recipe = self._recipe
        return printed_by(launch) if recipe.version else None

    def _model(self, model: str | None, otherwise: str | None = None) -> str:
        chosen = model or self._recipe.model or otherwise
        if self.takes_model and not chosen:
            raise UsageError(f"{self.name} uses {{model}}. Give --model, or set `model` in it.")
        return chosen or ""


def fill(text: str, values: dict[str, str], file_name: str = "") -> str:
    """Other braces are left alone. In JSON and TOML, a value cannot end the string it is in."""
    if file_name.endswith((".json", ".toml")):
        values = {name: json.dumps(it, ensure_ascii=False)[1:-1] for name, it in values.items()}
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def _bridge_script(mcp: Mcp) -> str:
    """One executable that needs no arguments and no environment, so that it fits any client."""
    bridge = shlex.join([sys.executable, "-P", "-m", "askfirst.harnesses.programs.stdio_bridge"])
    episode = f"{URL_VARIABLE}={shlex.quote(mcp.url)} {TOKEN_VARIABLE}={shlex.quote(mcp.token)}"
    return f"#!/bin/sh\nexport {episode}\nexec {bridge}\n"


def _rehearsal_variables(url: str) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        **dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], DUMMY_KEY),
    }
