"""The `askfirst` command. Only the module of the command that was asked for is imported."""

import sys
from importlib import import_module

from askfirst.core.errors import AskfirstError, UsageError, unknown
from askfirst.core.gc_tuning import own_process
from askfirst.core.version import askfirst_version

COMMANDS = {
    "demo": "Run the starter suite with no key, then report.",
    "tasks": "List a suite's tasks.",
    "run": "Run one episode or a grid. The same command resumes.",
    "serve": "Serve a task or a suite to an agent of your own, on stdio or HTTP.",
    "judge": "Score a run again, or a spec made elsewhere.",
    "report": "Print a run's results.",
    "show": "Explain an episode: conversation, spec and verdicts.",
    "check": "Check a run's integrity from what is stored.",
    "interview": "Be interviewed yourself, and get a SPEC.md.",
    "audit": "Test whether a model can be trusted as a judge or a persona.",
    "make": "Make a suite: an example to edit, or one from your data or proposals.",
    "doctor": "Check the set-up: CLIs, keys and datasets.",
}


def main() -> None:
    sys.exit(exit_code(sys.argv[1:]))


def exit_code(arguments: list[str]) -> int:
    try:
        with own_process():
            return _dispatch(arguments)
    except AskfirstError as error:
        _print_error(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return 1
    except OSError as error:
        _print_error(f"{error}. What was stored is safe: fix this, and the same command resumes.")
        return 1
    except KeyboardInterrupt:
        _print_error("Interrupted. What was stored is safe.")
        return 130


def _dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("--help", "-h", "help"):
        listed = "\n".join(f"  {command:<10} {does}" for command, does in COMMANDS.items())
        usage = "Usage: askfirst COMMAND [--help]\n       askfirst --version"
        print(f"{usage}\n\nDoes your agent ask first?\n\n{listed}")
        return 0
    if name == "--version":
        print(askfirst_version())
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    from askfirst.cli.parsing import call

    module = import_module(f"askfirst.cli.commands.{name}")
    has_subcommands = hasattr(module, "dispatch")
    return int(module.dispatch(rest)) if has_subcommands else call(name, module.command, rest)


def _print_error(message: str) -> None:
    from askfirst.cli.output.terminal import say

    say(message, "red")
