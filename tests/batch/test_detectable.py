"""What the dry run says about the difference that a plan can detect."""

import re

import numpy as np
import pytest

from askfirst.core.metrics import UNBOUNDED
from askfirst.reports.stats.intervals import difference
from askfirst.reports.stats.power import detectable_difference


def said(askfirst, flags):
    done = askfirst(f"run --agent silent {flags} --dry-run")
    assert done.code == 0, done.err
    return " ".join(done.out.partition("can detect")[2].split())


def size(text):
    return float(re.search(r"About ([\d.]+) in", text)[1])


def test_more_tasks_and_repeats_detect_less(askfirst):
    usual = said(askfirst, "--suite starter")
    # A paired t test on 12 tasks has 80% power at 0.89 standard deviations.
    assert size(usual) == pytest.approx(0.89 * 0.15, abs=0.01)
    assert "in recall" in usual
    assert "standard deviation of 0.15" in usual
    assert size(said(askfirst, "--suite starter --limit 4")) > size(usual)
    assert size(said(askfirst, "--suite starter --repeats 4")) < size(usual)


def test_the_clusters_are_named(askfirst):
    text = said(askfirst, "--suite starter-preferences")
    assert "in accuracy" in text
    assert "one project (there are 2)" in text


def test_two_tasks_detect_nothing_and_an_unjudged_run_says_nothing(askfirst):
    assert "no winner on fewer than 3 tasks" in said(askfirst, "--suite starter --limit 2")
    assert said(askfirst, "--suite starter --judge none") == ""


def test_the_report_names_a_winner_four_times_in_five_at_that_size():
    datasets = np.repeat(np.arange(4), 10)
    clustered = detectable_difference(np.ones(40), {"dataset": datasets}).difference
    assert clustered > 1.5 * detectable_difference(np.ones(40), {}).difference
    random, wins = np.random.default_rng(1), []
    for _ in range(600):
        leads = random.normal(clustered, 0.9**0.5, 40) + random.normal(0, 0.1**0.5, 4)[datasets]
        wins.append(difference(leads, {"dataset": datasets}, UNBOUNDED).low > 0)
    assert np.mean(wins) == pytest.approx(0.8, abs=0.05)
