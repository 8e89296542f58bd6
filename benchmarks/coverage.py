"""How often the reports' 95% intervals hold the true mean, by seeded simulation.

Usage: python benchmarks/coverage.py [--trials N]
"""

import argparse
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from askfirst.core.metrics import SHARE, UNBOUNDED, Scale
from askfirst.reports.stats.comparisons import excludes_zero
from askfirst.reports.stats.intervals import (
    ByRepeat,
    Clusters,
    Values,
    difference,
    estimate,
    task_means,
    with_repeats,
)

Draw = Callable[[np.random.Generator], Values]


class Design(NamedTuple):
    clusters: Clusters
    draw: Draw
    truth: float = 0
    scale: Scale = UNBOUNDED


def grouped(clusters: Clusters, **shares: float) -> Design:
    """Normal scores of variance 1. `shares` gives the part that each grouping accounts for."""
    tasks = len(next(iter(clusters.values())))

    def draw(random: np.random.Generator) -> Values:
        values = random.normal(0, (1 - sum(shares.values())) ** 0.5, tasks)
        for name, share in shares.items():
            values += random.normal(0, share**0.5, clusters[name].max() + 1)[clusters[name]]
        return values

    return Design(clusters, draw)


def datasets(sizes: Sequence[int], share: float) -> Design:
    return grouped({"dataset": np.repeat(np.arange(len(sizes)), sizes)}, dataset=share)


def crossed(projects: int, personas: int, project: float, persona: float) -> Design:
    rows, columns = np.divmod(np.arange(projects * personas), personas)
    return grouped({"project": rows, "persona": columns}, project=project, persona=persona)


def recalls(tasks: int, units: int, chance: float) -> Design:
    return Design({}, lambda random: random.binomial(units, chance, tasks) / units, chance, SHARE)


DESIGNS = {
    "3 independent tasks": datasets([1] * 3, 0),
    "12 independent tasks": datasets([1] * 12, 0),
    "12 tasks, recall of 10 units near 0.05": recalls(12, 10, 0.05),
    "12 tasks, pass or fail at 0.7": recalls(12, 1, 0.7),
    "30 tasks, pass or fail at 0.9": recalls(30, 1, 0.9),
    "2 datasets of 10, 30%": datasets([10] * 2, 0.3),
    "4 datasets of 10, 30%": datasets([10] * 4, 0.3),
    "5 datasets of 2 to 30, 30%": datasets([2, 3, 5, 10, 30], 0.3),
    "5 datasets of 2 to 30, 80%": datasets([2, 3, 5, 10, 30], 0.8),
    "16 datasets of 8 to 10, none": datasets([8] + [9] * 7 + [10] * 8, 0),
    "16 datasets of 8 to 10, 30%": datasets([8] + [9] * 7 + [10] * 8, 0.3),
    "2 projects x 8 personas, none": crossed(2, 8, 0, 0),
    "2 projects x 8 personas, 5% and 50%": crossed(2, 8, 0.05, 0.5),
    "2 projects x 8 personas, 30% and 30%": crossed(2, 8, 0.3, 0.3),
    "2 projects x 8 personas, 80% and 10%": crossed(2, 8, 0.8, 0.1),
    "1 project x 8 personas, personas 50%": crossed(1, 8, 0, 0.5),
    "5 projects x 8 personas, 30% and 30%": crossed(5, 8, 0.3, 0.3),
    "50 projects x 48 personas, none": crossed(50, 48, 0, 0),
    "50 projects x 48 personas, 30% and 30%": crossed(50, 48, 0.3, 0.3),
}


def coverage(design: Design, trials: int) -> tuple[float, float]:
    """Ours, and that of the plain t interval over tasks."""
    random = np.random.default_rng(0)
    ours = plain = 0
    for _ in range(trials):
        values = design.draw(random)
        found = estimate(values, design.clusters, design.scale)
        assert found.low is not None and found.high is not None
        ours += found.low <= design.truth <= found.high
        reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / len(values) ** 0.5
        plain += abs(found.mean - design.truth) <= reach
    return ours / trials, plain / trials


