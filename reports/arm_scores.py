"""An arm's result, together with the scores per task that comparing it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from askfirst.core.metrics import headline, scale_of
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.score import judge_note
from askfirst.core.types.summary import added
from askfirst.reports.aggregate import ArmGroup, Column, EpisodeTotals, TaskIndex, group_episodes
from askfirst.reports.naming import marks_of, names_of
from askfirst.reports.records import Agreement, ArmResult, Counts, Estimate
from askfirst.reports.stats.agreement import agreement
from askfirst.reports.stats.intervals import Values, estimate


@dataclass(frozen=True, eq=False)
class ArmScores:
    result: ArmResult
    roster: TaskIndex
    scores: dict[str, Values]
    untold: str | None = None
    """Why its cost is unknown, if that is because agents or calls were cut off."""


def score_arms(folders: Sequence[RunFolder]) -> list[ArmScores]:
    found = [_contender(pool, tally) for pool in group_episodes(folders) for tally in pool.tallies]
    names = names_of([contender.result for contender in found])
    return [
        replace(each, result=each.result.model_copy(update={"name": name}))
        for each, name in zip(found, names, strict=True)
    ]


def _contender(pool: ArmGroup, tally: EpisodeTotals) -> ArmScores:
    roster, kind, spend = tally.roster, pool.suite.kind, tally.bill.by_role
    columns = tally.metrics.columns()
    scores = {name: column.by_place(len(roster.ids)) for name, column in columns.items()}
    foremost = headline(kind, scores)
    scripted = pool.arm.user_model == "scripted"
    result = ArmResult(
        **pool.arm.model_dump(),
        arm_id=pool.arm.id,
        name=pool.arm.agent,
        marks=marks_of(pool.arm, tally.unsupervised),
        kind=kind,
        source=pool.suite.source,
        revision=pool.suite.revision,
        run=pool.runs[0],
        runs=tuple(pool.runs),
        rehearsal=pool.rehearsal,
        unsupervised=tally.unsupervised,
        judges=tally.judges,
        judge_note=judge_note(tally.judges, scores),
        judge_templates=tally.judge_templates,
        templates=tally.templates,
        askfirst_versions=tuple(sorted(tally.askfirst_versions)),
        scorer_versions={
            judge: tuple(sorted(number for name, number in tally.scorer_versions if name == judge))
            for judge in tally.judges
        },
        persona_versions=tuple(sorted(tally.persona_versions if scripted else ())),
        episodes=Counts(
            planned=pool.planned(tally),
            submitted=tally.submitted,
            scored=tally.statuses["scored"],
            failed=tally.statuses["failed"],
            unscored=tally.statuses["unscored"],
            void=tally.statuses["void"],
        ),
        headline=foremost,
        metrics={name: _metric(name, column, pool, tally) for name, column in columns.items()},
        splits=_splits(foremost, scores[foremost], pool, roster) if foremost else {},
        bins={name: _mean(column, roster) for name, column in tally.bins.columns().items()},
        known=_known(tally),
        diagnosed=len(tally.known),
        agreement=_agreements(tally),
        cost_usd=added(spend.values()).cost_usd,
        spend=spend,
    )
    return ArmScores(result, roster, scores, _untold(pool) if tally is pool.tallies[0] else None)


def _untold(pool: ArmGroup) -> str | None:
    causes = []
    if pool.untold:
        causes.append(
            "an agent CLI tells its cost only as it ends, and some were cut off or are still at "
            f"work ({pool.untold})"
        )
    if pool.lost_calls:
        causes.append(f"some calls got no readable reply, yet may be billed ({pool.lost_calls})")
    if not causes:
        return None
    known = max(pool.known_cost, sum(spend_log.known(pool.arm.id) for spend_log in pool.spend_logs))
    return f"{'; and '.join(causes)}. Without them it is ${known:,.2f}."


def _metric(name: str, column: Column, pool: ArmGroup, tally: EpisodeTotals) -> Estimate:
    scale = scale_of(name, pool.suite.kind)
    found = estimate(column.by_place(len(tally.roster.ids)), tally.roster.clusters, scale)
    if not (tally.lost and scale.better):
        return found
    worst = _mean(column.padded(tally.lost, scale.worst), tally.roster)
    return found.model_copy(update={"worst_case": worst})


def _splits(
    metric: str, values: Values, pool: ArmGroup, roster: TaskIndex
) -> dict[str, dict[str, Estimate]]:
    scale = scale_of(metric, pool.suite.kind)
    return {
        tag: {
            value: estimate(np.where(members, values, np.nan), roster.clusters, scale)
            for value, members in parts.items()
            if not np.isnan(values[members]).all()
        }
        for tag, parts in roster.splits.items()
    }


def _agreements(tally: EpisodeTotals) -> dict[str, Agreement]:
    by_metric: dict[str, dict[str, Values]] = {}
    for judge in tally.judges:
        for metric, column in tally.ratings[judge].columns().items():
            by_metric.setdefault(metric, {})[judge] = column.by_place(tally.statuses["scored"])
    return {metric: found for metric, rated in by_metric.items() if (found := agreement(rated))}


def _known(tally: EpisodeTotals) -> tuple[float, ...]:
    """An agent that has stopped asking goes on knowing what it knew."""
    if not tally.known:
        return ()
    places, curves = zip(*tally.known, strict=True)
    longest = max(map(len, curves))
    table = np.array([curve + curve[-1:] * (longest - len(curve)) for curve in curves])
    weights = 1 / np.bincount(places)[list(places)]
    return tuple(np.average(table, axis=0, weights=weights).tolist())


def _mean(column: Column, roster: TaskIndex) -> float:
    return float(np.nanmean(column.by_place(len(roster.ids))))


def arms_by_suite(arms: Sequence[ArmResult]) -> list[list[ArmResult]]:
    """The arms of each suite. A rehearsal never stands beside a result."""
    found: dict[object, list[ArmResult]] = {}
    for arm in arms:
        found.setdefault((arm.suite, arm.kind, arm.rehearsal), []).append(arm)
    return list(found.values())


def ranking_metric(arms: Sequence[ArmResult]) -> str | None:
    scored = [arm.metrics for arm in arms if arm.headline]
    return (
        (headline(arms[0].kind, *scored) or headline(arms[0].kind, scored[0])) if scored else None
    )


def ranked(arms: Sequence[ArmResult]) -> list[ArmResult]:
    """The best first. Arms with full information are a ceiling and not in the race."""
    metric = ranking_metric(arms) or ""

    def rank(arm: ArmResult) -> tuple[bool, float]:
        found = arm.metrics.get(metric)
        return arm.full_information, -found.mean * scale_of(
            metric, arm.kind
        ).better if found else inf

    return sorted(arms, key=rank)
