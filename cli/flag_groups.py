"""Lists the many flags of `run`, `serve` and `judge` in groups, with the basics first."""

from cyclopts.help import DefaultFormatter, HelpPanel
from rich.console import Console, ConsoleOptions

GROUPED_COMMANDS = ("run", "serve", "judge")
GROUPS = {
    "Basics": """--suite --agent --model --turns --user-model --judge --http --configure --spec
        --unjudged --outdated --limit --repeats --out --max-cost --dry-run --rehearse""",
    "Which tasks": "--task --persona --project --kind --data-dir",
    "The agent": """--conversation --effort --temperature --agent-max-tokens --plan-first
        --iterations --client --label""",
    "What the agent may use and see": """--inspections --steps --words --time-limit --rows --priors
        --history --conditions --full-information --only-full-information --no-sandbox""",
    "The simulated user (persona)": "--style --user-effort --user-temperature",
    "Judging": "--judge-effort --diagnose",
    "Reaching models": "--key-env --dotenv --price --vertex --model-timeout --max-tokens",
    "Stored settings": "--config --preset",
    "Large runs and processes": "--parallel --shard --ray --bind --grace",
    "Reading a survey": """--encoding --separator --sheet --header-row --keep-column --drop-column
        --blank""",
    "Reading AREAs-Lab and SpecBench": "--opening --min-score --min-critical --critical --layout",
}
"""Each command shows those of the flags that it has, in this order."""


class GroupedFlags(DefaultFormatter):
    def __call__(self, console: Console, options: ConsoleOptions, panel: HelpPanel) -> None:
        entries = {entry.display_labels[0]: entry for entry in panel.entries}
        for title, flags in GROUPS.items():
            own = [entries.pop(flag) for flag in flags.split() if flag in entries]
            super().__call__(console, options, panel.copy(title=title, entries=own))
        super().__call__(console, options, panel.copy(entries=list(entries.values())))
