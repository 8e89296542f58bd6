"""Adds up a stream of episodes that belong in one mean, keeping only their numbers."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import get_args

import numpy as np

from askfirst.core.endings import Status
from askfirst.core.scores import Bin
from askfirst.core.summaries import Summary
from askfirst.reports.bills import Bill
from askfirst.reports.roster import Roster
from askfirst.reports.statistics import Values

BINS: tuple[Bin, ...] = get_args(Bin)


class Column:
    """One figure of many episodes, each with its task's place in the roster."""

    def __init__(self) -> None:
        self.places = array("q")
        self.values = array("d")

    def add(self, place: int, value: float) -> None:
        self.places.append(place)
        self.values.append(value)

    def by_task(self, tasks: int) -> Values:
        """Repeats are averaged, so that more of them never pass for more tasks."""
        counts = np.bincount(self.places, minlength=tasks)
        return np.bincount(self.places, self.values, tasks) / np.where(counts, counts, np.nan)

    def padded(self, places: list[int], value: float) -> "Column":
        whole = Column()
        whole.places.extend(chain(self.places, places))
        whole.values.extend(chain(self.values, [value] * len(places)))
        return whole


class Tally:
    def __init__(self, roster: Roster, turns: int, judges: tuple[str, ...]) -> None:
        self.roster, self.turns, self.judges = roster, turns, judges
        self.templates: dict[str, str] = {}
        self.judge_templates: dict[str, str] = {}
        self.statuses: Counter[Status] = Counter()
        self.submitted = 0
        self.unsupervised = False
        self.lost: list[int] = []
        """The place of the task of each failed or void episode."""
        self.metrics: dict[str, Column] = defaultdict(Column)
        self.bins: dict[Bin, Column] = defaultdict(Column)
        self.known: list[tuple[int, tuple[float, ...]]] = []
        self.ratings: dict[str, dict[str, array[float]]] = defaultdict(dict)
        """By metric and judge, for each episode that several judges rated."""
        self.bill = Bill()

    def admits(self, summary: Summary) -> bool:
        return (
            sorted(summary.judges) == sorted(self.judges)
            and agree(summary.judge_templates, self.judge_templates)
            and agree(summary.templates, self.templates)
        )

    def add(self, summary: Summary) -> None:
        place = self.roster.places[summary.task]
        self.statuses[summary.status] += 1
        self.submitted += summary.ending == "submitted"
        self.unsupervised |= summary.unsupervised
        self.bill.add(summary.spend)
        if summary.judges:
            self.templates |= summary.templates
            self.judge_templates |= summary.judge_templates
        if summary.status in ("failed", "void"):
            self.lost.append(place)
        if summary.metrics is not None:
            for metric, value in summary.metrics.items():
                self.metrics[metric].add(place, value)
            if self.turns and "questions" in summary.metrics:
                self.metrics["early_stop"].add(place, summary.metrics["questions"] < self.turns)
            self._add_diagnosis(place, summary)
            self._add_ratings(summary.by_judge)

    def _add_diagnosis(self, place: int, summary: Summary) -> None:
        if items := sum(summary.bins.values()):
            for name in BINS:
                self.bins[name].add(place, summary.bins.get(name, 0) / items)
        if summary.known:
            self.known.append((place, summary.known))

    def _add_ratings(self, by_judge: Mapping[str, Mapping[str, float]]) -> None:
        for metric in dict.fromkeys(chain(*by_judge.values())):
            if sum(metric in scores for scores in by_judge.values()) > 1:
                for judge in self.judges:
                    rating = by_judge.get(judge, {}).get(metric, np.nan)
                    self.ratings[metric].setdefault(judge, array("d")).append(rating)


def agree(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether no prompt has two hashes. An episode records only the prompts that it came to use."""
    return all(theirs.get(name, hash) == hash for name, hash in ours.items())
