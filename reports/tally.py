"""Adds up a stream of episodes that belong in one mean, keeping only their numbers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import get_args

from askfirst.core.types.ending import Status
from askfirst.core.types.score import Bin, Version
from askfirst.core.types.summary import Summary
from askfirst.reports.bills import SpendTotal
from askfirst.reports.roster import TaskIndex
from askfirst.reports.sheets import Sheet

BINS: tuple[Bin, ...] = get_args(Bin)


class Tally:
    def __init__(self, roster: TaskIndex, turns: int, judges: tuple[str, ...]) -> None:
        self.roster, self.turns, self.judges = roster, turns, judges
        self.templates: dict[str, str] = {}
        self.judge_templates: dict[str, str] = {}
        self.askfirst_versions: set[str] = set()
        self.scorer_versions: set[tuple[str, Version]] = set()
        self.persona_versions: set[Version] = set()
        self.statuses: Counter[Status] = Counter()
        self.submitted = 0
        self.unsupervised = False
        self.lost: list[int] = []
        """The place of the task of each failed or void episode."""
        self.metrics = Sheet()
        self.bins = Sheet()
        self.known: list[tuple[int, tuple[float, ...]]] = []
        self.ratings: dict[str, Sheet] = defaultdict(Sheet)
        """By judge, where there are several. Each scored episode has a place of its own."""
        self.bill = SpendTotal()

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
            self._add_scores(place, summary.metrics, summary)

    def _add_scores(self, place: int, metrics: Mapping[str, float], summary: Summary) -> None:
        self.metrics.add(place, metrics)
        self.askfirst_versions.add(summary.askfirst_version)
        self.scorer_versions.update(summary.scorer_versions.items())
        if metrics["questions"]:
            self.persona_versions.add(summary.persona_version)
        if self.turns:
            self.metrics.add(place, {"early_stop": metrics["questions"] < self.turns})
        for judge, ratings in summary.by_judge.items():
            self.ratings[judge].add(self.statuses["scored"] - 1, ratings)
        if items := sum((bins := summary.bins).values()):
            self.bins.add(place, {name: bins.get(name, 0) / items for name in BINS})
        if summary.known:
            self.known.append((place, summary.known))


def agree(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether no prompt has two hashes. An episode records only the prompts that it came to use."""
    return ours == theirs or all(theirs.get(name, hash) == hash for name, hash in ours.items())