class Repeated(NamedTuple):
    """Fixed tasks that are played several times. `truth` is the mean over these very tasks."""

    draw: Callable[[np.random.Generator], ByRepeat]
    truth: float
    scale: Scale = UNBOUNDED


def noisy(spreads: Sequence[float], repeats: int, lost: float = 0) -> Repeated:
    """Normal scores with each task's own spread. `lost` is the chance that a later repeat fails."""
    means = np.linspace(-3, 3, len(spreads))

    def draw(random: np.random.Generator) -> ByRepeat:
        table = random.normal(means, spreads, (repeats, len(spreads))).T
        table[:, 1:][random.random((len(spreads), repeats - 1)) < lost] = np.nan
        return table

    return Repeated(draw, means.mean())


def counted(chances: Values, units: int, repeats: int) -> Repeated:
    shape = repeats, len(chances)
    return Repeated(
        lambda random: random.binomial(units, chances, shape).T / units, chances.mean(), SHARE
    )


REPEATED = {
    "1 task x 5 repeats": noisy([1], 5),
    "3 tasks x 2 repeats": noisy([1] * 3, 2),
    "12 tasks x 2 repeats": noisy([1] * 12, 2),
    "12 tasks x 3 repeats": noisy([1] * 12, 3),
    "12 tasks x 2 repeats, one task 5 times as noisy": noisy([5] + [1] * 11, 2),
    "12 tasks x 3 repeats, one task 5 times as noisy": noisy([5] + [1] * 11, 3),
    "12 tasks x 2 repeats, 20% of second repeats lost": noisy([1] * 12, 2, 0.2),
    "150 tasks x 2 repeats": noisy([1] * 150, 2),
    "12 tasks x 3 repeats, recall of 10 units near 0.05": counted(np.full(12, 0.05), 10, 3),
    "12 tasks x 2 repeats, pass or fail at 0.1 to 0.9": counted(np.linspace(0.1, 0.9, 12), 1, 2),
    "12 tasks x 3 repeats, pass or fail at 0.8 to 1": counted(np.linspace(0.8, 1, 12), 1, 3),
}


def coverage_on_these_tasks(design: Repeated, trials: int) -> tuple[float, float]:
    """The share of the intervals that hold the truth, and the share of trials that gave one."""
    random = np.random.default_rng(0)
    held = []
    for _ in range(trials):
        table = design.draw(random)
        found = estimate(task_means(table), {}, design.scale)
        bounds = with_repeats(found, table, design.scale).these_tasks
        if bounds and bounds.low is not None and bounds.high is not None:
            held.append(bounds.low <= design.truth <= bounds.high)
    return sum(held) / len(held), len(held) / trials


def lead_named(tickets: int, repositories: int, lead: float, trials: int) -> float:
    """How often a true lead in the share solved names a winner, if repositories do not differ."""
    random = np.random.default_rng(0)
    clusters = {"project": np.arange(tickets) % repositories}
    named = 0
    for _ in range(trials):
        first, second = (random.binomial(1, 0.5 + side * lead / 2, tickets) for side in (1, -1))
        found = difference((first - second).astype(float), clusters, SHARE)
        named += found.mean > 0 and excludes_zero(found)
    return named / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    trials = parser.parse_args().trials
    print("| tasks, and the variance that clusters share | ours | plain t |\n|---|---:|---:|")
    for name, design in DESIGNS.items():
        ours, plain = coverage(design, trials)
        print(f"| {name} | {ours:.1%} | {plain:.1%} |", flush=True)
    print("\n| these very tasks | holds the mean | has an interval |\n|---|---:|---:|")
    for name, repeated in REPEATED.items():
        held, given = coverage_on_these_tasks(repeated, trials)
        print(f"| {name} | {held:.1%} | {given:.1%} |", flush=True)
    print(
        "\n| tickets | repositories | lead of 0.3 | of 0.5 | of 0.8 |\n|---:|---:|---:|---:|---:|"
    )
    for size in ((24, 4), (24, 8), (24, 24), (96, 4)):
        shares = (f"{lead_named(*size, lead, trials):.0%}" for lead in (0.3, 0.5, 0.8))
        print(f"| {' | '.join([*map(str, size), *shares])} |", flush=True)


if __name__ == "__main__":
    main()
