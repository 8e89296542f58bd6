"""The `Adapter` record that describes an agent CLI, and the options for launching one."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import (
    Launch,
    McpAddress,
    TempFolders,
    read_variables,
)
from askfirst.harnesses.programs.process.login_copies import LoginCopy

COMMAND_PREFIXES = ("/", "!", "$")
"""A CLI may run a message that starts with one of these as a command."""
# The name of our MCP server. Models see it before each tool's name, so "askfirst" would be a hint.
SERVER = "bench"
# Long enough to be no limit: the persona's calls and the episode have their own timeouts. It cannot
# be much longer, since JavaScript timers overflow at 24.8 days and fire at once.
TOOL_TIMEOUT_S = 14 * 24 * 3600
_LOGIN_FOLDERS = ("HOME", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR")

CliEvent = dict[str, Any]
ConversationWay = Literal["acp_client", "claude_stream", "resumed"]
"""The name of a module in `harnesses/programs/conversation`."""


@dataclass(frozen=True)
class ModelChoice:
    """The value of --model, split into provider and name. Either part may be empty."""

    provider: str = ""
    name: str = ""
    effort: Effort | None = None
    """None leaves the amount of reasoning to the CLI."""


@dataclass(frozen=True)
class Account:
    """Who pays for the CLI's model calls, and the credentials that the CLI is given."""

    payer: str
    env: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[str, Path] = field(default_factory=dict)
    """Login files to link to, by their path in the temporary home folder."""
    missing: str | None = None
    sign_in: str | None = None
    """What to do if the credentials are refused, if that is not the adapter's usual advice."""
    read_only: tuple[Path, ...] = ()
    """Files that it reads and never refreshes: those that `env` names, and some of `links`."""
    copies: Mapping[str, LoginCopy] = field(default_factory=dict)
    """Logins that cannot be linked to, by their path in the temporary home folder."""
    for_builds: "Account | None" = None
    """The same account with nothing but its login, if this one shows more of the user's files."""


@dataclass(frozen=True)
class LaunchOptions:
    """What an adapter needs to know to build one launch of its CLI."""

    folders: TempFolders
    model: ModelChoice
    account: Account
    mcp: McpAddress | None = None
    """The episode's MCP server. None launches the CLI without tools."""
    turns: int = 3
    system: str = ""
    """Text to append to the CLI's own system prompt."""
    bare: bool = False
    """Use the CLI as a plain model: `system` replaces its system prompt, and the caller retries."""
    skills: tuple[Path, ...] = ()
    conversation: bool = False
    """Whether the CLI takes several turns, with its own way of asking on."""
    builds: bool = False
    """Whether it works in a repository as it always does, with its own tools on."""
    session: str | None = None
    """The session to resume, after the first turn."""


@dataclass(frozen=True)
class Adapter:
    """How to install, log in to and launch one agent CLI, and how to parse its output."""

    name: str
    title: str
    binaries: tuple[str, ...]
    tested_version: str | None
    install: str
    sign_in: str
    providers: tuple[str, ...] | None
    """The providers that --model may name, the CLI's own vendor first. None allows any."""
    account: Callable[[ModelChoice], Account]
    rehearsal: Callable[[str], Account] | None
    """Builds the account for the rehearsal API's URL. None if the CLI cannot be rehearsed."""
    launch: Callable[[LaunchOptions], Launch]
    """Builds the launch. The caller adds the binary, the account and the base environment."""
    parse_event: Callable[[CliEvent, ParsedOutput], None]
    efforts: Callable[[ModelChoice], tuple[Effort, ...]]
    """The levels of reasoning effort that the CLI passes on unchanged to this model."""
    subcommand: Callable[[LaunchOptions], tuple[str, ...]] = lambda _options: ()
    """The words that must come last, after an agent file's `args`."""
    effort_advice: str = "Name a newer model."
    """What to do if there is no such level."""
    on_vertex: Callable[[ModelChoice], str | None] = lambda _model: None
    """The model's name on Vertex AI, or None if the CLI cannot call it there."""
    cloud_prefixes: tuple[str, ...] = ()
    """The prefixes of variables that could make the CLI bypass the rehearsal API."""
    successor: "tuple[int, Adapter] | None" = None
    """A major version that has the same command but is used differently, and its adapter."""
    parse_stderr: Callable[[str, ParsedOutput], None] = lambda _line, _output: None
    """Parses one line of stderr."""
    price_provider: str = ""
    """The provider whose list prices apply, by its id in genai-prices."""
    reports_cost: bool = False
    ask_tool: str = "ask_user"
    skill_tool: str | None = None
    """The tool that loads a skill, if the CLI can do that without reading files."""
    persona_model: str | None = None
    """The model that plays the user in the demo. None leaves that to the CLI."""
    conversation: ConversationWay | None = None
    own_ask_tool: str | None = None
    """The CLI's own tool for asking the user, which is on in a conversation."""

    def for_version(self, version: str | None) -> "Adapter":
        major = re.match(r"\d+", version or "")
        if self.successor and major and int(major[0]) >= self.successor[0]:
            return self.successor[1].for_version(version)
        return self

    def parse_line(self, line: str, output: ParsedOutput) -> None:
        parse_json_line(line, self.parse_event, output)

    def tool_use(self, output: ParsedOutput) -> tuple[list[str], list[str]]:
        """The names of the foreign tools that ran, and of those that the CLI refused to run."""
        ran = [name for id, name in output.foreign_calls.items() if id in output.executed_ids]
        refused = [
            name for id, name in output.foreign_calls.items() if id not in output.executed_ids
        ]
        return [name for name in ran if name not in (self.skill_tool, self.own_ask_tool)], refused


