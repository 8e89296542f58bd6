"""What a report opens with, what it flags, and how much of it a run prints."""

import re
from pathlib import Path

import pytest

from askfirst.cli.output import tables as printed
from askfirst.core.types.ending import NO_SUBMISSION
from askfirst.core.types.score import Diagnosis
from askfirst.reports.kinds import KINDS
from askfirst.reports.render.tables.terms import terms
from askfirst.reports.report import report

LOW = [0.1, 0.5, 0.8, 0.2, 0.6, 0.3]
HIGHER = [0.2, 0.62, 0.88, 0.3, 0.71, 0.39]
MIXED = [0.5, 0.2, 0.9, 0.6, 0.3, 0.3]


def flowing(text):
    return " ".join(text.split())


def opening(askfirst):
    return flowing(askfirst("report run").out.partition("means over tasks")[0])


def lost(bin):
    return {"diagnosis": Diagnosis(bins={"a": "guessed"} | dict.fromkeys("bcd", bin), known=())}


def test_it_names_the_leader_and_says_why_overlapping_intervals_do_not_matter(askfirst, store):
    store("run", LOW, agent="low")
    store("run", HIGHER, agent="high")
    text = opening(askfirst)
    assert "high leads on f1, with 0.52 against 0.42 for low." in text
    assert "0.10 (95% interval 0.09 to 0.11): ahead on 6 of 6 tasks, behind on 0." in text
    assert "Their own intervals overlap because" in text
    assert "f1: recall and precision in one score" in text


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (MIXED, "No clear winner. b is ahead on f1, with 0.47 against 0.42 for a."),
        (LOW, "a and b are level on f1"),
        ([0.9, 0.9, *[None] * 4], "a winner needs 3 tasks or more"),
    ],
)
def test_no_winner_is_named_without_the_evidence(askfirst, store, scores, expected):
    store("run", LOW)
    store("run", scores, agent="b")
    assert expected in opening(askfirst)
    assert " leads " not in opening(askfirst)


def test_an_arm_whose_mean_rose_by_failing_the_hard_tasks_does_not_lead(askfirst, store):
    store("run", [0.9, 0.91, 0.92, 0, 0, 0], agent="steady")
    store("run", [0.7, 0.7, 0.7, *["failed"] * 3], agent="lucky")
    text = opening(askfirst)
    assert "steady leads" in text
    assert "Only the tasks that both scored count" in text


def test_a_lead_on_every_task_of_two_projects_is_said_to_rest_on_too_few(askfirst, store):
    for agent, scores in (("a", [0.1] * 6), ("b", [0.2, 0.8] * 3)):
        store("run", scores, agent=agent, tags=lambda n: {"project": str(n % 2)})
    assert "The tasks come from only 2 projects" in opening(askfirst)


@pytest.mark.parametrize(
    ("scores", "expected", "only_here"),
    [
        ([0.2, 0.8] * 3, "unlikely to be chance. On others it is not sure.", True),
        ([0.8, 0.81] * 3, "on others too, though these come from only 2 projects.", False),
        ([0.2, 0.8] * 2 + [0, 0.8], "The lead could be chance.", False),
    ],
)
def test_with_few_projects_these_tasks_and_others_are_told_apart(
    askfirst, store, scores, expected, only_here
):
    for agent, own in (("a", [0.1] * 6), ("b", scores)):
        store("run", own, agent=agent, tags=lambda n: {"project": str(n % 2)})
    text = opening(askfirst)
    assert expected in text
    assert ("No clear winner beyond these tasks." in text) == only_here


@pytest.mark.parametrize(
    ("lead", "shown", "verdict"),
    [
        (0.021, "+0.02 [+0.002, +0.04]", "first wins"),
        (0.017, "+0.02 [-0.002, +0.04]", "cannot tell"),
    ],
)
def test_a_bound_near_zero_keeps_its_sign(askfirst, store, lead, shown, verdict):
    store("run", [0.5] * 4)
    store("run", [0.5 + lead + each for each in (-0.0103, 0.0103) * 2], agent="b")
    (row,) = (line for line in askfirst("report run").out.splitlines() if line.endswith(verdict))
    assert shown in row


