"""Computes each arm's means and intervals from its episodes, and ranks the arms of a suite."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np
from numpy.typing import NDArray

from askfirst.core.metrics import EVENT_COUNTS, Scale
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.score import MetricScale, Version, judge_note
from askfirst.core.types.summary import sum_spend
from askfirst.reports.aggregate import ArmGroup, group_episodes
from askfirst.reports.caveats import sorted_versions
from askfirst.reports.columns import Column, TaskIndex
from askfirst.reports.kinds import KINDS
from askfirst.reports.naming import marks_of, names_of
from askfirst.reports.records import (
    Agreement,
    ArmResult,
    Counts,
    DoubtCount,
    Estimate,
    Incidents,
    scale_of,
)
from askfirst.reports.stats.agreement import agreement
from askfirst.reports.stats.intervals import ByRepeat, Clusters, Values, estimate, with_repeats
from askfirst.reports.tags import PERSONA_MODEL
from askfirst.reports.tickets import count_tickets
from askfirst.reports.totals import EpisodeTotals, ItemBits

CLUSTER_TAGS = ("dataset", "project", "persona")
MAX_TAG_VALUES = 60
"""Scores are not split by a tag that has more values than this."""


@dataclass(frozen=True, eq=False)
class ArmScores:
    """An arm's result, with the score on each task that comparisons need."""

    result: ArmResult
    tasks: Sequence[str]
    clusters: Clusters
    scores: dict[str, Values]
    """By metric, in the order of `tasks`."""
    by_repeat: dict[str, ByRepeat]
    """The same, before each task's repeats are averaged."""
    items: Mapping[tuple[str, int], ItemBits]
    """Each episode's results on a checklist's items, by task and repeat."""
    met_facts: Mapping[tuple[str, int], tuple[str, str]]
    """The hash of each episode's facts and which of them it met, by task and repeat."""
    unknown_cost_reason: str | None
    """Set if the cost is unknown because agents or calls were interrupted."""
    shared_metrics: Sequence[str]
    """The metrics that both a built-in judge and a plug-in judge gave."""
    usage_problems: Sequence[str]
    """Why the agent's usage file gave no cost."""
    agent_costs: ByRepeat | None
    """What the agent spent on each scored episode, without failed tries. NaN if unknown."""
    outages: Sequence[tuple[int, int]]
    """The task's position and the repeat of each score that follows the provider's failure."""
    by_cli: bool
    """Whether its agent is a CLI."""
    chose_defining_rows: int
    """In how many episodes it asked for the defining rows when all rows were on offer."""
    reused_replies: int
    """In how many episodes it used model replies that had been paid for already."""


def score_arms(
    folders: Sequence[RunFolder], folder_names: Mapping[str, str] | None = None
) -> list[ArmScores]:
    """Without `folder_names`, arms have the names that they have in JSON and CSV."""
    arms = [
        _score(group, totals, (folder_names or {}).get(group.runs[0]))
        for group in group_episodes(folders)
        for totals in group.totals
    ]
    names = names_of([arm.result for arm in arms])
    return [
        replace(arm, result=arm.result.model_copy(update={"name": name}))
        for arm, name in zip(arms, names, strict=True)
    ]


def arms_by_suite(arms: Sequence[ArmResult]) -> list[list[ArmResult]]:
    """The arms of each suite, with rehearsals in a list of their own."""
    found: dict[object, list[ArmResult]] = {}
    for arm in arms:
        found.setdefault((arm.suite, arm.kind, arm.rehearsal), []).append(arm)
    return list(found.values())


def common_headline(arms: Sequence[ArmResult]) -> str | None:
    """The first metric that every one of these arms can be ranked by, in the same direction."""
    for name in arms[0].rankable:
        directions = {arm.scale(name).better for arm in arms}
        if len(directions) == 1 and all(name in arm.rankable for arm in arms):
            return name
    return None


def ranking_metric(arms: Sequence[ArmResult]) -> str | None:
    """The scored arms' common headline metric, or else the first scored arm's."""
    scored = [arm for arm in arms if arm.headline]
    return (common_headline(scored) or scored[0].headline) if scored else None


def ranked(arms: Sequence[ArmResult], metric: str | None) -> list[ArmResult]:
    """The best first. Arms with full information come last, since they only show the ceiling."""

    def rank(arm: ArmResult) -> tuple[bool, float]:
        if metric is None or metric not in arm.metrics:
            return arm.full_information, inf
        return arm.full_information, -arm.metrics[metric].mean * arm.scale(metric).better

    return sorted(arms, key=rank)


