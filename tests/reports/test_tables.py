import csv
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from askfirst.core.types.score import Diagnosis

LOW = [0.1, 0.2, 0.3, 0.2, 0.1, 0.3]
HIGH = [0.6, 0.8, 0.7, 0.7, 0.1, 0.9]
NASTY = "=a|b\n# <i>x</i> [l](http://e) `c` *d* _e_ \\| \x1b[2J"


def test_arms_are_compared_on_the_tasks_that_both_scored(askfirst, store):
    store("run", [*LOW, 1.0], agent="low")
    store("run", [*HIGH, "failed"], agent="high")
    found = askfirst("report run --json").json
    (match,) = found["comparisons"]
    assert (match["winner"], match["difference"]["tasks"]) == ("high", 6)
    assert (match["wins"], match["ties"], match["losses"]) == pytest.approx((5 / 6, 1 / 6, 0))
    assert match["difference"]["mean"] == pytest.approx(2.6 / 6)
    assert "different tasks: 6 of 7" in found["warnings"][0]["text"]


def test_a_rehearsal_is_marked_and_never_compared_with_a_result(askfirst, store):
    store("real", LOW)
    store("play", HIGH, rehearsal=True)
    assert askfirst("report real play --json").json["comparisons"] == []
    assert askfirst("report real play").out.count("REHEARSAL") == 1


def test_advantages_are_part_of_an_arms_name(askfirst, store):
    store("run", LOW, priors=True, history="full", episode={"unsupervised": True})
    assert "a (priors, full history, unsupervised)" in askfirst("report run").out


def test_the_gap_closed_runs_from_no_questions_to_full_information(askfirst, store):
    store("run", LOW, turns=0, steps=15)
    store("run", [score + 0.1 for score in LOW], turns=5)
    store("run", [score + 0.4 for score in LOW], turns=5, full_information=True)
    store("run", HIGH, turns=5, agent="other")
    gaps = [arm["gap"] for arm in askfirst("report run --json").json["arms"]]
    assert [gap and round(gap["closed"]["mean"], 6) for gap in gaps] == [None, 0.25, None, None]
    out = askfirst("report run").out
    assert "f1 by turns" in out and "25%" in out


def test_bins_and_what_is_known_are_means_over_tasks(askfirst, store):
    short = Diagnosis(bins={"a": "guessed"}, known=(0.0, 0.5), ask_f1=0.2)
    long = Diagnosis(bins={"a": "guessed", "b": "never_asked"}, known=(0.2, 0.3, 0.9), ask_f1=0.4)
    store("run", [1.0, None], judging={"diagnosis": short}, asked=1)
    store("run", [None, 0.5], judging={"diagnosis": long}, asked=2)
    (arm,) = askfirst("report run --json").json["arms"]
    assert (arm["bins"]["guessed"], arm["bins"]["never_asked"]) == (0.75, 0.25)
    assert arm["known"] == pytest.approx([0.1, 0.4, 0.7])
    assert arm["metrics"]["early_stop"]["mean"] == 0.5
    assert "where the points went" in askfirst("report run").out


def test_a_panel_shows_each_judges_mean_and_their_agreement(askfirst, store):
    store("run", [[1, 1], [3, 4], [5, 5]], judges=("x", "y"), kind="drafting", metric="overall")
    (arm,) = askfirst("report run --json").json["arms"]
    assert arm["agreement"]["overall"]["means"] == pytest.approx({"x": 3, "y": 10 / 3})
    assert "0.95" in askfirst("report run").out.partition("judges agree")[2]


def test_published_figures_stand_only_beside_the_published_suite(askfirst, store):
    common = {"suite": "specbench-preferences", "kind": "preferences", "metric": "accuracy"}
    store("theirs", LOW, source="task1", **common)
    store("mine", LOW, source="/my/specbench-preferences", **common)
    out = askfirst("report theirs").out
    assert "0.810" in out and "reimplementation" in out
    assert "Buddy" not in askfirst("report mine").out


def test_many_arms_with_long_names_fit_in_100_columns_with_no_figure_cut(askfirst, store):
    def tags(n):
        return {"dataset": f"starmpcc/Asclepius-Synthetic-Clinical-Notes-{n % 2}"}

    for n in range(6):
        scores = [dict.fromkeys(["f1", "precision", "recall"], score) for score in HIGH]
        model = f"anthropic/claude-sonnet-4-{n}"
        store("run", [*scores, "failed"], tags=tags, model=model, turns=n % 2, priors=True)
    lines = askfirst("report run").out.splitlines()
    assert max(map(len, lines)) <= 100
    assert all(line.count("[") == line.count("]") and "…" not in line for line in lines)
    assert sum("0.63 [" in line for line in lines) >= 12


def test_other_peoples_text_stays_text_in_markdown_and_the_terminal(askfirst, store):
    store("run", LOW, label=NASTY)
    page = MarkdownIt("commonmark").enable("table").render(askfirst("report run --markdown").out)
    cell = r"<td>=a|b # &lt;i&gt;x&lt;/i&gt; [l](http://e) `c` *d* _e_ \| \x1b[2J a</td>"
    assert cell in page
    assert "\x1b" not in askfirst("report run").out


def test_the_csv_has_a_row_an_episode_with_numbers_as_numbers_and_no_formula(askfirst, store):
    cause = {"cause": " @SUM(1);=2+é"}
    store("run", [-0.25, "failed"], metric="gain_over_majority", task="=t{}", episode=cause)
    askfirst("report run run --csv out/rows.csv")
    with Path("out/rows.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["task"], row["status"], row["gain_over_majority"]) for row in rows] == [
        ("'=t0", "scored", "-0.25"),
        ("'=t1", "failed", ""),
    ]
    assert rows[1]["problem"] == "' @SUM(1);'=2+é"
