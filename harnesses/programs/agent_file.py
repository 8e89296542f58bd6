"""Reads an agent file: a `command` to start, or an adapter that it `extends`."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn

from pydantic import ConfigDict, Field, ValidationError

from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import read_text
from askfirst.core.formats import read_toml
from askfirst.core.types.record import Record, digest
from askfirst.harnesses.programs.adapter import Adapter
from askfirst.harnesses.programs.agent_cli import AgentCli, Variant
from askfirst.harnesses.programs.command import PLACEHOLDER, Command, CommandSpec, fill
from askfirst.harnesses.programs.program import Program

_OF_THE_FILE = ("here", "python")
_OF_THE_EPISODE = ("mcp_url", "mcp_token", "mcp_command", "model", "folder", "id")
_ONLY_WITH = {
    "command": {"stop", "version", "tty"},
    "extends": {"system_prompt", "system_prompt_file", "skills", "args"},
}


class Form(Record):
    """Each description is an example, for error messages."""

    model_config = ConfigDict(extra="forbid")

    command: tuple[str, ...] = Field((), description='["my-agent", "--mcp", "{mcp_url}"]')
    stop: tuple[str, ...] = Field((), description='["docker", "rm", "--force", "{id}"]')
    version: tuple[str, ...] = Field((), description='["my-agent", "--version"]')
    extends: str = Field("", description='"claudecode"')
    system_prompt: str = Field("", description='"Ask about failure cases first."')
    system_prompt_file: str = Field("", description='"prompt.md"')
    skills: tuple[str, ...] = Field((), description='["skills/interviewing"]')
    args: tuple[str, ...] = Field((), description='["--effort", "high"]')
    model: str = Field("", description='"sonnet"')
    env: tuple[str, ...] = Field((), description='["MY_API_KEY"], with names only')
    files: dict[str, str] = Field({}, description="""{ "mcp.json" = '{"url": "{mcp_url}"}' }""")
    tty: bool = Field(False, description="true")


def read_agent_file(path: Path, adapters: Mapping[str, Adapter]) -> Program:
    file = _AgentFile(path)
    program = file.variant(adapters) if file.form.extends else file.command()
    program.misread_digest = digest(file.content.encode().decode("cp1252", errors="replace"))
    return program


class _AgentFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._here = path.absolute().parent
        self._pulled_in: list[str] = []
        self.form = self._read()
        self._check()

    def command(self) -> Program:
        form = self.form
        command = self._words("command", form.command, _OF_THE_EPISODE)
        stop = self._words("stop", form.stop, _OF_THE_EPISODE)
        version = self._words("version", form.version, ())
        files = self._files(_OF_THE_EPISODE)
        path, model = self._path.absolute(), form.model or None
        return Command(
            CommandSpec(
                path, digest(self.content), command, stop, version, form.env, files, model, form.tty
            )
        )

    def variant(self, adapters: Mapping[str, Adapter]) -> Program:
        form = self.form
        if form.extends not in adapters:
            self._refuse(f"`extends`: {unknown('adapter', form.extends, adapters)}")
        adapter = adapters[form.extends]
        if form.skills and not adapter.skill_tool:
            self._refuse(
                f"`skills`: {adapter.title} cannot load a skill with its file tools off. "
                "Name the skill's SKILL.md in `system_prompt_file` instead."
            )
        system = "\n\n".join(filter(None, [form.system_prompt, self._system_prompt_file()]))
        skills = tuple(map(self._skill, form.skills))
        if len({skill.name for skill in skills}) < len(skills):
            self._refuse("`skills`: two folders have the same name. Rename or remove one.")
        args, files = self._words("args", form.args, ()), self._files(())
        name, model = self._path.name, form.model or None
        variant = Variant(name, digest(self.content), model, system, skills, args, form.env, files)
        program = AgentCli(adapter, variant)
        try:
            program.check_model(form.model)
        except UsageError as error:
            self._refuse(f"`model`: {error}")
        return program

    def _read(self) -> Form:
        try:
            return Form.model_validate(read_toml(self._path))
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            if name not in Form.model_fields:
                self._refuse(str(unknown("field", name, Form.model_fields)))
            self._refuse(f"`{name}` has the wrong form. {_example(name)}")

    def _check(self) -> None:
        form = self.form
        if bool(form.command) == bool(form.extends):
            self._refuse(f"Give either `command` or `extends`. {_example('command')}")
        other = "command" if form.extends else "extends"
        for name in sorted(_ONLY_WITH[other] & form.model_fields_set):
            self._refuse(f"`{name}` goes only with `{other}`. Remove it.")
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in form.env):
            self._refuse(f"`env` holds something that is not a variable's name. {_example('env')}")
        for name in form.files:
            if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).name:
                self._refuse(f"`files`: {name!r} is not in the working folder. Give a plain name.")
            if Path(name).name in _ONLY_WITH["command"] | {"env", "model"}:
                self._refuse(f"`{name}` stands under [files]. Move it above that line.")

    def _words(self, name: str, words: Iterable[str], later: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self._anchored(self._filled(name, word, later)) for word in words)

    def _files(self, later: tuple[str, ...]) -> dict[str, str]:
        return {name: self._filled("files", t, later, name) for name, t in self.form.files.items()}

    def _filled(self, name: str, text: str, later: tuple[str, ...], file_name: str = "") -> str:
        known = (*_OF_THE_FILE, *later)
        for found in set(PLACEHOLDER.findall(text)).difference(known):
            near = get_close_matches(found.lower(), _OF_THE_FILE + _OF_THE_EPISODE, cutoff=0.85)
            if near or found.startswith("mcp_"):
                offered = ", ".join(f"{{{placeholder}}}" for placeholder in known)
                self._refuse(f"`{name}` has no placeholder {{{found}}}. Use one of {offered}.")
        return fill(text, {"here": str(self._here), "python": sys.executable}, file_name)

    def _anchored(self, word: str) -> str:
        """The program starts in an empty folder, so a file beside this one needs its full path."""
        path = self._here / word
        if word == sys.executable or not re.search(r"[./]", word) or not os.path.isfile(path):  # noqa: PTH113
            return word
        if path.is_relative_to(self._here):
            self._pull_in(path)
        return str(path)

    def _system_prompt_file(self) -> str:
        if not self.form.system_prompt_file:
            return ""
        try:
            text = read_text(self._beside(self.form.system_prompt_file))
        except UsageError as error:
            self._refuse(f"`system_prompt_file`: {error} Its path starts at this file's folder.")
        self._pulled_in.append(text)
        return text

    def _skill(self, name: str) -> Path:
        folder = self._beside(name.removesuffix("SKILL.md")).resolve()
        if not (folder / "SKILL.md").is_file():
            self._refuse(f"`skills`: {folder} holds no SKILL.md. Name the folder of one skill.")
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.is_file() and not hidden:
                self._pull_in(path)
        return folder

    def _beside(self, name: str) -> Path:
        return self._here / Path(fill(name, {"here": str(self._here)})).expanduser()

    def _pull_in(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self._pulled_in.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            self._refuse(f"Cannot read {path}: {error.strerror}. Check its permissions.")

    @property
    def content(self) -> str:
        """The settings, not the file's text: a comment or another encoding changes no result."""
        return "\n".join([self.form.model_dump_json(exclude_defaults=True), *self._pulled_in])

    def _refuse(self, problem: str) -> NoReturn:
        raise UsageError(f"{self._path}: {problem}") from None


def _example(name: str) -> str:
    return f"Write it like this: {name} = {Form.model_fields[name].description}"
