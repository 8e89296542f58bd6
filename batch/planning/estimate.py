"""Estimates the model calls and the cost of a plan, for the dry run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.judges import Judges, judges_of
from askfirst.batch.planning.models import cost_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.planning.personas import persona_of
from askfirst.core.briefing import briefing
from askfirst.core.models.model import MAX_TOKENS
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role, Usage, total_cost
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.episode import Job
from askfirst.core.types.plan import Plan, Slot
from askfirst.core.types.summary import Spend, sum_spend
from askfirst.core.types.task import Task
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS, BuiltInAgent

CHARACTERS_PER_TOKEN = 4
CONVERSATION_TOKENS = 2_000
"""What instructions, rows and the conversation add to a call's input."""
OUTPUT_TOKENS = {"agent": 600, "persona": 150, "judge": 1_500}
BASIS = (
    f"a guess from the first task's size: every question is used; a call reads the brief or key "
    f"and {CONVERSATION_TOKENS} more tokens, and writes {OUTPUT_TOKENS['agent']} (agent), "
    f"{OUTPUT_TOKENS['persona']} (persona) or {OUTPUT_TOKENS['judge']} (judge), with no caching, "
    "retries or reasoning. Run a few with --limit, and the estimate will go by those."
)
SHARED_BASIS = "Shared calls are counted once for each brief, and sized by its checklist."


@dataclass(frozen=True)
class Estimate:
    episodes: int
    """The number of episodes still to play."""
    calls: int
    cost_usd: float | None
    measured: bool
    """Whether the estimate is based on stored episodes of the same arm."""
    shares_calls: bool


class _Calls(NamedTuple):
    number: float
    cost_usd: float | None


def estimates(
    plan: Plan,
    task: Task,
    task_of: Callable[[Slot], Task],
    folder: RunFolder,
    execution: ExecutionOptions,
) -> list[Estimate]:
    """An estimate for each arm. An arm with no stored episodes is estimated from `task`."""
    to_play = set(plan.slots())
    spent: dict[str, list[Spend]] = defaultdict(list)
    to_judge: Counter[str] = Counter()
    submitted: list[Slot] = []
    sharing = {id for id, it in plan.arms.items() if _shares_calls(it.arm, task)}
    for summary in folder.summaries():
        if summary.slot in to_play and summary.ending in COUNTED:
            to_judge[summary.arm] += plan.arms[summary.arm].judges not in summary.scored_by
        if summary.status != "failed":
            to_play.discard(summary.slot)
        if summary.ending == "submitted" and summary.arm in sharing:
            submitted.append(summary.slot)
        if summary.status == "scored":
            shared_role = "agent" if summary.arm in sharing else None
            own = (spend for role, spend in summary.spend.items() if role != shared_role)
            spent[summary.arm].append(sum_spend(own))
    waiting = (slot for slot in plan.slots() if slot.arm in sharing and slot in to_play)
    shared = _shared_calls(plan, submitted, waiting, task_of, execution)
    found = []
    for id, planned in plan.arms.items():
        guess = _Guess(planned.arm, task, execution)
        judging = list(guess.judging(judges_of(plan, id)))
        episode = [*guess.playing(), *judging]
        if measured := spent[id]:
            cost = sum_spend(measured).cost_usd
            mean_cost = None if cost is None else cost / len(measured)
            episode = [_Calls(fmean(spend.calls for spend in measured), mean_cost)]
        count = sum(slot.arm == id for slot in to_play)
        parts = episode * count + judging * to_judge[id] + shared[id]
        cost = 0.0 if plan.rehearsal else total_cost(part.cost_usd for part in parts)
        calls = round(sum(part.number for part in parts))
        found.append(Estimate(count, calls, cost, bool(measured), id in sharing))
    return found


def _built_in(arm: Arm, task: Task) -> BuiltInAgent | None:
    return BUILT_IN_AGENTS.get(arm.agent, {}).get(task.brief.kind)


def _shares_calls(arm: Arm, task: Task) -> bool:
    return bool((built_in := _built_in(arm, task)) and built_in.shared_calls)


def _shared_calls(
    plan: Plan,
    submitted: Iterable[Slot],
    waiting: Iterable[Slot],
    task_of: Callable[[Slot], Task],
    execution: ExecutionOptions,
) -> defaultdict[str, list[_Calls]]:
    """The shared calls still to be paid for, each under the first arm that needs it."""

    def key(slot: Slot) -> Hashable:
        arm = plan.arms[slot.arm].arm
        brief = Job(task=task_of(slot), arm=arm).brief
        # Hashing a long checklist for each of a survey's people would be slow.
        checklist = len(brief.checklist), brief.checklist[0]
        model = arm.model, arm.temperature, arm.effort, arm.agent_max_tokens
        return arm.agent, model, brief.request, brief.summary, brief.history, checklist

    paid = set(map(key, submitted))
    calls = defaultdict[str, list[_Calls]](list)
    for slot in waiting:
        if (needed := key(slot)) not in paid:
            paid.add(needed)
            calls[slot.arm] += _Guess(plan.arms[slot.arm].arm, task_of(slot), execution).shared()
    return calls


class _Guess:
    """Guesses the calls of one episode, role by role, from the size of its task."""

    def __init__(self, arm: Arm, task: Task, execution: ExecutionOptions) -> None:
        self._arm, self._kind, self._execution = arm, task.brief.kind, execution
        self._built_in, self._brief = _built_in(arm, task), task.brief
        self._persona = persona_of(arm, self._kind)
        self._brief_size = len(briefing(Job(task=task, arm=arm).brief).text)
        self._key_size = len(task.key.model_dump_json())

    def playing(self) -> Iterator[_Calls]:
        arm, built_in = self._arm, self._built_in
        if built_in and built_in.prompts:
            yield self._priced("agent", arm.model, built_in.calls(arm.budget))
        elif not built_in and (arm.model or program_of(arm)):
            yield self._priced("agent", arm.model, arm.turns + 3 + arm.plan_first)
        models = self._persona.models if arm.turns else []
        yield from (self._priced("persona", model, arm.turns / len(models)) for model in models)

    def shared(self) -> Iterator[_Calls]:
        arm, built_in = self._arm, self._built_in
        if built_in and built_in.shared_calls:
            for output in built_in.shared_calls(self._brief, arm.agent_max_tokens or MAX_TOKENS):
                yield self._priced("agent", arm.model, 1, output)

    def judging(self, judges: Judges) -> Iterator[_Calls]:
        with_model = [each for each in judges if each.model]
        for each in with_model:
            yield self._priced("judge", each.model, len(each.judge.prompts) or 1)
        free = self._persona.factory.reveals == "exactly" or self._arm.full_information
        if with_model and self._execution.diagnose and not free:
            yield self._priced("judge", with_model[0].model, 1)

    def _priced(
        self, role: Role, model: str | None, calls: float, output: int | None = None
    ) -> _Calls:
        characters = self._brief_size + (0 if role == "agent" else self._key_size)
        tokens = characters // CHARACTERS_PER_TOKEN + CONVERSATION_TOKENS
        usage = Usage(input=tokens, output=output or OUTPUT_TOKENS[role])
        cost = cost_of(model, usage, self._execution) if model else None
        return _Calls(calls, None if cost is None else calls * cost)
