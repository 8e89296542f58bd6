import runpy

import numpy as np
import pytest
from cases import ROOT
from scipy import stats

from askfirst.core.metrics import RATING, SHARE
from askfirst.reports.stats.agreement import agreement
from askfirst.reports.stats.intervals import detectable, difference, estimate

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "coverage.py"))


@pytest.mark.parametrize(
    "design",
    [
        "12 tasks, pass or fail at 0.7",
        "2 datasets of 10, 30%",
        "5 datasets of 2 to 30, 80%",
        "2 projects x 8 personas, 80% and 10%",
        "5 projects x 8 personas, 30% and 30%",
    ],
)
def test_intervals_cover_where_the_plain_one_does_not(design):
    ours, plain = SIMULATION["coverage"](SIMULATION["DESIGNS"][design], 600)
    assert plain < 0.93 <= ours < 0.995


@pytest.mark.parametrize(
    ("design", "most"),
    [
        ("1 task x 5 repeats", 0.98),
        ("12 tasks x 3 repeats", 0.98),
        ("12 tasks x 2 repeats, 20% of second repeats lost", 0.995),
        ("12 tasks x 2 repeats, pass or fail at 0.1 to 0.9", 1),
    ],
)
def test_the_interval_for_these_very_tasks_covers_their_mean(design, most):
    held, given = SIMULATION["coverage_on_these_tasks"](SIMULATION["REPEATED"][design], 600)
    assert 0.93 <= held <= most
    assert given > 0.95


def test_two_runs_of_one_noisy_agent_are_told_apart_one_time_in_twenty():
    random = np.random.default_rng(0)
    clusters = {"dataset": np.repeat(np.arange(6), 5)}
    alarms = 0
    for _ in range(1000):
        first, second = random.binomial(10, random.uniform(0.2, 0.8, 30), (2, 30)) / 10
        found = difference(first - second, clusters, SHARE)
        alarms += not found.low <= 0 <= found.high
    assert 10 <= alarms <= 60


def test_equal_clusters_give_the_t_interval_over_their_means():
    values = np.array([1.0, 2, 5, 6, 10, 12])
    found = estimate(values, {"dataset": np.array([0, 0, 1, 1, 2, 2])})
    expected = stats.ttest_1samp([1.5, 5.5, 11], 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_one_dataset_falls_back_on_its_personas_and_several_make_them_moot():
    values, personas = np.arange(8.0), np.arange(8) // 2
    one = estimate(values, {"dataset": np.zeros(8, int), "persona": personas})
    two = estimate(values, {"dataset": personas // 2, "persona": personas})
    assert (one.clusters, two.clusters) == ({"persona": 4}, {"dataset": 2})


def test_intervals_stay_in_range_and_equal_values_do_not_make_them_certain():
    wide = estimate(np.array([1.0, 5]), {}, RATING)
    full = estimate(np.ones(4), {}, SHARE)
    assert (wide.low, wide.high) == (1, 5)
    assert (full.low, full.high) == pytest.approx((stats.binomtest(4, 4).proportion_ci().low, 1))
    assert difference(np.zeros(4), {}, SHARE).high > 0.5
    assert estimate(np.array([0.5, np.nan]), {}, SHARE).low is None


def test_a_drop_of_the_detectable_size_is_flagged_four_times_in_five():
    random = np.random.default_rng(0)
    size = np.mean([detectable(random.normal(0, 0.1, 20), 0) for _ in range(200)])
    flagged = [difference(random.normal(size, 0.1, 20), {}, SHARE).low > 0 for _ in range(600)]
    assert np.mean(flagged) == pytest.approx(0.8, abs=0.05)


def test_agreement_matches_a_case_worked_out_by_hand():
    found = agreement({"a": [1, 3, 5], "b": [1, 4, 5]})
    # Within episodes the variance is (0 + 1/2 + 0) / 3; over all six ratings it is 101/30.
    assert found.alpha == pytest.approx(1 - (1 / 6) / (101 / 30))
    assert (found.same, found.distance) == pytest.approx((2 / 3, 1 / 3))
    assert agreement({"a": [3, 3], "b": [3, 3]}).alpha is None
