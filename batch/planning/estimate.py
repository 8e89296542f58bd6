"""Estimates the model calls and the cost of a plan, for the dry run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from askfirst.batch.planning import resolve
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.judges import Judges, judges_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.planning.personas import persona_of
from askfirst.core.briefing import briefing
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role, Usage, total_cost
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.episode import Job
from askfirst.core.types.plan import Plan
from askfirst.core.types.summary import Spend, added
from askfirst.core.types.task import Task
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS

CHARACTERS_A_TOKEN = 4
CONVERSATION_TOKENS = 2_000
"""What instructions, rows and the conversation add to a call's input."""
OUTPUT_TOKENS = {"agent": 600, "persona": 150, "judge": 1_500}
BASIS = (
    f"a guess from the first task's size: every question is used; a call reads the brief or key "
    f"and {CONVERSATION_TOKENS} more tokens, and writes {OUTPUT_TOKENS['agent']} (agent), "
    f"{OUTPUT_TOKENS['persona']} (persona) or {OUTPUT_TOKENS['judge']} (judge), with no caching, "
    "retries or reasoning. Run a few with --limit, and the estimate will go by those."
)


@dataclass(frozen=True)
class Estimate:
    episodes: int
    """Those still to play."""
    calls: int
    cost_usd: float | None
    measured: bool
    """Whether it goes by episodes of the same arm that the folder already holds."""


class _Calls(NamedTuple):
    number: float
    cost_usd: float | None


def estimates(
    plan: Plan, task: Task, folder: RunFolder, execution: ExecutionOptions
) -> list[Estimate]:
    """One for each arm. `task` stands for all tasks where nothing has been measured yet."""
    to_play = set(plan.slots())
    spent: dict[str, list[Spend]] = defaultdict(list)
    to_judge: Counter[str] = Counter()
    for summary in folder.summaries():
        if summary.slot in to_play and summary.ending in COUNTED:
            to_judge[summary.arm] += plan.arms[summary.arm].judges not in summary.scored_by
        if summary.status != "failed":
            to_play.discard(summary.slot)
        if summary.status == "scored":
            spent[summary.arm].append(added(summary.spend.values()))
    found = []
    for id, planned in plan.arms.items():
        guess = _Guess(planned.arm, task, execution)
        judging = list(guess.judging(judges_of(plan, id)))
        episode = [*guess.playing(), *judging]
        if measured := spent[id]:
            cost = added(measured).cost_usd
            mean_cost = None if cost is None else cost / len(measured)
            episode = [_Calls(fmean(spend.calls for spend in measured), mean_cost)]
        count = sum(slot.arm == id for slot in to_play)
        parts = episode * count + judging * to_judge[id]
        cost = 0.0 if plan.rehearsal else total_cost(part.cost_usd for part in parts)
        found.append(Estimate(count, round(sum(p.number for p in parts)), cost, bool(measured)))
    return found


class _Guess:
    """Guesses the calls of one episode, role by role, from the size of its task."""

    def __init__(self, arm: Arm, task: Task, execution: ExecutionOptions) -> None:
        self._arm, self._kind, self._execution = arm, task.brief.kind, execution
        self._persona = persona_of(arm, self._kind)
        self._brief_size = len(briefing(Job(task=task, arm=arm).brief).text)
        self._key_size = len(task.key.model_dump_json())

    def playing(self) -> Iterator[_Calls]:
        arm, built_in = self._arm, BUILT_IN_AGENTS.get(self._arm.agent, {}).get(self._kind)
        if built_in and built_in.prompts:
            yield self._priced("agent", arm.model, built_in.calls(arm.budget))
        elif not built_in and (arm.model or program_of(arm)):
            yield self._priced("agent", arm.model, arm.turns + 3 + arm.plan_first)
        models = self._persona.models if arm.turns else []
        yield from (self._priced("persona", model, arm.turns / len(models)) for model in models)

    def judging(self, judges: Judges) -> Iterator[_Calls]:
        with_model = [each for each in judges if each.model]
        for each in with_model:
            yield self._priced("judge", each.model, len(each.judge.prompts) or 1)
        free = self._persona.factory.reveals == "exactly" or self._arm.full_information
        if with_model and self._execution.diagnose and not free:
            yield self._priced("judge", with_model[0].model, 1)

    def _priced(self, role: Role, model: str | None, calls: float) -> _Calls:
        characters = self._brief_size + (0 if role == "agent" else self._key_size)
        tokens = characters // CHARACTERS_A_TOKEN + CONVERSATION_TOKENS
        usage = Usage(input=tokens, output=OUTPUT_TOKENS[role])
        cost = resolve.cost_of(model, usage, self._execution) if model else None
        return _Calls(calls, None if cost is None else calls * cost)