def parse_json_line(
    line: str, parse_event: Callable[[CliEvent, ParsedOutput], None], output: ParsedOutput
) -> None:
    """Skips a line that is not JSON, or an event of an unexpected shape, so the run goes on."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        parse_event(json.loads(line), output)


def first_set(*names: str) -> str:
    """The value of the first of these environment variables that is set, or ""."""
    return next(iter(read_variables(names).values()), "")


def is_on(variable: str) -> bool:
    return first_set(variable).lower() in ("1", "true", "yes", "on")


def key_account(variable: str, *others: str) -> Account:
    """The account of the API key in `variable`. `others` are passed on if they are set."""
    missing = None if first_set(variable) else f"{variable}: set it or put it in .env"
    return Account(
        f"the API key in {variable}", read_variables([variable, *others]), missing=missing
    )


def vertex_account(project: str, env: Mapping[str, str]) -> Account:
    login = read_variables(["GOOGLE_APPLICATION_CREDENTIALS"])
    account = Account(
        f"Vertex AI, in the project {project}" if project else "Vertex AI",
        {
            **env,
            "GOOGLE_CLOUD_PROJECT": project,
            **{name: str(Path(path).absolute()) for name, path in login.items()},
        },
        {".config/gcloud": _gcloud_folder()},
        missing=None if project else "GOOGLE_CLOUD_PROJECT: set it or put it in .env",
        sign_in="Run `gcloud auth application-default login`, and check the project's access.",
    )
    return replace(account, for_builds=cloud_login_only(account, google_login()))


def google_login() -> dict[str, Path]:
    """Google's libraries read this file, and keep the tokens that they get in memory."""
    name = "application_default_credentials.json"
    return {f".config/gcloud/{name}": _gcloud_folder() / name}


def cloud_login_only(
    account: Account, settings: Mapping[str, Path], tokens: Mapping[str, Path] | None = None
) -> Account:
    """A cloud's account without the user's home folder. Only its `tokens` may be written to."""
    env = {name: it for name, it in account.env.items() if name not in _LOGIN_FOLDERS}
    named = [Path(it) for it in env.values() if it.startswith("/") and os.path.isfile(it)]  # noqa: PTH113
    files = [*settings.values(), *named]
    read_only = (*files, *(source for file in files for source in _token_source(file)))
    return replace(account, env=env, links={**settings, **(tokens or {})}, read_only=read_only)


def _gcloud_folder() -> Path:
    return Path(first_set("CLOUDSDK_CONFIG") or Path.home() / ".config/gcloud").absolute()


def _token_source(login: Path) -> list[Path]:
    """The file from which a federated Google login takes its token, if it is such a login."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return [Path(json.loads(login.read_bytes())["credential_source"]["file"]).absolute()]
    return []


def vertex_name(name: str) -> str:
    """A Claude or Gemini model's name on Vertex AI, where a date comes after an @."""
    return re.sub(r"^(claude.*)-(\d{8})\b", r"\1@\2", name)


def as_json(config: object) -> str:
    return json.dumps(config, indent=2)