def test_facts_learnt_and_left_out_are_named_beside_a_larger_loss(askfirst, store):
    bins = {"a": "learnt_not_written"} | dict.fromkeys("bcd", "never_asked")
    store("run", [0] * 3, asked=2, judging={"diagnosis": Diagnosis(bins=bins, known=())})
    assert "Use the answers. Facts were learnt but not used: 25% of all" in opening(askfirst)


def test_a_ceiling_never_leads_and_is_set_apart(askfirst, store):
    store("run", LOW)
    store("run", [1] * 6, full_information=True)
    assert "Result: a scores 0.42 on f1" in opening(askfirst)
    assert "Ceilings, not ranked:\na (full information)" in askfirst("report run").out
    assert "| *Ceilings, not ranked* |" in askfirst("report run --markdown").out


def test_like_is_compared_with_like_first(askfirst, store):
    for style, bonus in (("passive", 0), ("active", 0.2)):
        store("run", [score / 2 + bonus for score in LOW], agent="low", style=style)
        store("run", [score / 2 + bonus for score in HIGHER], agent="high", style=style)
    assert "against 0.41 for low style=active" in opening(askfirst)
    rows = askfirst("report run").out.partition("head to head")[2].splitlines()[3:5]
    assert [row.split()[:4] for row in rows] == [
        ["high", f"style={style}", "low", f"style={style}"] for style in ("active", "passive")
    ]


@pytest.mark.parametrize(
    ("bin", "settings", "advice"),
    [
        ("never_asked", {"asked": 0}, "Ask more questions"),
        ("never_asked", {"asked": 2}, "Ask about other things"),
        ("never_asked", {"turns": 0}, "Allow questions"),
        ("never_asked", {"kind": "preferences", "metric": "accuracy", "asked": 2}, "Infer more"),
        ("never_asked", {"kind": "preferences", "metric": "accuracy"}, "Ask questions"),
        ("learnt_not_written", {}, "Use the answers"),
        ("learnt_not_written", {"kind": "build", "metric": "solved"}, "Build what was asked for"),
        ("missed_in_repo", {"kind": "build", "metric": "solved"}, "Read the repository first"),
    ],
)
def test_the_advice_follows_from_where_the_points_went(askfirst, store, bin, settings, advice):
    store("run", [0.25] * 3, judging=lost(bin), **{"turns": 2} | settings)
    assert ": 75% of all" in opening(askfirst).partition(f"Advice: For a: {advice}")[2]


def test_a_drafted_spec_is_advised_by_its_lowest_rating(askfirst, store):
    store("run", [{"overall": 3, "coverage": 4, "insight": 2}], kind="drafting")
    text = opening(askfirst)
    assert "The lowest rating is for insight: 2.0 of 5." in text
    assert "insight: whether the spec adds" in text


