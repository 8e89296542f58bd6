"""What an adapter declares about its CLI, and what it is told about one run."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import (
    Launch,
    McpAddress,
    TempFolders,
    read_variables,
)

# Models see this name in front of each tool's. Our own would be a hint to ask.
SERVER = "bench"
# In effect no limit: the persona's calls have timeouts of their own, and so has the episode.
# JavaScript's timers overflow at 24.8 days, and then fire at once.
TOOL_TIMEOUT_S = 14 * 24 * 3600

CliEvent = dict[str, Any]


@dataclass(frozen=True)
class ModelChoice:
    """A model as the user named it. Either part may be empty."""

    provider: str = ""
    name: str = ""


@dataclass(frozen=True)
class Account:
    """Who pays, and how the CLI proves it."""

    payer: str
    env: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[str, Path] = field(default_factory=dict)
    """Login files, by their place in the throw-away home."""
    missing: str | None = None


@dataclass(frozen=True)
class LaunchOptions:
    folders: TempFolders
    model: ModelChoice
    account: Account
    mcp: McpAddress | None = None
    """None switches all tools off."""
    turns: int = 3
    system: str = ""
    """Added to the CLI's own system prompt."""
    bare: bool = False
    """The CLI is used as a plain model: `system` replaces its own, and the caller retries."""
    skills: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Adapter:
    name: str
    title: str
    binaries: tuple[str, ...]
    tested_version: str | None
    install: str
    sign_in: str
    providers: tuple[str, ...] | None
    """The prefixes that --model may have, its maker's first. None allows any."""
    account: Callable[[ModelChoice], Account]
    rehearsal: Callable[[str], Account] | None
    """The account at a rehearsal API's URL, if the CLI can be pointed at one."""
    launch: Callable[[LaunchOptions], Launch]
    """Without the binary, the account and the basic environment."""
    parse_event: Callable[[CliEvent, ParsedOutput], None]
    parse_stderr: Callable[[str, ParsedOutput], None] = lambda _line, _output: None
    """Reads a line of stderr."""
    price_provider: str = ""
    """Whose price list applies."""
    reports_cost: bool = False
    ask_tool: str = "ask_user"
    skill_tool: str | None = None
    """The tool that loads a skill, if the CLI can do that without reading files."""

    def parse_line(self, line: str, output: ParsedOutput) -> None:
        # A warning among the events, or an event whose shape has changed, must not end a batch.
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self.parse_event(json.loads(line), output)

    def tool_use(self, output: ParsedOutput) -> tuple[list[str], list[str]]:
        """The foreign tools that ran, and those that were only tried."""
        ran = [name for id, name in output.foreign_calls.items() if id in output.executed_ids]
        refused = [
            name for id, name in output.foreign_calls.items() if id not in output.executed_ids
        ]
        return [name for name in ran if name != self.skill_tool], refused


def first_set(*names: str) -> str:
    return next(iter(read_variables(names).values()), "")


def key_account(variable: str, *others: str) -> Account:
    missing = None if first_set(variable) else f"{variable}: set it or put it in .env"
    return Account(
        f"the API key in {variable}", read_variables([variable, *others]), missing=missing
    )


def vertex_account(project: str, env: Mapping[str, str]) -> Account:
    login = read_variables(["GOOGLE_APPLICATION_CREDENTIALS"])
    gcloud = Path(first_set("CLOUDSDK_CONFIG") or Path.home() / ".config/gcloud")
    return Account(
        f"Vertex AI, in the project {project}" if project else "Vertex AI",
        {**env, **{name: str(Path(path).absolute()) for name, path in login.items()}},
        {".config/gcloud": gcloud},
        missing=None if project else "GOOGLE_CLOUD_PROJECT: set it or put it in .env",
    )


def as_json(config: object) -> str:
    return json.dumps(config, indent=2)
