"""Parses a command's arguments, and calls its function with them."""

import logging
from collections.abc import Callable

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

from askfirst.batch.planning.options import RunOptions, explain
from askfirst.cli.flag_groups import GROUPED_COMMANDS, GroupedFlags
from askfirst.cli.output.terminal import WarningHandler
from askfirst.core.errors import UsageError
from askfirst.core.secrets import load_dotenv_file

FLAGS = Parameter(name="*")
"""Makes each field of an options record a flag."""


def _with_ray_address(arguments: list[str]) -> list[str]:
    """--ray is the one flag whose value is optional."""
    return [
        "--ray=default" if word == "--ray" and following.startswith("-") else word
        for word, following in zip(arguments, [*arguments[1:], "-"], strict=False)
    ]


def _default_shown(value: object) -> str | None:
    if value is None or value is False or value == ():
        return None
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def call(name: str, command: Callable[..., int], arguments: list[str]) -> int:
    app = App(
        name=f"askfirst {name}",
        default_command=command,
        default_parameter=Parameter(negative=(), show_default=_default_shown),
        help_format="plaintext",
        help_formatter=GroupedFlags() if name in GROUPED_COMMANDS else None,
        version_flags=[],
        result_action="return_value",
    )
    try:
        function, bound, _ = app.parse_args(
            _with_ray_address(arguments), exit_on_error=False, print_error=False
        )
    except CycloptsError as error:
        if isinstance(cause := error.__cause__, ValidationError):
            raise UsageError(" ".join(explain(cause, RunOptions))) from None
        raise UsageError(str(error)) from None
    logging.getLogger("askfirst").handlers = [WarningHandler()]
    load_dotenv_file()
    return function(*bound.args, **bound.kwargs) or 0
