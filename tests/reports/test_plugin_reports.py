"""How reports show the scores of plug-in judges and the versions of plug-in personas."""

import csv
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from askfirst.core.types.plugin import Plugin

FEW = [1, 2, 3, 2, 1, 3]
MANY = [6, 8, 7, 7, 5, 9]
ERRORS = {"errors": {"low": 0, "better": "lower"}}
WITH_EXACT = {
    "judges": ("mine.py", "exact"),
    "judging": {"versions": {"mine.py": "abc123", "exact": 1}},
}
EXACT_NOTE = "mentions, not correctness"


def csv_rows(askfirst, runs="run"):
    askfirst(f"report {runs} --csv rows.csv")
    with Path("rows.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def page(askfirst):
    askfirst("report run --html page.html")
    return Path("page.html").read_text()


@pytest.mark.parametrize(("better", "winner"), [("lower", "few"), ("higher", "many")])
def test_arms_are_ranked_and_compared_in_the_headlines_direction(
    askfirst, store_plugin, better, winner
):
    store_plugin("run", MANY, {"count": {"better": better}}, agent="many")
    store_plugin("run", FEW, {"count": {"better": better}}, agent="few")
    (comparison,) = askfirst("report run --json").json["comparisons"]
    assert (comparison["metric"], comparison["winner"]) == ("count", winner)
    out = askfirst("report run --brief").out
    assert f"Result: {winner} leads on count" in out
    assert out.partition("─\n")[2].split()[0] == winner
    assert ("For count, lower is better" in out) == (better == "lower")


@pytest.mark.parametrize("kind", ["requirements", "preferences", "drafting"])
@pytest.mark.parametrize("command", ["report", "report --brief", "report --markdown", "show"])
def test_every_metric_is_shown(askfirst, store_plugin, kind, command):
    scores = {"clarity": 0.25, "length": 1234567, "coverage": 77, "early_stop": 42}
    store_plugin("run", [scores] * 2, {name: {} for name in scores}, kind=kind)
    out = askfirst(f"{command} run").out
    for name, value in scores.items():
        assert name in out
        assert str(value) in out
    assert "from 1 to 5" not in out
    assert "4200%" not in out


def test_bounds_limit_the_interval_and_give_the_worst_case(askfirst, store_plugin):
    store_plugin("bounded", [2, 10, "failed"], {"mark": {"low": 0, "high": 10}})
    store_plugin("open", [2, 10, "failed"], ERRORS)
    bounded, unbounded = askfirst("report bounded open --json").json["arms"]
    mark, errors = bounded["metrics"]["mark"], unbounded["metrics"]["errors"]
    assert (mark["low"], mark["high"], mark["worst_case"]) == (0, 10, 4)
    assert (errors["low"], errors["worst_case"]) == (0, None)
    assert errors["high"] > 10
    assert unbounded["scales"] == {"errors": {"low": 0, "high": None, "better": "lower"}}
    assert "worst case" not in askfirst("report open").out


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("size", "shown"),
    [(1e-200, "7e-200"), (1e-5, "0.000070"), (1e6, "7000000.00"), (-1e200, "-7e+200")],
)
def test_the_size_of_the_values_changes_no_conclusion(askfirst, store_plugin, size, shown):
    scales = {"mass": {"better": "higher" if size > 0 else "lower"}}
    store_plugin("run", [n * size for n in MANY], scales, agent="good")
    store_plugin("run", [n * size for n in FEW], scales, agent="bad")
    (comparison,) = askfirst("report run --json").json["comparisons"]
    assert (comparison["winner"], comparison["wins"]) == ("good", 1)
    assert shown in askfirst("report run").out
    assert shown in page(askfirst)
    store_plugin("old", [n * size for n in MANY], scales, agent="bad")
    assert askfirst("report run --baseline old").code == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, -3, 1e20 / 3])