def test_ratings_that_are_level_at_the_bottom_are_all_named(askfirst, store):
    store("run", [{"overall": 3, "coverage": 2, "insight": 2, "readability": 4}], kind="drafting")
    named = re.findall(r"One of the lowest ratings is for (\w+)", opening(askfirst))
    assert named == ["coverage", "insight"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_metric_and_bin_of_a_kind_is_explained(store, kind):
    arms = report([store("run", [1], kind=kind)]).arms
    own = KINDS[kind]
    words = {*own.headlines, *own.bins.values()}.union(*own.score_tables.values())
    assert words - terms(words, "bins", arms).keys() <= {"paper_f1"}  # It has a note.


@pytest.mark.parametrize(
    ("body", "limits", "reason", "words"),
    [
        ("raise RuntimeError('No.')", "", "crashed", "2 crashed"),
        ("import os; os._exit(3)", "", "crashed", "2 crashed"),
        ("return", "", "gave_up", "2 gave up"),
        ("while True: await tools.inspect_data()", "--steps 2", "out_of_steps", "2 ran out of"),
    ],
)
def test_episodes_without_a_submission_are_counted_by_reason(askfirst, body, limits, reason, words):
    source = f"async def run(brief, tools, model):\n    await tools.ask_user('Why?')\n    {body}\n"
    Path("mine.py").write_text(source)
    out = flowing(askfirst(f"run --suite starter --agent mine.py --limit 2 --out run {limits}").out)
    assert f"2/2, {words}" in out
    assert "Get to a submission" in out
    assert "never asked" not in out
    assert askfirst("report run --json").json["arms"][0]["episodes"]["stopped"] == {reason: 2}


def test_every_table_of_means_counts_them(askfirst, store):
    stopped = {"ending": "stopped", "cause": NO_SUBMISSION}
    for turns in (2, 5):
        store("run", LOW, turns=turns, episode=stopped, judging=lost("never_asked"))
    blocks = askfirst("report run --markdown").out.split("\n#")
    for title in ("means over tasks", "f1 by turns", "where the points went", "questions used"):
        (block,) = (each for each in blocks if title in each.splitlines()[0])
        assert "a turns=2 in 6 of 6 (6 gave up)" in block


def test_an_agent_that_copies_the_key_is_flagged_beside_its_score(askfirst):
    copied = "Croissants are rounded up to full trays of 14. A dough is"
    source = f"async def run(brief, tools, model):\n    await tools.submit_spec({copied!r})\n"
    Path("mine.py").write_text(source)
    done = askfirst("run --suite starter --task bakery-orders --agent mine.py,silent --out run")
    assert "saw the key (the user's hidden requirements): mine.py" in flowing(done.out)
    assert "do not trust its score" in flowing(done.out)
    arms = askfirst("report run --json").json["arms"]
    assert {arm["agent"]: arm["incidents"]["key_signs"] for arm in arms} == {
        "mine.py": 1,
        "silent": 0,
    }


def test_the_values_of_a_tag_are_in_numeric_order(askfirst, store):
    store("run", LOW, tags=lambda n: {"level": ("10", "2", "5")[n % 3]})
    rows = askfirst("report run").out.partition("f1 by level")[2].splitlines()[3:6]
    assert [row.split()[0] for row in rows] == ["2", "5", "10"]


@pytest.mark.parametrize("width", [80, 120])
def test_six_arms_fit_a_screen_and_no_name_is_broken(askfirst, store, capfd, monkeypatch, width):
    monkeypatch.setattr(printed, "PIPED_WIDTH", width)
    monkeypatch.setattr(printed.out, "_width", width)
    models = [
        f"openai/llama-3.3-{size}-instruct@http://localhost:8000/v1" for size in ("8b", "70b")
    ]
    for model, scores in zip(models, (LOW, HIGHER), strict=True):
        for style in ("passive", "normal", "active"):
            folder = store("run", scores, model=model, style=style, judging=lost("never_asked"))
    printed.print_summary(report([folder]))
    summary, full = capfd.readouterr().out, askfirst("report run").out
    assert len(summary.splitlines()) <= printed.SUMMARY_LINES
    assert summary.count("Ask more questions") == 1
    assert max(map(len, (summary + full).splitlines())) <= width
    whole = {name for model in models for name in (model, model.partition("@")[0])}
    names = {word.strip(".,:") for word in (summary + full).split() if "model=" in word}
    assert names == {f"model={name}" for name in whole}


def test_a_lead_on_the_shared_tasks_is_not_given_by_means_over_other_tasks(askfirst, store):
    store("run", [0.4, 0.41, 0.42, 0.4, 1, 1, 1, 1, "failed"])
    store("run", [0.7, 0.7, 0.72, 0.7, *["failed"] * 4, 0], agent="b")
    assert "b leads on f1, by 0.30 over a, on the 4 tasks that both scored." in opening(askfirst)


def test_a_rounding_error_is_no_lead(askfirst, store):
    store("run", [1 / 3, 1 / 3, 1, 2 / 3])
    store("run", [2 / 3, 2 / 3, 1 / 3, 2 / 3], agent="b")
    assert "are level on f1" in opening(askfirst)
