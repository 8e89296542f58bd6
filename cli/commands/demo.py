"""`askfirst demo`: runs the starter suites with no API key, and writes a report."""

import shlex
from pathlib import Path

from askfirst.batch.planning.agents import resolve_agent
from askfirst.batch.planning.options import RunOptions, validated
from askfirst.batch.run import run_or_resume
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.cli.output.tables import print_summary
from askfirst.cli.output.terminal import consent_prompt, say, show
from askfirst.core.errors import UsageError
from askfirst.harnesses.programs.agent_cli import AgentCli
from askfirst.reports.render.html import write_page
from askfirst.reports.report import report

RUNS_WITHOUT_MODELS: list[dict[str, object]] = [
    {"suite": "starter", "agent": "silent,questionnaire"},
    {"suite": "starter-preferences", "agent": "silent,questionnaire,majority"},
]
SHORT_RUN: dict[str, object] = {"suite": "starter", "limit": 3, "turns": "0,5", "parallel": 3}
BUILD_SUITE = "starter-build"
BUILD_TICKETS = ("tools-late-fees", "shop-free-postage", "logs-compressed")
"""Two that leave something open, and one that is complete."""


def command(
    *,
    agent: str | None = None,
    suite: str | None = None,
    model: str | None = None,
    rehearse: bool = False,
    out: Path | None = None,
) -> int:
    """Run agents that need no model on the starter suites, then report.

    Args:
        agent: Run this agent instead, on three tasks, with and without questions.
        suite: Take that agent's tasks from this suite. On starter-build it builds three tickets.
        model: That agent's model.
        rehearse: Replace its model with a scripted API, to test the set-up for free.
        out: The run folder. The default is under runs/.
    """
    if suite and not agent:
        raise UsageError("--suite needs an agent to run. Give --agent, such as claudecode.")
    name = [
        "demo",
        *(Path(it).stem for it in (agent, suite) if it),
        "rehearsal" if rehearse else "",
    ]
    out = out or Path("runs", "-".join(filter(None, name)))
    runs = [_short_run(agent, suite or "starter", model)] if agent else RUNS_WITHOUT_MODELS
    code = 0
    for settings in runs:
        given = {"model": model or (), "rehearse": rehearse, "out": out}
        options = validated(RunOptions, settings | given)
        folder, outcome = run_or_resume(options, Progress(), consent_prompt())
        code |= exit_code(outcome, "Run the same command to retry them.")
    results = report([folder])
    print_summary(results)
    suites = folder.plan().suites
    task = next(iter((suites.get(suite or "starter") or next(iter(suites.values()))).tags))
    show(f"\nSee what was asked and missed: {shlex.join(['askfirst', 'show', str(out), task])}")
    names = [name for name in ("suite", "agent", "user_model") if name in runs[0]]
    flags = [word for name in names for word in (f"--{name.replace('_', '-')}", str(runs[0][name]))]
    next_command = shlex.join(["run", *flags]) if agent else "demo --agent claudecode"
    show(f"Try next: askfirst {next_command}")
    write_page(results, [folder], out / "report.html")
    show(f"Wrote {out / 'report.html'}. Open it in a browser for the charts and every episode.")
    return code


def _short_run(agent: str, suite: str, model: str | None) -> dict[str, object]:
    if suite != BUILD_SUITE:
        return SHORT_RUN | {"suite": suite, "agent": agent}
    program = resolve_agent(agent, "build").program
    if isinstance(program, AgentCli):
        persona = program.as_persona(model)
    else:
        # Only an agent file's own program knows what its --model means.
        persona = model if model and not program else "scripted"
    who = "scripted, and free" if persona == "scripted" else f"{persona}, paid for as the agent is"
    say(f"{agent} builds {len(BUILD_TICKETS)} tickets, once each. The user is {who}.")
    tickets = ",".join(BUILD_TICKETS)
    return {"suite": suite, "agent": agent, "task": tickets, "user_model": persona, "parallel": 3}