def _score(group: ArmGroup, totals: EpisodeTotals, folder_name: str | None) -> ArmScores:
    arm, tasks, kind, spend = group.arm, group.tasks, group.suite.kind, totals.spend.by_role
    clusters = clusters_of(tasks)
    columns = totals.metrics.columns()
    scores = {name: column.means(len(tasks.ids)) for name, column in columns.items()}

    # A built-in judge's version is a number, and a plug-in's is a hash.
    built_in = {judge for judge, version in totals.scorer_versions if isinstance(version, int)}
    from_built_in = {name for judge in built_in for name in totals.by_judge[judge].columns()}
    declared = _plugin_scales(totals, columns)
    scales = {name: scale for name, scale in declared.items() if name not in from_built_in}
    standard = [name for name in scores if name not in scales]
    if scales and not from_built_in:
        headline = first if (first := next(iter(scales))) in scores else None
    else:
        headline = next((name for name in KINDS[kind].headlines if name in standard), None)

    result = ArmResult(
        **arm.model_dump(),
        arm_id=arm.id,
        name=arm.agent,
        marks=marks_of(arm, kind, unsupervised=totals.unsupervised, inspected=totals.inspected),
        kind=kind,
        source=group.suite.source,
        revision=group.suite.revision,
        run=group.runs[0],
        runs=tuple(group.runs),
        folder_name=folder_name,
        rehearsal=group.rehearsal,
        placeholder_tasks=group.suite.placeholders,
        unsupervised=totals.unsupervised,
        judges=totals.judges,
        judge_note=judge_note(totals.judges, standard),
        judge_templates=totals.judge_templates,
        templates=totals.templates,
        askfirst_versions=tuple(sorted(totals.askfirst_versions)),
        scorer_versions={
            judge: sorted_versions(v for name, v in totals.scorer_versions if name == judge)
            for judge in totals.judges
        },
        persona_versions=_persona_versions(arm, totals),
        episodes=Counts(
            planned=group.planned(totals),
            submitted=totals.submitted,
            scored=totals.statuses["scored"],
            failed=totals.statuses["failed"],
            unscored=totals.statuses["unscored"],
            void=totals.statuses["void"],
            stopped=dict(sorted(totals.stopped.items())),
        ),
        tickets=count_tickets(totals.tickets) if totals.tickets else None,
        incidents=Incidents(
            replays=totals.replays,
            out_of_replays=totals.out_of_replays,
            unheard_questions=totals.unheard_questions,
            without_tools=totals.without_tools,
            key_signs=totals.key_signs,
            work_not_stored=totals.work_not_stored if totals.kind.builds else None,
        ),
        doubts=tuple(
            DoubtCount(**doubt.model_dump(), episodes=totals.doubts[doubt])
            for doubt in sorted(totals.doubts, key=repr)
        ),
        headline=headline,
        metrics={
            name: _estimate(name, column, totals, clusters, scale_of(name, kind, scales))
            for name, column in columns.items()
        },
        scales=scales,
        splits=_splits(scores[headline], group, clusters, scale_of(headline, kind, scales))
        if headline
        else {},
        bins={name: _mean(column, tasks) for name, column in totals.bins.columns().items()},
        known=_known(totals),
        diagnosed=len(totals.known),
        agreement=_agreements(totals),
        cost_usd=sum_spend(spend.values()).cost_usd,
        spend=spend,
    )
    costs = totals.agent_costs.columns().get("cost")
    return ArmScores(
        result=result,
        tasks=tasks.ids,
        clusters=clusters,
        scores=scores,
        by_repeat={name: column.by_repeat(len(tasks.ids)) for name, column in columns.items()},
        items=totals.items,
        met_facts=totals.met_facts,
        unknown_cost_reason=_unknown_cost_reason(group) if totals is group.totals[0] else None,
        shared_metrics=[name for name in declared if name in from_built_in],
        usage_problems=sorted(totals.usage_problems),
        agent_costs=costs.by_repeat(len(tasks.ids)) if costs else None,
        outages=totals.outages,
        by_cli=totals.by_cli,
        chose_defining_rows=totals.chose_defining_rows,
        reused_replies=totals.reused_replies,
    )


def _plugin_scales(totals: EpisodeTotals, columns: Mapping[str, Column]) -> dict[str, MetricScale]:
    """The scales of the plug-in judges' metrics over all episodes, with the headline first.

    An episode that lacks the headline metric may list another one first, so metrics are ordered
    by the latest position that they have in any episode.
    """
    scales: dict[str, MetricScale] = {}
    latest: dict[str, int] = {}
    for listed in totals.scales.values():
        for position, (name, scale) in enumerate(listed.items()):
            scales[name] = _fitted(scale, columns[name].values) if name in columns else scale
            latest[name] = max(position, latest.get(name, 0))
    names = sorted(scales, key=latest.__getitem__)
    return {name: scales[name] for name in names if name not in EVENT_COUNTS}


