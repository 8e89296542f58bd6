"""A small summary of an episode, with only what resuming and reporting need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from askfirst.core.models.doubts import Doubt, doubts_of_episode
from askfirst.core.types.build_outcome import BuildOutcome, build_outcome
from askfirst.core.types.call import Call, Role, total_cost
from askfirst.core.types.ending import COUNTED, Ending, Status
from askfirst.core.types.episode import REUSED, Episode
from askfirst.core.types.event import Briefed, Inspected, Listed, Read, only
from askfirst.core.types.met_facts import MetFacts, met_facts
from askfirst.core.types.plan import Slot
from askfirst.core.types.record import Record
from askfirst.core.types.score import Bin, Metrics, MetricScale, Version
from askfirst.core.types.unasked import UnaskedItems, unasked_items
from askfirst.core.types.unheard import ended_on_a_question


class Spend(Record):
    """The totals of some model calls. None means unknown, which differs from zero."""

    calls: int = 0
    input_tokens: int | None = 0
    cached_tokens: int | None = 0
    output_tokens: int | None = 0
    cost_usd: float | None = 0.0


UNKNOWN_SPEND = Spend(input_tokens=None, cached_tokens=None, output_tokens=None, cost_usd=None)


def spend_of(*calls: Call) -> Spend:
    usages = [call.usage for call in calls if call.usage]
    known = len(usages) == len(calls)
    return Spend(
        calls=len(calls),
        input_tokens=sum(usage.input for usage in usages) if known else None,
        cached_tokens=sum(usage.cache_read for usage in usages) if known else None,
        output_tokens=sum(usage.output for usage in usages) if known else None,
        cost_usd=total_cost(call.cost_usd for call in calls),
    )


def sum_spend(spends: Iterable[Spend]) -> Spend:
    parts = list(spends)
    totals = {name: total_cost(getattr(p, name) for p in parts) for name in Spend.model_fields}
    return Spend.model_validate(totals)


class Summary(Record):
    arm: str
    task: str
    repeat: int
    rehearsal: bool
    ending: Ending
    status: Status
    problem: str | None
    metrics: Metrics | None
    unsupervised: bool
    client: str | None
    briefed_by: tuple[str, ...]
    """How an agent that askfirst did not start fetched its brief."""
    by_cli: bool
    """Whether the agent was one of the CLIs that askfirst has an adapter for."""
    chose_defining_rows: bool
    """Whether the agent asked for the defining rows when all rows were on offer."""
    judges: tuple[str, ...]
    """The judges of the newest judging."""
    scored_by: tuple[tuple[str, ...], ...]
    """Each set of judges that has scored the episode."""
    templates: dict[str, str]
    judge_templates: dict[str, str]
    askfirst_version: str
    persona_version: Version
    scorer_versions: dict[str, Version]
    scales: dict[str, MetricScale]
    """The scales of plug-in judges' metrics, with the headline metric first."""
    spend: dict[Role, Spend]
    known_cost: float
    """The cost of those calls whose cost is known."""
    lost_calls: int
    """The number of calls whose cost is unknown because they got no readable reply."""
    by_judge: dict[str, Metrics]
    """Each judge's own scores, where there are several."""
    bins: dict[Bin, int]
    """How many facts fell in each bin. Empty without a diagnosis."""
    known: tuple[float, ...]
    met_facts: MetFacts | None
    """Set if a judge gave verdicts on facts."""
    items: UnaskedItems | None
    """Set if the built-in judge of checklists gave an `unasked_accuracy`."""
    doubts: tuple[Doubt, ...]
    agent_cost: float | None
    """What the agent spent in the latest try alone."""
    reused_replies: bool
    """Whether the agent used model replies whose cost is not in `agent_cost`."""
    usage_problems: tuple[str, ...]
    replays: int
    blamed_provider: bool
    """Whether the latest attempt ended with the agent reporting that its provider had failed."""
    unheard_question: bool
    key_signs: bool
    inspected: bool
    without_tools: bool
    """Whether a program held its conversation without ever listing the tools."""
    build: BuildOutcome | None
    work_stored: bool | None
    """On a build task, whether the work was small enough to store."""

    @property
    def slot(self) -> Slot:
        return Slot(self.arm, self.task, self.repeat)


