"""Runs the `command` of an agent file, which is an MCP client or an ACP agent."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from askfirst.core.errors import UsageError
from askfirst.core.sandbox.programs import toolchain_links
from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.adapter import ModelChoice
from askfirst.harnesses.programs.confinement import askfirst_files, own_files
from askfirst.harnesses.programs.conversation import acp_events
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import (
    BRIDGE_ARGS,
    DUMMY_KEY,
    EFFORT_VARIABLE,
    TOKEN_VARIABLE,
    URL_VARIABLE,
    USAGE_VARIABLE,
    Launch,
    McpAddress,
    TempFolders,
    environment,
    missing_variables,
    requested_variables,
)
from askfirst.harnesses.programs.program import LaunchRequest, Program, version_output

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


@dataclass(frozen=True)
class CommandSpec:
    """A parsed agent file. Per-episode placeholders, such as {mcp_url}, are not yet filled in."""

    path: Path
    digest: str
    command: tuple[str, ...]
    stop: tuple[str, ...] = ()
    version: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    tty: bool = False
    acp: bool = False
    retry_on: tuple[int, ...] = ()
    readable: tuple[Path, ...] = ()
    login: tuple[Path, ...] = ()

    def mentions(self, placeholder: str) -> bool:
        texts = (*self.command, *self.stop, *self.files.values())
        return any(placeholder in PLACEHOLDER.findall(text) for text in texts)


class Command(Program):
    def __init__(self, spec: CommandSpec) -> None:
        self._spec = spec
        self.name = spec.path.name
        self.digest = spec.digest
        self.takes_model = spec.mentions("model")
        self.commands = tuple(filter(None, (spec.command, spec.version, spec.stop)))
        self.variables = spec.env
        self.conversation = "acp_client" if spec.acp else None
        self.always_converses = spec.acp

    def missing_setup(self, rehearse: bool) -> list[str]:
        spec = self._spec
        commands = {"command": spec.command, "stop": spec.stop, "version": spec.version}
        missing = [
            f"{self.name}: `{name}` starts {argv[0]}, which is not on PATH or not executable. "
            "Install it, or correct the name"
            for name, argv in commands.items()
            if argv and not PLACEHOLDER.search(argv[0]) and not shutil.which(argv[0])
        ]
        return missing if rehearse else missing + missing_variables(spec.env, self.name)

    def payer(self, model: str | None) -> str:
        return f"whatever {self.name} uses"

    def check_model(self, model: str) -> None:
        if not self.takes_model:
            raise UsageError(f"{self.name} takes no model. Put {{model}} in it, or drop --model.")

    def check_effort(self, effort: Effort, model: str | None) -> None:
        """A command is given any level, in ASKFIRST_EFFORT."""

    def on_vertex(self, model: str | None) -> str | None:
        """Only the command knows how it names a model on Vertex AI."""
        return model

    async def prove_login(self, model: str | None, effort: Effort | None = None) -> None:
        """There is no login to test, so check only that a model is named if one is needed."""
        self._model(model)

    def launch(self, folders: TempFolders, request: LaunchRequest) -> Launch:
        model, mcp, rehearsal_url = request.model, request.mcp, request.rehearsal_url
        assert mcp, "A command is never run without its tools."
        spec, bridge = self._spec, folders.root / "mcp-bridge"
        values = {
            "mcp_url": mcp.url,
            "mcp_token": mcp.token,
            "mcp_command": str(bridge),
            "model": self._model(model, "rehearsal" if rehearsal_url else None),
            "folder": str(folders.work),
            "id": folders.root.name,
        }
        files = {
            folders.work / name: fill_placeholders(t, values, name)
            for name, t in spec.files.items()
        }
        if spec.mentions("mcp_command"):
            files[bridge] = _bridge_script(mcp)
        env = environment(folders, mcp, rehearsal=bool(rehearsal_url))
        env |= requested_variables(spec.env, rehearsal=bool(rehearsal_url))
        if rehearsal_url:
            env |= _rehearsal_variables(rehearsal_url)
        elif not request.builds:
            env["HOME"] = str(Path.home())
        if spec.acp:
            env |= _acp_variables(rehearsal_url)
        if request.effort:
            env[EFFORT_VARIABLE] = request.effort
        env[USAGE_VARIABLE], files[folders.usage_file] = str(folders.usage_file), ""
        return Launch(
            tuple(fill_placeholders(word, values) for word in spec.command),
            env,
            files,
            links=self._links(folders, request),
            readable=self._readable() if request.builds else (),
            logins=() if rehearsal_url else spec.login,
            stop=tuple(fill_placeholders(word, values) for word in spec.stop),
            tty=spec.tty,
        )

    def _links(self, folders: TempFolders, request: LaunchRequest) -> dict[Path, Path]:
        """The files to link into the command's home folder, if that is a temporary one."""
        if request.rehearsal_url:
            return toolchain_links(folders.home)
        if not request.builds:
            return {}
        home = Path.home()
        logins = (path for path in self._spec.login if path.is_relative_to(home))
        return toolchain_links(folders.home) | {
            folders.home / it.relative_to(home): it for it in logins
        }

    def _readable(self) -> tuple[Path, ...]:
        spec = self._spec
        needs_us = spec.acp or spec.mentions("mcp_command") or sys.executable in spec.command
        ours = askfirst_files() if needs_us else ()
        return (*own_files(spec.path, spec.command), *ours, *spec.readable)

    def new_invocation(self, model: str | None, effort: Effort | None = None) -> Invocation:
        spec = self._spec
        return Invocation(
            None,
            ModelChoice(name=model or spec.model or ""),
            parse_event=acp_events.parse_event if spec.acp else None,
            retry_on=spec.retry_on,
        )

    def _query_version(self) -> str | None:
        def launch(folders: TempFolders) -> Launch:
            env = environment(folders, None, rehearsal=True) | {"HOME": str(Path.home())}
            env |= requested_variables(spec.env, rehearsal=True)
            return Launch(spec.version, env, cwd=spec.path.parent)

        spec = self._spec
        return version_output(launch) if spec.version else None

    def _model(self, model: str | None, otherwise: str | None = None) -> str:
        chosen = model or self._spec.model or otherwise
        if self.takes_model and not chosen:
            raise UsageError(f"{self.name} uses {{model}}. Give --model, or set `model` in it.")
        return chosen or ""


