"""Everything in a report that depends on the kind of task. A new kind is one entry in KINDS."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from askfirst.core.metrics import DIMENSIONS, MATCH_METRICS, RATING, SCALES, UNBOUNDED, Scale
from askfirst.core.types.score import Bin
from askfirst.core.types.task import Kind

USUAL_SPREAD = 0.15
"""The default of `KindReport.spread`, for a metric from 0 to 1."""
EARNING_BINS: frozenset[Bin] = frozenset(
    {"given", "found_in_repo", "guessed", "learnt_and_written"}
)
_SPEC_BINS: dict[Bin, str] = {
    "given": "given",
    "guessed": "guessed",
    "learnt_and_written": "learnt, written",
    "learnt_not_written": "learnt, not written",
    "asked_not_told": "asked, not told",
    "never_asked": "never asked",
    "contradicted": "contradicted",
}


@dataclass(frozen=True)
class KindReport:
    description: str
    """The sentence under a suite's heading on the HTML page."""
    headlines: tuple[str, ...]
    """The metrics of the leaderboard. Arms are ranked by the first one that they have."""
    score_tables: Mapping[str, tuple[str, ...]]
    """The metrics of each table of detailed scores, by its title."""
    also_compared: tuple[str, ...] = ()
    """Metrics on which arms are compared, besides the headline metric."""
    rated: tuple[str, ...] = ()
    """Metrics for which the judges' agreement is shown, besides `headlines`."""
    scales: Mapping[str, Scale] = field(default_factory=dict)
    """Scales that add to or replace those of `core.metrics.SCALES`."""
    only_where: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For a metric that only some tasks have, the tag of those tasks and its value."""
    bins: Mapping[Bin, str] = field(default_factory=lambda: _SPEC_BINS)
    """The name of each bin that a fact can fall in, with those that earn points first."""
    fact_meaning: str = "A fact is one thing that the user wants, and is met if the spec states it."
    """Explains the lists of facts that were lost and gained."""
    builds: bool = False
    """Whether the agent changes a repository. It is then told no budget, and inspects no rows."""
    decimals: int = 2
    shows_inspections: bool = False
    shows_ask_f1: bool = True
    pools_turns: bool = False
    """Whether each agent's scores are also averaged over its budgets of questions."""
    has_conditions: bool = True
    """Whether `--conditions` changes what agents are told."""
    spread: float = USUAL_SPREAD
    """A guess, for the dry run, at the standard deviation of two arms' difference on one task.

    It is in units of the first headline metric.
    """

    def scale(self, metric: str) -> Scale:
        return self.scales.get(metric) or SCALES.get(metric, UNBOUNDED)


KINDS: dict[Kind, KindReport] = {
    "requirements": KindReport(
        description="The agent writes a specification (a spec), which is checked against the "
        "user's hidden requirements (the facts).",
        headlines=("f1", "recall", "precision", "tkqr"),
        score_tables={
            "precision, recall and F1": MATCH_METRICS[:3],
            "requirements that the user specifies": MATCH_METRICS[3:6],
            "requirements that the data specifies": MATCH_METRICS[6:],
            "F1 as the paper counts it, and units": ("paper_f1", "spec_units", "reference_units"),
            "how early the key questions were asked": ("tkqr",),
        },
        also_compared=("tkqr",),
        shows_inspections=True,
    ),
    "preferences": KindReport(
        description="The agent predicts how the user would answer a checklist of "
        "multiple-choice items (the facts).",
        headlines=("accuracy", "unasked_accuracy", "gain_over_majority"),
        score_tables={
            "accuracy": (
                "accuracy",
                "unasked_accuracy",
                "gain_over_majority",
                "gain_over_first_guess",
            )
        },
        also_compared=("unasked_accuracy",),
        fact_meaning="A fact is the user's answer to one question of the checklist, and is met if "
        "the agent predicted it.",
        decimals=3,  # Agents' accuracies often differ only in the third decimal.
        shows_ask_f1=False,  # Each question reveals an item, so it only restates the budget.
        pools_turns=True,
        has_conditions=False,
        spread=0.07,
    ),
    "drafting": KindReport(
        description="The agent drafts a specification (a spec), which is rated from 1 to 5.",
        headlines=("overall", "wants_covered", "dont_wants_violated"),
        score_tables={
            "the five dimensions, from 1 to 5": DIMENSIONS,
            "wishes": ("wants_covered", "dont_wants_violated"),
        },
        rated=DIMENSIONS,
        fact_meaning="A fact is met if the spec has a thing that the user wants, or leaves out one "
        "that they do not.",
        scales=dict.fromkeys((*DIMENSIONS, "overall"), RATING),
        pools_turns=True,
        spread=0.5,
    ),
    "build": KindReport(
        description="The agent changes a repository to meet a ticket, and hidden checks test it.",
        headlines=("solved", "recall", "asked_first", "needless_questions"),
        score_tables={
            "checks and questions": ("solved", "recall", "asked_first", "needless_questions")
        },
        also_compared=("asked_first",),
        only_where={"asked_first": ("ticket", "unclear")},
        bins={
            "given": "in the ticket, and built",
            "found_in_repo": "found in the repo",
            "guessed": "guessed",
            "learnt_and_written": "told, and built",
            "learnt_not_written": "told, and built wrongly",
            "asked_not_told": "asked, not told",
            "never_asked": "never asked",
            "missed_in_repo": "missed in the repo",
        },
        fact_meaning="A fact is one thing that the change must do, and is met if its hidden check "
        "passes.",
        builds=True,
        shows_ask_f1=False,
        has_conditions=False,
        spread=0.5,
    ),
}
