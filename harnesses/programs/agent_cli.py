"""Runs an agent CLI through its adapter, with any additions from an agent file."""

import re
import shutil
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import anyio

from askfirst.core.errors import SetupError, UsageError
from askfirst.core.models.providers import PROVIDERS
from askfirst.core.prompts import render
from askfirst.core.sandbox.programs import toolchain_links
from askfirst.core.secrets import redact
from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.adapter import Account, Adapter, LaunchOptions, ModelChoice
from askfirst.harnesses.programs.confinement import own_files
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import (
    Launch,
    TempFolders,
    environment,
    missing_variables,
    requested_variables,
)
from askfirst.harnesses.programs.program import LaunchRequest, Program, version_output

LOGIN_TIMEOUT_S = 120
# The server enforces the budget. The CLI's turn limit only stops a model that ignores refusals.
SPARE_TURNS = 10
# The version of each binary. A CLI that serves as a model is opened anew for every episode.
_VERSIONS: dict[str | None, str | None] = {}


@dataclass(frozen=True)
class Variant:
    """What an agent file adds to an adapter."""

    name: str = ""
    digest: str | None = None
    model: str | None = None
    system: str = ""
    skills: tuple[Path, ...] = ()
    args: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    path: Path | None = None


class AgentCli(Program):
    def __init__(self, adapter: Adapter, variant: Variant | None = None) -> None:
        self._adapter = adapter
        self._variant = variant or Variant()
        self.name = self._variant.name or adapter.name
        self.adapter = adapter.name
        self.digest = self._variant.digest
        self.ask_tool = adapter.ask_tool
        self.conversation = adapter.conversation
        self.commands = ((adapter.binaries[0], *self._variant.args),)
        self.variables = self._variant.env

    @property
    def tested_version(self) -> str | None:
        return self._installed.tested_version

    def missing_setup(self, rehearse: bool) -> list[str]:
        adapter, missing = self._adapter, []
        if not self._binary():
            missing.append(
                f"{adapter.title} is not installed: there is no `{adapter.binaries[0]}` on PATH. "
                f"To install it: {adapter.install}"
            )
        if rehearse:
            return missing if adapter.rehearsal else [*missing, self._no_rehearsal()]
        missing_logins = [
            adapter.account(ModelChoice(provider)).missing for provider in adapter.providers or ()
        ]
        if missing_logins and all(missing_logins):
            missing.append(f"{adapter.title} needs {missing_logins[0]}")
        return missing + missing_variables(self._variant.env, self.name)

    def require_setup(self, model: str | None, *, rehearse: bool) -> None:
        if missing := self.missing_setup(rehearse):
            raise SetupError(f"{'. '.join(missing)}.")
        if not rehearse and (missing_login := self._installed.account(self._choice(model)).missing):
            raise SetupError(f"{self._adapter.title} needs {missing_login}.")

    def payer(self, model: str | None) -> str:
        return self._installed.account(self._choice(model)).payer

    def default_account(self) -> Account:
        """The account that pays if no model is named."""
        return self._installed.account(self._choice(None))

    def check_model(self, model: str) -> None:
        self._choice(model)

    def check_without_own_tools(self) -> None:
        if self._variant.skills and not self._adapter.skill_tool:
            raise UsageError(
                f"{self.name}: `skills`: {self._adapter.title} loads a skill only on build tasks, "
                "where its file tools are on. Name the SKILL.md in `system_prompt_file` instead."
            )

    def as_persona(self, model: str | None) -> str:
        """A value of --user-model that is paid for as this agent is."""
        model = model or self._variant.model or self._adapter.persona_model
        return "/".join(filter(None, ["cli", self._adapter.name, model]))

    def check_effort(self, effort: Effort, model: str | None) -> None:
        self._choice(model, effort)

    def on_vertex(self, model: str | None) -> str | None:
        name = self._adapter.on_vertex(self._choice(model))
        return f"vertex/{name}" if name else model

    async def prove_login(self, model: str | None, effort: Effort | None = None) -> None:
        self.require_setup(model, rehearse=False)
        run = self.new_invocation(model, effort)
        launch = partial(self.as_model, model=model, system="", rehearsal_url=None, effort=effort)
        with anyio.move_on_after(LOGIN_TIMEOUT_S):
            await run.execute(launch, "Reply with the word ready.")
        outcome = run.outcome
        if outcome.fatal:
            raise SetupError(outcome.infra_error)
        if outcome.infra_error or not run.output.text:
            cause = outcome.infra_error or outcome.agent_error or "It gave no reply."
            raise SetupError(
                f"A trial call through {self._adapter.title} with {self.payer(model)} failed. "
                f"{cause} Check that `{self._adapter.binaries[0]}` works on its own."
            )

    def launch(self, folders: TempFolders, request: LaunchRequest) -> Launch:
        variant, choice = self._variant, self._choice(request.model, request.effort)
        account = self._account(choice, request.rehearsal_url)
        options = LaunchOptions(
            folders,
            choice,
            (account.for_builds or account) if request.builds else account,
            request.mcp,
            turns=request.steps + SPARE_TURNS,
            system=variant.system,
            skills=variant.skills if request.mcp or request.builds else (),
            conversation=request.conversation,
            builds=request.builds,
            session=request.session,
        )
        launch = self._complete(self._installed, options, rehearsal=bool(request.rehearsal_url))
        files = {folders.work / name: text for name, text in variant.files.items()}
        # Its `args` may name files and folders that lie beside the agent file.
        own = own_files(variant.path, variant.args) if variant.path and variant.args else ()
        return replace(
            launch,
            argv=launch.argv + variant.args + self._installed.subcommand(options),
            files={**files, **launch.files},
            readable=own,
        )

    def as_model(
        self,
        folders: TempFolders,
        *,
        model: str | None,
        system: str,
        rehearsal_url: str | None,
        effort: Effort | None = None,
    ) -> Launch:
        """A launch with no tools, and with `system` in place of the CLI's own system prompt."""
        choice = self._choice(model, effort)
        system = system or render("harnesses/programs/prompts/assistant.md").text
        account = self._account(choice, rehearsal_url)
        options = LaunchOptions(folders, choice, account, system=system, bare=True)
        return self._complete(self._installed, options, rehearsal=bool(rehearsal_url))

    def new_invocation(self, model: str | None, effort: Effort | None = None) -> Invocation:
        adapter, choice = self._installed, self._choice(model, effort)
        return Invocation(adapter, choice, adapter.account(choice).sign_in or adapter.sign_in)

    @cached_property
    def _installed(self) -> Adapter:
        """The adapter for the installed version. The CLI is asked only if that can matter."""
        if not self._adapter.successor:
            return self._adapter
        if not _VERSIONS.get(binary := self._binary()):
            _VERSIONS[binary] = self.version()
        return self._adapter.for_version(_VERSIONS[binary])

    def _query_version(self) -> str | None:
        def launch(folders: TempFolders) -> Launch:
            # Use the adapter's settings here too, since they turn off the CLI's update check.
            no_updates = self._complete(
                self._adapter, LaunchOptions(folders, ModelChoice(), Account("")), rehearsal=True
            )
            return replace(no_updates, argv=(no_updates.argv[0], "--version"))

        printed = version_output(launch) if self._binary() else None
        number = re.search(r"\d+(\.\d+)+[\w.+-]*", printed or "")
        return number[0] if number else printed

    def _complete(self, adapter: Adapter, options: LaunchOptions, *, rehearsal: bool) -> Launch:
        """The adapter's launch, plus the binary, the account and the base environment."""
        launch, folders, account = adapter.launch(options), options.folders, options.account
        logins = {folders.home / name: path.absolute() for name, path in account.links.items()}
        env = environment(folders, options.mcp, rehearsal=rehearsal)
        withheld = adapter.cloud_prefixes if rehearsal else ()
        requested = [name for name in self._variant.env if not name.startswith(withheld)]
        env |= requested_variables(requested, rehearsal=rehearsal)
        return replace(
            launch,
            argv=(self._binary() or self._adapter.binaries[0], *launch.argv),
            env={**env, **account.env, **launch.env},
            links=toolchain_links(folders.home) | logins,
            read_only_logins=account.read_only,
            login_copies={folders.home / name: it for name, it in account.copies.items()},
        )

    def _binary(self) -> str | None:
        found = filter(None, map(shutil.which, self._adapter.binaries))
        return next((str(Path(path).absolute()) for path in found), None)

    def _account(self, choice: ModelChoice, rehearsal_url: str | None) -> Account:
        if not rehearsal_url:
            return self._installed.account(choice)
        if not self._adapter.rehearsal:
            raise SetupError(f"{self._no_rehearsal()}.")
        account = self._adapter.rehearsal(rehearsal_url)
        # Block all other hosts: the rehearsal API rejects proxy requests.
        return replace(account, env={**account.env, "HTTPS_PROXY": rehearsal_url})

    def _no_rehearsal(self) -> str:
        return (
            f"{self._adapter.title} cannot be rehearsed, since it talks only to its own service. "
            "Rehearse the other agents by naming them with --agent. To try it cheaply, drop "
            "--rehearse and add --limit 1"
        )

    def _choice(self, model: str | None, effort: Effort | None = None) -> ModelChoice:
        """Raises UsageError if this CLI cannot use that model, or not with that effort."""
        choice = self._parse_model(model)
        if not effort:
            return choice
        for word in (*self._variant.args, *self._variant.env):
            if re.search(r"^--(effort|variant)\b|reasoning_effort|_EFFORT_LEVEL$", word):
                raise UsageError(
                    f"{self.name} sets the effort itself, with {redact(word)}. "
                    "Take that out of the file, or drop the effort here."
                )
        adapter = self._installed
        if effort not in (levels := adapter.efforts(choice)):
            advice = f"Choose from {', '.join(levels)}." if levels else adapter.effort_advice
            raise UsageError(
                f"{adapter.title} cannot give the effort {effort} to "
                f"{choice.name or 'its default model'}. {advice}"
            )
        return replace(choice, effort=effort)

    def _parse_model(self, model: str | None) -> ModelChoice:
        """Parse --model, or raise UsageError if this CLI cannot use that model."""
        if not (model := model or self._variant.model):
            return ModelChoice()
        adapter = self._adapter
        # An Amazon Bedrock ARN has a slash, but no provider before it.
        prefixed = "/" in model and not model.startswith("arn:")
        provider, name = model.split("/", 1) if prefixed else ("", model)
        refusal = f"{adapter.title} cannot use the model {redact(model)!r}."
        if provider == "cli" or "://" in name or not re.fullmatch(r"[^\s-]\S*", name):
            raise UsageError(f"{refusal} Give --model the name by which {adapter.title} knows it.")
        makers = [maker.prefix for maker in PROVIDERS if name.startswith(maker.families)]
        if adapter.providers is None:
            if not (provider or makers):
                raise UsageError(f"{refusal} Write PROVIDER/NAME, as `opencode models` lists it.")
            return ModelChoice(provider or makers[0], name)
        foreign = makers and makers[0] not in adapter.providers
        if foreign or provider not in ("", *adapter.providers):
            forms = " or ".join(f"{prefix}/NAME" for prefix in adapter.providers)
            raise UsageError(f"{refusal} Name one of its own models, alone or as {forms}.")
        return ModelChoice(provider, name)
