"""`askfirst doctor`: shows which agent CLIs, API keys, datasets and sandbox are set up."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.planning.options import RunOptions
from askfirst.batch.run import run_or_resume
from askfirst.cli.output.terminal import show
from askfirst.core.errors import UsageError
from askfirst.core.models.clients import ModelSpec, missing_setup
from askfirst.core.sandbox.choice import find_sandbox
from askfirst.core.workspace.git import git_problem
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.harnesses.programs.agent_cli import AgentCli
from askfirst.harnesses.programs.registry import ADAPTERS

PROVIDERS = (
    "anthropic/NAME",
    "openai/NAME",
    "gemini/NAME",
    "vertex/claude-NAME",
    "vertex/gemini-NAME",
)
DATASETS = ("areas", "specbench-preferences", "specbench-drafting", "clarifycode")


def command(*, rehearse: bool = False) -> int:
    """Show the CLIs, keys, datasets and sandbox that are here, and how to get the others.

    Args:
        rehearse: Also run each installed CLI through an episode against a scripted API, for free.
    """
    show("Agent CLIs", "bold")
    passed = [_check_cli(AgentCli(adapter), rehearse) for adapter in ADAPTERS.values()]
    show("Keys (their values are never shown)", "bold")
    for name in PROVIDERS:
        problem = missing_setup(ModelSpec(name=name))
        show(f"  {problem or f'{name} is set up'}", "yellow" if problem else "green")
    show("Datasets", "bold")
    for name in DATASETS:
        try:
            suite = load_suite(name, Selection(limit=1), download=False)
            show(f"  {name}: revision {suite.revision}. Other tasks download when used.", "green")
        except UsageError as absent:
            show(f"  {name}: {absent}", "yellow")
    show("Build tasks", "bold")
    _check_sandbox()
    problem = git_problem()
    show(
        f"  {problem} Without it, workspaces have no history, and tasks cannot name a commit."
        if problem
        else "  git: it works.",
        "yellow" if problem else "green",
    )
    return int(not all(passed))


def _check_sandbox() -> None:
    try:
        show(f"  {find_sandbox().name}: it starts, and hides files.", "green")
    except UsageError as problem:
        show(f"  {problem}", "yellow")
        return
    if sys.platform == "darwin":
        show("    Unverified: the sandbox has never been tested on macOS.", "yellow")


def _check_cli(program: AgentCli, rehearse: bool) -> bool:
    """Prints the state of one CLI. Returns False only if its rehearsal failed."""
    version, tested = program.version(), program.tested_version
    status = f"tested with {tested}" if tested else "unverified: never run against the real CLI"
    same = bool(version and tested and tested in version)
    show(
        f"  {program.name}: {version or 'not installed'} ({status})",
        "green" if same else "yellow",
    )
    for line in program.missing_setup(False) or [_who_pays(program)]:
        show(f"    {line}")
    if version and tested and not same:
        show("    Flags change between versions. To test this one: askfirst doctor --rehearse")
    if not (rehearse and version):
        return True
    if problems := program.missing_setup(True):
        show(f"    Not rehearsed. {' '.join(problems)}")
        return True
    fault = _rehearsal_problem(program.name)
    show(f"    Rehearsal: {fault or 'it used all three tools.'}", "red" if fault else "green")
    return not fault


def _who_pays(program: AgentCli) -> str:
    account = program.default_account()
    state = f"needs {account.missing}" if account.missing else f"is paid for by {account.payer}"
    return f"Without --model, it {state}."


def _rehearsal_problem(agent: str) -> str | None:
    with TemporaryDirectory() as out:
        options = RunOptions(
            suite="starter", limit=1, agent=(agent,), rehearse=True, time_limit=120, out=Path(out)
        )
        (episode,) = run_or_resume(options, ProgressListener())[0].episodes()
    if unused := {"asked", "inspected", "submitted"} - {event.type for event in episode.events}:
        return episode.problem or f"it never {' or '.join(sorted(unused))}."
    return None