def _fitted(scale: MetricScale, values: Values) -> MetricScale:
    """Drop a bound that some value exceeds, as one from another version of the judge may."""
    bounds = Scale.from_stored(scale)
    return MetricScale(
        low=scale.low if values.min() >= bounds.low else None,
        high=scale.high if values.max() <= bounds.high else None,
        better=scale.better,
    )


def _persona_versions(arm: Arm, totals: EpisodeTotals) -> tuple[Version, ...]:
    if arm.persona_plugin:
        return (arm.persona_plugin.version,)
    return sorted_versions(totals.persona_versions) if arm.user_model == "scripted" else ()


def _unknown_cost_reason(group: ArmGroup) -> str | None:
    causes = []
    if group.unreported:
        causes.append(
            "an agent CLI reports its cost only when it ends, and some were cut off or are still "
            f"running ({group.unreported})"
        )
    if group.lost_calls:
        causes.append(f"some calls got no readable reply, yet may be billed ({group.lost_calls})")
    if not causes:
        return None
    known = max(group.known_cost, sum(log.known(group.arm.id) for log in group.spend_logs))
    return f"{'; and '.join(causes)}. Without them it is ${known:,.2f}."


def _estimate(
    metric: str, column: Column, totals: EpisodeTotals, clusters: Clusters, scale: Scale
) -> Estimate:
    size = len(totals.tasks.ids)
    found = with_repeats(
        estimate(column.means(size), clusters, scale), column.by_repeat(size), scale
    )
    missing = totals.without_score
    if tag := totals.kind.only_where.get(metric):
        missing = [slot for slot in missing if tag in totals.tasks.tags[slot[0]].items()]
    if not (missing and scale.better and isfinite(scale.worst)):
        return found
    worst = _mean(column.padded(missing, scale.worst), totals.tasks)
    return found.model_copy(update={"worst_case": worst})


def clusters_of(tasks: TaskIndex) -> Clusters:
    """Number the tasks' datasets, projects and personas. A task with none is its own cluster."""
    found = {}
    for name in CLUSTER_TAGS:
        if any(name in tags for tags in tasks.tags):
            numbers: dict[str | int, int] = {}
            values = (tags.get(name, position) for position, tags in enumerate(tasks.tags))
            found[name] = np.array([numbers.setdefault(value, len(numbers)) for value in values])
    return found


def _splits(
    scores: Values, group: ArmGroup, clusters: Clusters, scale: Scale
) -> dict[str, dict[str, Estimate]]:
    """The estimate for each value of each tag."""
    return {
        tag: {
            value: estimate(np.where(column == value, scores, np.nan), clusters, scale)
            for value in values
            if not np.isnan(scores[column == value]).all()
        }
        for tag, values, column in _split_tags(group)
    }


def _split_tags(group: ArmGroup) -> Iterator[tuple[str, list[str], NDArray[np.str_]]]:
    """Each tag that is worth splitting by, with its distinct values and each task's value."""
    task_tags = group.tasks.tags
    names = sorted({tag for tags in task_tags for tag in tags} - {"persona"})
    columns = {tag: [tags.get(tag, "") for tags in task_tags] for tag in names}
    if models := group.persona_models:
        columns[PERSONA_MODEL] = [models.get(position, "") for position in range(len(task_tags))]
    for tag, column in columns.items():
        values = sorted(set(column) - {""})
        if 1 < len(values) <= min(MAX_TAG_VALUES, len(column) - 1):
            yield tag, values, np.array(column)


def _agreements(totals: EpisodeTotals) -> dict[str, Agreement]:
    by_metric: dict[str, dict[str, Values]] = {}
    for judge in totals.judges:
        for metric, column in totals.by_judge[judge].columns().items():
            by_metric.setdefault(metric, {})[judge] = column.means(totals.statuses["scored"])
    return {metric: found for metric, rated in by_metric.items() if (found := agreement(rated))}


def _known(totals: EpisodeTotals) -> tuple[float, ...]:
    """The mean share of facts shown after each question. Short episodes repeat their last share."""
    if not totals.known:
        return ()
    positions, curves = zip(*totals.known, strict=True)
    longest = max(map(len, curves))
    table = np.array([curve + curve[-1:] * (longest - len(curve)) for curve in curves])
    weights = 1 / np.bincount(positions)[list(positions)]
    return tuple(np.average(table, axis=0, weights=weights).tolist())


def _mean(column: Column, tasks: TaskIndex) -> float:
    return float(np.nanmean(column.means(len(tasks.ids))))
