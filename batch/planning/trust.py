"""Tells the user what a run folder would run and where it would send keys, and asks for consent.

Anyone may have made the folder. The user is not asked about what they set up or have agreed to.
"""

import logging
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from askfirst.batch.planning import preflight, resolve
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.errors import UsageError
from askfirst.core.files import append_line
from askfirst.core.models.names import read_name
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.plan import Plan
from askfirst.core.types.record import digest
from askfirst.harnesses.models import cli_parts

Ask = Callable[[str], bool]
"""Shows a text at the terminal, and returns whether the user agrees."""
log = logging.getLogger(__name__)


def actions(plan: Plan, execution: ExecutionOptions, *, playing: bool = True) -> list[str]:
    """What carrying out the plan would run and send, in words. Nothing is run to find out."""
    needs = preflight.needs_of_plan(plan, playing=playing)
    found = [*_programs(plan)] if playing else []
    found += [_python_file(it.path, it.version) for _, it in needs.imports if it.path]
    for model in [] if plan.rehearsal else needs.models:
        found += _model_calls(model, execution)
    if execution.bind != ExecutionOptions().bind:
        found.append(f"Listen on {execution.bind}.")
    found += [f"Count spend at the price {price}." for price in execution.price]
    return list(dict.fromkeys(found))


def preset_actions(presets: Mapping[str, str]) -> list[str]:
    return [f"Use its own copy of {id}:\n{text.strip()}" for id, text in presets.items()]


def confirm(folder: RunFolder, planned: list[str], given: list[str], ask: Ask | None) -> None:
    """`given` are the actions that the command itself names, which need no consent.

    Raises UsageError if the user refuses. With nobody to ask, it warns and goes on.
    """
    if Path(".env").is_file() and Path.cwd().is_relative_to(folder.path.resolve()):
        planned = [*planned, "Use the variables in its .env file, which can redirect your keys."]
    if folder.exists and set(_unapproved(folder.path, planned)) - set(given):
        listed = "".join(f"\n  - {action}" for action in planned)
        text = f"There is no record that you have approved {folder.path}. This will:{listed}"
        if ask is None:
            log.warning("%s", text)
            planned = given
        elif not ask(text):
            raise UsageError("Nothing was run or sent.")
    approve(folder.path, planned)


def approve(folder: Path, agreed: list[str]) -> None:
    """Kept in the user's own state folder, since a run folder could claim anything."""
    with suppress(OSError):
        for action in _unapproved(folder, agreed):
            _record(folder).parent.mkdir(parents=True, exist_ok=True)
            append_line(_record(folder), digest(action).encode())


def _unapproved(folder: Path, planned: list[str]) -> list[str]:
    approved: list[bytes] = []
    with suppress(OSError):
        approved = _record(folder).read_bytes().split()
    return [action for action in planned if digest(action).encode() not in approved]


def _record(folder: Path) -> Path:
    return user_state_path("askfirst") / "approved" / digest(str(folder.resolve()))


def _programs(plan: Plan) -> Iterator[str]:
    for arm in (planned.arm for planned in plan.arms.values()):
        file = arm.path or arm.agent
        if program := program_of(arm):
            does = [f"run `{shlex.join(command)}`" for command in program.commands]
            does += [f"pass it the variable {name}" for name in program.variables]
            does += ["use your own key or login for it"] if program.adapter else []
            yield f"Start the agent {file} (version {arm.version}): {'; '.join(does)}."
        elif arm.path or arm.agent.endswith(".py"):
            yield _python_file(file, arm.version)


def _python_file(path: str, version: str | None) -> str:
    return f"Run {path} (version {version}), which can read all your files and keys."


def _model_calls(model: str, execution: ExecutionOptions) -> Iterator[str]:
    if cli := cli_parts(model):
        yield f"Start {cli[0]} as the model {model}, with your own key or login for it."
    elif (name := read_name(model)).url:
        yield f"Call the model {name.model} at {name.url}."
        if variable := resolve.model_spec(model, execution).key_env:
            yield f"Send the key in {variable} to {name.url}."
    else:
        keys, variable = " or ".join(name.provider.key), name.provider.url_variable
        login = f"the key in {keys}" if keys else "your Google login"
        url = os.environ.get(variable)
        place = f"{url}, which {variable} names" if url else "its provider"
        yield f"Call {model} at {place}, with {login}."
