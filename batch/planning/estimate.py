"""What a plan is likely to cost, before any of it is run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from askfirst.batch.planning import resolve
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.briefing import briefing
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Usage, total_cost
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.episode import Job
from askfirst.core.types.plan import ArmPlan, Plan
from askfirst.core.types.summary import Spend, added
from askfirst.core.types.task import Task
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS

CHARACTERS_A_TOKEN = 4
TALK_TOKENS = 2_000
"""What instructions, rows and the conversation add to a call's input."""
OUTPUT_TOKENS = {"agent": 600, "persona": 150, "judge": 1_500}
BASIS = (
    f"a guess from the first task's size: every question is used; a call reads the brief or key "
    f"and {TALK_TOKENS} more tokens, and writes {OUTPUT_TOKENS['agent']} (agent), "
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


def estimates(
    plan: Plan, task: Task, folder: RunFolder, execution: ExecutionOptions
) -> dict[str, Estimate]:
    to_do = set(plan.slots())
    spent: dict[str, list[Spend]] = defaultdict(list)
    owed: Counter[str] = Counter()
    for summary in folder.summaries():
        if summary.slot in to_do and summary.ending in COUNTED:
            owed[summary.arm] += plan.arms[summary.arm].judges not in summary.scored_by
        if summary.status != "failed":
            to_do.discard(summary.slot)
        if summary.status == "scored":
            spent[summary.arm].append(added(summary.spend.values()))
    found = {}
    for id, arm in plan.arms.items():
        count = sum(slot.arm == id for slot in to_do)
        if measured := spent[id]:
            calls, total = fmean(s.calls for s in measured), added(measured).cost_usd
            cost = None if total is None else total / len(measured)
        else:
            guesses = list(_guess(arm, task, execution))
            calls, cost = sum(n for n, _ in guesses), total_cost(cost for _, cost in guesses)
        judging = list(_guess(arm, task, execution, playing=False)) * owed[id]
        costs = [None if cost is None else cost * count] * bool(count) + [c for _, c in judging]
        total = 0.0 if plan.rehearsal else total_cost(costs)
        calls = calls * count + sum(n for n, _ in judging)
        found[id] = Estimate(count, round(calls), total, bool(measured))
    return found


def _guess(
    plan: ArmPlan, task: Task, execution: ExecutionOptions, *, playing: bool = True
) -> Iterator[tuple[int, float | None]]:
    """The calls of one episode and their cost, role by role."""
    arm, kind = plan.arm, task.brief.kind
    brief = len(briefing(Job(task=task, arm=arm).brief).text)
    key = brief + len(task.key.model_dump_json())

    def priced(role: str, model: str | None, calls: int, read: int) -> tuple[int, float | None]:
        usage = Usage(input=read // CHARACTERS_A_TOKEN + TALK_TOKENS, output=OUTPUT_TOKENS[role])
        cost = resolve.cost_of(model, usage, execution) if model else None
        return calls, None if cost is None else calls * cost

    native = BUILT_IN_AGENTS.get(arm.agent, {}).get(kind)
    if playing and native and native.prompts:
        yield priced("agent", arm.model, native.calls(arm.budget), brief)
    elif playing and not native and (arm.model or program_of(arm)):
        yield priced("agent", arm.model, arm.turns + 3 + arm.plan_first, brief)
    if playing and arm.user_model != "scripted" and arm.turns:
        models = resolve.shared_out(arm.user_model)
        costs = total_cost(priced("persona", model, arm.turns, key)[1] for model in models)
        yield arm.turns, None if costs is None else costs / len(models)
    if execution.diagnose and arm.user_model != "scripted" and not arm.full_information:
        for judge in [judge for judge in plan.judges if judge != "exact"][:1]:
            yield priced("judge", resolve.judge_parts(judge)[1], 1, key)
    for judge in plan.judges:
        if judge != "exact":
            method, model = resolve.method(judge, kind)
            yield priced("judge", model, len(method.templates), key)
