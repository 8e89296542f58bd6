"""Reads an agent file: a TOML file that gives a `command` to start, or `extends` an agent CLI."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, NoReturn

from pydantic import ConfigDict, Field, ValidationError

from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import read_text
from askfirst.core.formats import read_toml
from askfirst.core.types.record import Record, digest
from askfirst.harnesses.programs.adapter import Adapter
from askfirst.harnesses.programs.agent_cli import AgentCli, Variant
from askfirst.harnesses.programs.command import PLACEHOLDER, Command, CommandSpec, fill_placeholders
from askfirst.harnesses.programs.program import Program

_FILE_PLACEHOLDERS = ("here", "python")
_EPISODE_PLACEHOLDERS = ("mcp_url", "mcp_token", "mcp_command", "model", "folder", "id")
_ONLY_WITH = {
    "command": {"stop", "version", "tty", "protocol", "retry_on", "readable", "login"},
    "extends": {"system_prompt", "system_prompt_file", "skills", "args"},
}
_ExitCode = Annotated[int, Field(ge=1, le=255, strict=True)]


class AgentFileFields(Record):
    """The fields of an agent file. Each description is an example value, shown in errors."""

    model_config = ConfigDict(extra="forbid")

    command: tuple[str, ...] = Field((), description='["my-agent", "--mcp", "{mcp_url}"]')
    stop: tuple[str, ...] = Field((), description='["docker", "rm", "--force", "{id}"]')
    version: tuple[str, ...] = Field((), description='["my-agent", "--version"]')
    extends: str = Field("", description='"claudecode"')
    system_prompt: str = Field("", description='"Ask about failure cases first."')
    system_prompt_file: str = Field("", description='"prompt.md"')
    skills: tuple[str, ...] = Field((), description='["skills/interviewing"]')
    args: tuple[str, ...] = Field((), description='["--max-budget-usd", "2"]')
    model: str = Field("", description='"sonnet"')
    env: tuple[str, ...] = Field((), description='["MY_API_KEY"], with names only')
    files: dict[str, str] = Field({}, description="""{ "mcp.json" = '{"url": "{mcp_url}"}' }""")
    tty: bool = Field(False, description="true")
    protocol: Literal["mcp", "acp"] = Field("mcp", description='"acp"')
    retry_on: tuple[_ExitCode, ...] = Field((), description="[75], with exit codes from 1 to 255")
    readable: tuple[str, ...] = Field((), description='["~/src/my-agent"]')
    login: tuple[str, ...] = Field((), description='["~/.my-agent/auth.json"]')


def read_agent_file(path: Path, adapters: Mapping[str, Adapter]) -> Program:
    file = _AgentFile(path)
    program = file.variant(adapters) if file.fields.extends else file.command()
    program.misread_digest = digest(file.content.encode().decode("cp1252", errors="replace"))
    return program


class _AgentFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._here = path.absolute().parent
        self._dependencies: list[str] = []
        self.fields = self._read()
        self._check()

    def command(self) -> Program:
        fields = self.fields
        command = self._fill_argv("command", fields.command, _EPISODE_PLACEHOLDERS)
        stop = self._fill_argv("stop", fields.stop, _EPISODE_PLACEHOLDERS)
        version = self._fill_argv("version", fields.version, ())
        files = self._fill_files(_EPISODE_PLACEHOLDERS)
        path, model = self._path.absolute(), fields.model or None
        return Command(
            CommandSpec(
                path,
                digest(self.content),
                command,
                stop,
                version,
                fields.env,
                files,
                model,
                fields.tty,
                fields.protocol == "acp",
                fields.retry_on,
                tuple(map(self._resolve_path, fields.readable)),
                tuple(map(self._resolve_path, fields.login)),
            )
        )

    def variant(self, adapters: Mapping[str, Adapter]) -> Program:
        fields = self.fields
        if fields.extends not in adapters:
            self._reject(f"`extends`: {unknown('adapter', fields.extends, adapters)}")
        adapter = adapters[fields.extends]
        system = "\n\n".join(filter(None, [fields.system_prompt, self._system_prompt_file()]))
        skills = tuple(map(self._skill, fields.skills))
        if len({skill.name for skill in skills}) < len(skills):
            self._reject("`skills`: two folders have the same name. Rename or remove one.")
        args, files = self._fill_argv("args", fields.args, ()), self._fill_files(())
        path, model = self._path.absolute(), fields.model or None
        variant = Variant(
            path.name, digest(self.content), model, system, skills, args, fields.env, files, path
        )
        program = AgentCli(adapter, variant)
        try:
            program.check_model(fields.model)
        except UsageError as error:
            self._reject(f"`model`: {error}")
        return program

    def _read(self) -> AgentFileFields:
        try:
            return AgentFileFields.model_validate(read_toml(self._path))
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            if name not in AgentFileFields.model_fields:
                self._reject(str(unknown("field", name, AgentFileFields.model_fields)))
            self._reject(f"`{name}` has the wrong form. {_example(name)}")

    def _check(self) -> None:
        fields = self.fields
        if bool(fields.command) == bool(fields.extends):
            self._reject(f"Give either `command` or `extends`. {_example('command')}")
        other = "command" if fields.extends else "extends"
        for name in sorted(_ONLY_WITH[other] & fields.model_fields_set):
            self._reject(f"`{name}` goes only with `{other}`. Remove it.")
        if fields.tty and fields.protocol == "acp":
            self._reject("An ACP agent talks on stdin and stdout, not on a terminal. Remove `tty`.")
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in fields.env):
            self._reject(f"`env` holds something that is not a variable's name. {_example('env')}")
        for name in fields.files:
            if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).name:
                self._reject(f"`files`: {name!r} is not in the working folder. Give a plain name.")
            if Path(name).name in _ONLY_WITH["command"] | {"env", "model"}:
                self._reject(f"`{name}` is under [files]. Move it above the [files] line.")

    def _fill_argv(
        self, name: str, words: Iterable[str], deferred: tuple[str, ...]
    ) -> tuple[str, ...]:
        return tuple(self._resolve_file(self._fill_text(name, word, deferred)) for word in words)

    def _fill_files(self, deferred: tuple[str, ...]) -> dict[str, str]:
        return {
            name: self._fill_text("files", t, deferred, name)
            for name, t in self.fields.files.items()
        }

    def _fill_text(
        self, name: str, text: str, deferred: tuple[str, ...], file_name: str = ""
    ) -> str:
        """Fill in the file's placeholders. Those in `deferred` are filled in per episode."""
        known = (*_FILE_PLACEHOLDERS, *deferred)
        for found in set(PLACEHOLDER.findall(text)).difference(known):
            near = get_close_matches(
                found.lower(), _FILE_PLACEHOLDERS + _EPISODE_PLACEHOLDERS, cutoff=0.85
            )
            if near or found.startswith("mcp_"):
                offered = ", ".join(f"{{{placeholder}}}" for placeholder in known)
                self._reject(f"`{name}` has no placeholder {{{found}}}. Use one of {offered}.")
        return fill_placeholders(
            text, {"here": str(self._here), "python": sys.executable}, file_name
        )

    def _resolve_file(self, word: str) -> str:
        """Make a word absolute if it names a file beside the agent file.

        The program starts in an empty folder, where a relative path would not be found.
        """
        path = self._here / word
        if word == sys.executable or not re.search(r"[./]", word) or not os.path.isfile(path):  # noqa: PTH113
            return word
        if path.is_relative_to(self._here):
            self._add_dependency(path)
        return str(path)

    def _system_prompt_file(self) -> str:
        if not self.fields.system_prompt_file:
            return ""
        try:
            text = read_text(self._resolve_path(self.fields.system_prompt_file))
        except UsageError as error:
            self._reject(f"`system_prompt_file`: {error} Its path starts at this file's folder.")
        self._dependencies.append(text)
        return text

    def _skill(self, name: str) -> Path:
        folder = self._resolve_path(name.removesuffix("SKILL.md")).resolve()
        if not (folder / "SKILL.md").is_file():
            self._reject(f"`skills`: {folder} holds no SKILL.md. Name the folder of one skill.")
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.is_file() and not hidden:
                self._add_dependency(path)
        return folder

    def _resolve_path(self, name: str) -> Path:
        return self._here / Path(fill_placeholders(name, {"here": str(self._here)})).expanduser()

    def _add_dependency(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self._dependencies.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            self._reject(f"Cannot read {path}: {error.strerror}. Check its permissions.")

    @property
    def content(self) -> str:
        """The text that the agent's version is hashed from: its fields and the files that it uses.

        Comments and the file's encoding are left out, since they change no result.
        """
        return "\n".join([self.fields.model_dump_json(exclude_defaults=True), *self._dependencies])

    def _reject(self, problem: str) -> NoReturn:
        raise UsageError(f"{self._path}: {problem}") from None


def _example(name: str) -> str:
    return f"Write it like this: {name} = {AgentFileFields.model_fields[name].description}"
