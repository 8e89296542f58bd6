"""Run folders whose scores a test chooses."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from cases import job

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.score import Judging, Score, Verdict

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ASKED = Asked(question=Question(text="Why?"), reply=Reply(text="Because."))


def _store(
    path,
    scores,
    *,
    metric="f1",
    kind="requirements",
    source=None,
    tags=lambda n: {},
    task="t{}",
    judges=("j",),
    judging=None,
    scales=None,
    episode=None,
    asked=0,
    repeats=1,
    shards=(),
    rehearsal=False,
    **settings,
):
    """A score is a number, metrics, a list of either by judge, an ending, or None if not run.

    `scales` has the scales that each plug-in judge gives, by the judge's name.
    """
    arm = job().arm.model_copy(update=settings)
    tasks = {task.format(n): tags(n) for n in range(len(scores))}
    planned = ArmPlan(arm=arm, judges=judges, repeats=dict.fromkeys(tasks, repeats), shards=shards)
    suite = SuiteRecord(source=source or arm.suite, kind=kind, tags=tasks)
    folder = RunFolder(Path(path))
    folder.extend(Plan(rehearsal=rehearsal, suites={arm.suite: suite}, arms={arm.id: planned}))
    for id, score in zip(tasks, scores, strict=True):
        facts = {"started": NOW, "seconds": 1, "events": (ASKED,) * asked, "request": "Help."}
        facts["rehearsal"] = rehearsal
        if score in ("failed", "void"):
            facts |= {"ending": score}
        else:
            verdicts = _verdicts(score, judges, metric, scales or {})
            judged = Judging(at=NOW, judges=judges, verdicts=verdicts, **judging or {})
            facts |= {"ending": "submitted", "judgings": (judged,)}
        for repeat in range(repeats):
            if score is not None and planned.has(id, repeat):
                folder.save(Episode(task=id, arm=arm, repeat=repeat, **facts | (episode or {})))
    return folder


def _verdicts(score, judges, metric, scales):
    if score in (None, "unscored"):
        return ()
    each = score if isinstance(score, list) else [score] * len(judges)
    metrics = (own if isinstance(own, dict) else {metric: own} for own in each)
    return tuple(
        Verdict(judge=judge, score=Score(metrics=own, scales=scales.get(judge, {})))
        for judge, own in zip(judges, metrics, strict=True)
    )


@pytest.fixture
def store_plugin():
    """Like `store`, for scores that the plug-in judge mine.py gave on these scales."""

    def store(path, scores, scales, version="abc123", **more):
        judging = {"versions": {"mine.py": version}}
        judged = {"judges": ("mine.py",), "scales": {"mine.py": scales}, "judging": judging}
        return _store(path, scores, metric=next(iter(scales)), **judged | more)

    return store


@pytest.fixture
def store():
    return _store
