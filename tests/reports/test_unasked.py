"""Arms are compared on the checklist items that neither was told."""

import shutil
from pathlib import Path

import pytest
from cases import ROOT

from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.score import Finding, Score, Verdict

LOOK_UP = '''
"""Asks the most contested items, and predicts the majority's answer to all the others."""
import json, pathlib, re
from askfirst.core.majority import majority

async def run(brief, tools, model):
    others = json.loads(pathlib.Path(brief.priors).read_text())
    usual = majority(others)
    sheet = {item.id: usual[item.id] for item in brief.checklist}
    agreeing = lambda item: sum(each.get(item.id) == usual[item.id] for each in others)
    for item in sorted(brief.checklist, key=agreeing)[: brief.budget.questions]:
        reply = await tools.ask_user(item.question, item=item.id)
        if letter := re.match(r"\\w+: ([A-Z])\\.", reply):
            sheet[item.id] = letter[1]
    await tools.submit_spec(json.dumps(sheet))
'''


def on_unasked(found):
    return [each for each in found if each["metric"] == "unasked_accuracy"]


def test_looking_up_the_contested_items_is_no_lead_and_no_regression(askfirst):
    Path("look_up.py").write_text(LOOK_UP)
    for agent, folder in (("look_up.py", "asks"), ("majority", "silent")):
        line = f"run --suite starter-preferences --agent {agent} --priors --turns 10 --out {folder}"
        assert askfirst(line).code == 0
    found = askfirst("report asks silent --json").json
    asking, silent = (arm["metrics"]["unasked_accuracy"]["mean"] for arm in found["arms"])
    assert asking - silent > 0.01
    (comparison,) = on_unasked(found["comparisons"])
    assert (comparison["difference"]["mean"], comparison["ties"]) == (0, 1)
    assert comparison["winner"] is None
    assert found["comparisons"][0]["winner"].startswith("look_up.py")

    out = askfirst("report asks silent").out
    assert "neither arm was told" in out
    assert "ask_f1" not in out
    assert "ask_f1" in found["arms"][0]["metrics"]

    limits = "--max-drop unasked_accuracy=0,gain_over_majority=0"
    done = askfirst(f"report silent --baseline asks {limits} --json")
    assert done.code == 0
    assert [check["drop"]["mean"] for check in done.json["checks"]] == [0, 0]


@pytest.fixture
def store_sheets(store):
    """Stores a task's repeats. Each has a letter an item: right, wrong, told or undelivered."""

    def store_sheets(path, *repeats, ids="abcd", **settings):
        folder = store(path, [0], kind="preferences", repeats=len(repeats), **settings)
        for episode in list(folder.episodes()):
            if all(getattr(episode.arm, name) == value for name, value in settings.items()):
                folder.save(marked(episode, dict(zip(ids, repeats[episode.repeat], strict=True))))

    return store_sheets


def marked(episode, marks):
    events = tuple(
        Asked(question=Question(text=id), reply=Reply(text="A", revealed=(id,)), delivered=m == "t")
        for id, m in marks.items()
        if m in "tu"
    )
    findings = tuple(
        Finding(id=id, text=id, status="matched" if mark in "rt" else "missing")
        for id, mark in marks.items()
    )
    score = Score(metrics={"accuracy": 0.5, "unasked_accuracy": 0.5}, findings=findings)
    verdicts = (Verdict(judge="j", score=score),)
    judging = episode.judgings[0].model_copy(update={"verdicts": verdicts})
    return episode.model_copy(update={"events": events, "judgings": (judging,)})


@pytest.mark.parametrize(
    ("first", "second", "ids", "lead"),
    [
        (["trrw"], ["wtww"], "abcd", 1 / 2),
        (["trrr", "rrrt"], ["twww", "rrwt"], "abcd", (1 + 1 / 3) / 2),
        (["trrr", "wwww"], ["twww"], "abcd", 1),
        (["rrrr"], ["urrr"], "abcd", 1 / 4),
        (["trrw"], ["wwrr"], "dcba", 1 / 3),
        (["ttrr"], ["wwtt"], "abcd", None),
        (["rrrr"], ["wwww"], "abce", None),
    ],
    ids=["one", "by repeat", "unpaired", "undelivered", "reordered", "none left", "other items"],
)
def test_episodes_are_paired_by_task_and_repeat(askfirst, store_sheets, first, second, ids, lead):
    store_sheets("one", *first, agent="one")
    store_sheets("two", *second, ids=ids, agent="two")
    found = on_unasked(askfirst("report two one --json").json["comparisons"])
    leads = [(each["first"], each["difference"]["mean"]) for each in found]
    assert leads == ([("one", pytest.approx(lead))] if lead else [])


def test_runs_of_the_first_release_are_compared_too(askfirst):
    for name in ("one", "two"):
        shutil.copytree(ROOT / "tests/surface/0.1.0/preferences/run", name)
    (comparison,) = on_unasked(askfirst("report one two --json").json["comparisons"])
    assert comparison["on_common_items"]
    assert comparison["ties"] == 1