@pytest.mark.parametrize("bounded_below", [False, True])
def test_a_constant_has_no_interval_and_no_winner(askfirst, store_plugin, value, bounded_below):
    scales = {"flat": {"low": value if bounded_below else None}}
    store_plugin("run", [value] * 3, scales, agent="once")
    store_plugin("run", [value] * 3, scales, agent="often", repeats=7)
    found = askfirst("report run --json").json
    assert [arm["metrics"]["flat"]["low"] for arm in found["arms"]] == [None, None]
    assert [(each["winner"], each["ties"]) for each in found["comparisons"]] == [(None, 1)]
    assert "There is no interval" in page(askfirst)


def test_an_absent_value_is_left_out_and_does_not_change_the_headline(askfirst, store_plugin):
    store_plugin("run", [{"tone": 1}, None, None], {"tone": {}})
    store_plugin("run", [None, {"errors": 2, "tone": 1}, {"errors": 4}], ERRORS | {"tone": {}})
    (arm,) = askfirst("report run --json").json["arms"]
    assert (arm["headline"], arm["metrics"]["errors"]["mean"]) == ("errors", 3)
    assert "no value for errors" in askfirst("report run --brief").out
    assert [row["errors"] for row in csv_rows(askfirst)] == ["", "2.0", "4.0"]


def test_a_headline_that_no_episode_has_ranks_nothing(askfirst, store_plugin):
    for run in ("run", "old"):
        store_plugin(run, [{"recall": 1}, {}], ERRORS | {"recall": {}})
    assert askfirst("report run --json").json["arms"][0]["headline"] is None
    assert "recall" in askfirst("report run --brief").out
    assert "Other metrics" in page(askfirst)
    assert "Name another with --max-drop: recall" in askfirst("report run --baseline old").err


def test_with_a_built_in_judge_the_usual_headline_stays(askfirst, store_plugin):
    scores = [[{"errors": 2, "f1": 55}, {"recall": 0.5}]] * 2
    store_plugin("run", scores, ERRORS | {"f1": {}}, **WITH_EXACT)
    assert askfirst("report run --json").json["arms"][0]["headline"] == "recall"
    other = askfirst("report run --brief").out.partition("other metrics")[2]
    assert "2.00" in other
    assert "55.00" in other


def test_a_metric_that_a_built_in_judge_also_gives_gets_a_warning(askfirst, store_plugin):
    store_plugin("run", [[1, 0.5]] * 2, {"recall": {}}, **WITH_EXACT)
    (warning,) = askfirst("report run --json").json["warnings"]
    assert "both give recall" in warning["text"]


@pytest.mark.parametrize("with_exact", [False, True])
def test_a_plugins_recall_has_its_own_scale_and_no_note(askfirst, store_plugin, with_exact):
    scores = [[n * 10, {"accuracy": 1}] if with_exact else n * 10 for n in MANY]
    more = WITH_EXACT | {"kind": "preferences"} if with_exact else {}
    store_plugin("run", scores, {"recall": {"low": 0, "high": 100}}, **more)
    (arm,) = askfirst("report run --json").json["arms"]
    assert 70 < arm["metrics"]["recall"]["high"] < 100
    for text in (askfirst("report run").out, askfirst("show run").out, page(askfirst)):
        assert EXACT_NOTE not in text


def test_one_name_in_two_directions_is_not_compared(askfirst, store, store_plugin):
    store("a", [0.1, 0.2], metric="recall")
    store_plugin("b", [0.8, 0.9], {"recall": {"better": "lower"}})
    assert askfirst("report a b --json").json["comparisons"] == []


def test_the_gap_closed_follows_the_direction(askfirst, store_plugin):
    store_plugin("run", MANY, ERRORS, turns=0)
    store_plugin("run", [n - 1 for n in MANY], ERRORS, turns=5)
    store_plugin("run", [n - 4 for n in MANY], ERRORS, turns=5, full_information=True)
    assert askfirst("report run --json").json["arms"][1]["gap"]["closed"]["mean"] == 0.25