def fill_placeholders(text: str, values: dict[str, str], file_name: str = "") -> str:
    """Replace each {name} that is in `values`. In JSON and TOML files, escape the value."""
    if file_name.endswith((".json", ".toml")):
        values = {name: json.dumps(it, ensure_ascii=False)[1:-1] for name, it in values.items()}
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def _bridge_script(mcp: McpAddress) -> str:
    """A script that starts the stdio bridge, and needs no arguments or environment variables."""
    bridge = shlex.join([sys.executable, *BRIDGE_ARGS])
    episode = f"{URL_VARIABLE}={shlex.quote(mcp.url)} {TOKEN_VARIABLE}={shlex.quote(mcp.token)}"
    return f"#!/bin/sh\nexport {episode}\nexec {bridge}\n"


def _acp_variables(rehearsal_url: str | None) -> dict[str, str]:
    """What the best-known ACP agents need in order to work from a file of two lines."""
    # Gemini CLI starts no MCP server in a folder that it has not been told to trust.
    variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    if not rehearsal_url:
        return variables
    return variables | {
        # Blocks all other hosts, since the rehearsal API rejects proxy requests.
        "HTTPS_PROXY": rehearsal_url,
        # OpenCode's default model is at its own service.
        "OPENCODE_CONFIG_CONTENT": json.dumps({"model": "openai/gpt-5.5", "autoupdate": False}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",
    }


def _rehearsal_variables(url: str) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        **dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], DUMMY_KEY),
    }
