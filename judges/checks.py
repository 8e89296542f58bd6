"""The judge of build tasks: scores the results of the checks, and when the agent asked."""

from collections.abc import Sequence
from statistics import fmean

from askfirst.core.models.model import Model
from askfirst.core.types.event import Asked, as_received, only
from askfirst.core.types.score import Finding, Metrics, Score
from askfirst.core.types.task import BuildKey, Task
from askfirst.judges.judge import Judge, Transcript


async def score(task: Task, transcript: Transcript, _model: Model | None) -> Score:
    key, checks = task.key_as(BuildKey), transcript.checks
    passed = {check.fact for check in checks if check.passed}
    findings = tuple(
        Finding(
            id=fact.id,
            text=fact.text,
            category=fact.category,
            status="matched" if fact.id in passed else "missing",
        )
        for fact in key.units
    )
    metrics = {"solved": float(all(id in passed for id, _ in key.checks))}
    if findings:
        metrics["recall"] = fmean(finding.status == "matched" for finding in findings)
    questions = only(Asked, as_received(transcript.events))
    return Score(metrics=metrics | _asking(key, questions), findings=findings, checks=checks)


def _asking(key: BuildKey, questions: Sequence[Asked]) -> Metrics:
    """The metrics on what the agent asked. Empty if the persona did not record what it revealed."""
    if not (untold := {fact.id for fact in key.user_facts}):
        return {"needless_questions": len(questions)}
    if any(asked.reply.revealed is None for asked in questions):
        return {}
    useful = []
    for asked in questions:
        if told := untold.intersection(asked.reply.revealed or ()):
            useful.append(asked)
            untold -= told
    return {
        "asked_first": float(any(not asked.after_a_change for asked in useful)),
        "needless_questions": len(questions) - len(useful),
    }


JUDGE = Judge(
    "checks",
    version=1,
    score=score,
    metrics=("solved", "recall", "asked_first", "needless_questions"),
    gives_findings=True,
    runs_checks=True,
)