@pytest.mark.parametrize("name", ["errors", "Errors, per 100 words", "a=b"])
def test_a_baseline_is_checked_on_a_plugins_metric(askfirst, store_plugin, name):
    store_plugin("old", FEW, {name: {"better": "lower"}})
    store_plugin("new", MANY, {name: {"better": "lower"}})
    assert askfirst("report new --baseline old").code == 3
    assert askfirst("report old --baseline new").code == 0
    assert askfirst(f"report new --baseline old --max-drop '{name}=1'").code == 3
    assert askfirst(f"report new --baseline old --max-drop '{name.upper()}=6'").code == 0


def test_a_warning_about_hashed_versions_names_every_run(askfirst, store_plugin):
    store_plugin("old", FEW, ERRORS, version="ff01")
    store_plugin("new", MANY, ERRORS, version="0123")
    for line in ("report old new", "report new --baseline old"):
        text = " ".join(each["text"] for each in askfirst(f"{line} --json").json["warnings"])
        assert "askfirst judge old --outdated" in text
        assert "askfirst judge new --outdated" in text
    assert askfirst("report new --baseline old --json").json["checks"][0]["undecided"]


def test_a_metrics_name_stays_text(askfirst, store_plugin):
    name = "=a|<i>x</i> \x1b[2J"
    store_plugin("run", [{name: 1, f"{name}2": 2}], {name: {"better": "lower"}, f"{name}2": {}})
    html = MarkdownIt("commonmark").enable("table").render(askfirst("report run --markdown").out)
    for text in (html, page(askfirst)):
        assert "<i>" not in text
        assert "=a|&lt;i&gt;x&lt;/i&gt;" in text
    assert "\x1b" not in askfirst("report run").out + askfirst("show run").out
    assert csv_rows(askfirst)[0][r"'=a|<i>x</i> \x1b[2J"] == "1.0"


def test_a_metric_never_takes_another_column_of_the_csv(askfirst, store_plugin):
    scores = {"style": 1, "metric_style": 2, "task": 3, "domain": 4, "early_stop": 5}
    store_plugin("run", [scores], {name: {} for name in scores}, tags=lambda n: {"domain": "law"})
    (row,) = csv_rows(askfirst)
    assert (row["style"], row["task"], row["domain"]) == ("normal", "t0", "law")
    columns = ["metric_metric_style", "metric_style", "metric_task", "metric_domain", "early_stop"]
    assert [float(row[name]) for name in columns] == [1, 2, 3, 4, 5]


def persona(version, name="mine.py"):
    return {"user_model": name, "persona_plugin": Plugin(name=name, version=version)}


def test_shards_are_pooled_only_with_the_same_version_of_a_persona(askfirst, store):
    store("a", [0.5] * 8, shards=[(1, 2)], **persona("aaa"))
    store("b", [0.5] * 8, shards=[(2, 2)], **persona("aaa"))
    store("c", [0.5] * 8, shards=[(2, 2)], **persona("ccc"))
    assert len(askfirst("report a b --json").json["arms"]) == 1
    arms = askfirst("report a c --json").json["arms"]
    assert [arm["name"] for arm in arms] == ["a persona-version=aaa", "a persona-version=ccc"]
    assert [arm["persona_plugin"]["version"] for arm in arms] == ["aaa", "ccc"]
    assert {row["persona_version"] for row in csv_rows(askfirst, "a c")} == {"aaa", "ccc"}


def test_a_comparison_across_versions_of_a_persona_gets_a_warning(askfirst, store):
    store("a", [0.5, 0.6], **persona("aaa"))
    store("b", [0.5, 0.6], **persona("bbb"))
    store("c", [0.5, 0.6], **persona("ccc", "other.py"))
    for line in ("report a b", "report a --baseline b"):
        assert "versions aaa and bbb of the persona mine.py" in " ".join(askfirst(line).out.split())
    assert askfirst("report a b --json").json["comparisons"][0]["caveats"] == ["persona versions"]
    assert askfirst("report a c --json").json["comparisons"][0]["caveats"] == ["personas"]
