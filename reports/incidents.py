"""Words the warnings about how episodes went: unheard questions, missing tools, outages, costs."""

from collections.abc import Iterator

from askfirst.core.types.ending import MAX_REPLAYS
from askfirst.core.types.unheard import unheard_advice
from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.kinds import KINDS
from askfirst.reports.wording import counted

MAX_USAGE_PROBLEMS_SHOWN = 3


def incident_warnings(arm: ArmScores) -> Iterator[str]:
    name, counts, stored = arm.result.name, arm.result.incidents, arm.result.episodes.stored
    builds = KINDS[arm.result.kind].builds

    def among(count: int) -> str:
        return f"In {count:,} of {counted(stored, 'episode')}"

    if counts.unheard_questions:
        yield (
            f"{among(counts.unheard_questions)}, {name} ended its only turn on a question that "
            f"nobody heard. {unheard_advice(builds=builds)}"
        )
    if counts.without_tools:
        yield (
            f"{among(counts.without_tools)}, {name} never listed askfirst's tools, so it saw none "
            "of the task's rows or documents. Check that it takes the MCP server that it is "
            "offered."
        )
    if counts.work_not_stored:
        yield (
            f"{among(counts.work_not_stored)}, the work of {name} was too large to store. It was "
            "checked once, and askfirst judge cannot check it again. Name generated files in the "
            "repository's .gitignore."
        )
    if counts.out_of_replays:
        yield (
            f"{among(counts.out_of_replays)}, {name} still said that its provider had failed "
            f"after {MAX_REPLAYS} replays. These are scored as they stood, and are in its means. "
            "To play them afresh, use a new --out."
        )
    yield from _cost_warnings(arm)


def _cost_warnings(arm: ArmScores) -> Iterator[str]:
    name, problems = arm.result.name, list(arm.usage_problems[:MAX_USAGE_PROBLEMS_SHOWN])
    if len(arm.usage_problems) > len(problems):
        problems.append("askfirst show prints each episode's.")
    if arm.unknown_cost_reason:
        yield f"The cost of {name} is unknown: {arm.unknown_cost_reason}"
    if problems:
        # A rehearsal costs nothing, whatever the agent reports.
        state = "would be unknown in a real run" if arm.result.rehearsal else "is unknown"
        yield f"The cost of {name} {state}. {' '.join(problems)}"