def summarise(episode: Episode) -> Summary:
    newest = episode.judgings[-1] if episode.judgings else None
    scores = newest.scores if newest and len(newest.judges) > 1 else {}
    diagnosis = newest.diagnosis if newest and episode.status == "scored" else None
    calls = episode.all_calls
    inspected = any(isinstance(event, Inspected | Read) for event in episode.events)
    return Summary(
        arm=episode.arm.id,
        task=episode.task,
        repeat=episode.repeat,
        rehearsal=episode.rehearsal,
        ending=episode.ending,
        status=episode.status,
        problem=episode.problem,
        metrics=episode.metrics,
        unsupervised=episode.unsupervised,
        client=episode.client,
        briefed_by=tuple(event.by for event in only(Briefed, episode.events)),
        by_cli=any(process.adapter for process in episode.processes),
        chose_defining_rows=_chose_defining_rows(episode),
        judges=newest.judges if newest else (),
        scored_by=tuple(j.judges for j in episode.judgings if j.complete),
        templates=episode.templates,
        judge_templates=newest.templates if newest else {},
        askfirst_version=episode.askfirst_version,
        persona_version=episode.persona_version,
        scorer_versions=newest.scorer_versions if newest else {},
        scales=newest.scales if newest else {},
        by_judge={judge: score.metrics for judge, score in scores.items()},
        bins=Counter(diagnosis.bins.values()) if diagnosis else {},
        known=diagnosis.known if diagnosis else (),
        met_facts=met_facts(newest) if newest else None,
        items=_items(episode),
        doubts=doubts_of_episode(episode),
        agent_cost=_agent_cost(episode),
        reused_replies=REUSED in episode.notes,
        usage_problems=episode.usage_problems,
        replays=episode.replays,
        blamed_provider=episode.blamed_provider,
        unheard_question=ended_on_a_question(episode, episode.arm.conversation),
        key_signs=bool(newest and newest.key_signs),
        inspected=inspected,
        without_tools=not inspected and _never_listed(episode),
        build=build_outcome(episode),
        work_stored=episode.work.is_stored if episode.work else None,
        spend=_by_role(calls, episode.metered),
        known_cost=sum(call.cost_usd or 0 for call in calls),
        lost_calls=sum(call.cost_usd is None for call in calls if call.lost),
    )


def _chose_defining_rows(episode: Episode) -> bool:
    splits = (event.arguments.get("split") for event in only(Inspected, episode.events))
    return episode.arm.rows == "all" and "defining" in splits


def _agent_cost(episode: Episode) -> float | None:
    costs = (call.cost_usd for call in episode.calls if call.role == "agent")
    return total_cost(costs) if episode.metered else None


def _never_listed(episode: Episode) -> bool:
    conversed = episode.arm.conversation and bool(episode.processes) and episode.ending in COUNTED
    listed = any(isinstance(event, Listed) for event in episode.events)
    return conversed and not listed and not episode.work


def _items(episode: Episode) -> UnaskedItems | None:
    for score in episode.judgings[-1].scores.values() if episode.judgings else ():
        if "unasked_accuracy" in score.metrics and score.findings and not score.scales:
            return unasked_items(score.findings, episode.events)
    return None


def _by_role(calls: Sequence[Call], metered: bool) -> dict[Role, Spend]:
    by_role = {role: [call for call in calls if call.role == role] for role in get_args(Role)}
    spends = {role: spend_of(*own) for role, own in by_role.items() if own}
    if not metered:
        spends["agent"] = UNKNOWN_SPEND.model_copy(update={"calls": len(by_role["agent"])})
    return spends
