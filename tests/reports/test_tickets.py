"""The sentence that a report on build tasks leads with, and the figures behind it."""

import csv
from pathlib import Path

import pytest

from askfirst.cli.output.tables import SUMMARY_LINES, print_summary
from askfirst.core.types.build import CheckResult, Work
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.score import Diagnosis, Score, Verdict
from askfirst.reports.report import report

ASKED = Asked(question=Question(text="Why?"), reply=Reply(text="Because."))
EXAMPLE = "A+ A+ A+ A- N+" + " N-" * 10 + " C+" * 5


@pytest.fixture
def tickets(store):
    """Stores a build run with a word for each ticket, such as `A+`.

    It starts with A (asked first), N (did not), U (unknown), C (clear) or Q (clear, and asked).
    It ends with + (solved), - (not solved), ! (failed) or ? (unscored).
    """

    def stored(words, path="run", projects=1, **settings):
        words = words.split()

        def tags(n):
            sort = "clear" if words[n][0] in "CQ" else "unclear"
            return {"ticket": sort, "project": f"p{n % projects}"}

        states = [{"!": "failed", "?": "unscored"}.get(word[1], 0) for word in words]
        played = {"work": Work(archive="")}
        folder = store(path, states, kind="build", tags=tags, episode=played, **settings)
        for episode in list(folder.episodes()):
            if episode.status == "scored" and episode.arm.agent == settings.get("agent", "a"):
                folder.save(_with_outcome(episode, *words[int(episode.task[1:])]))
        return folder

    return stored


def _with_outcome(episode, asking, result):
    metrics = {"solved": result == "+", "needless_questions": asking == "Q"}
    metrics |= {"asked_first": asking == "A"} if asking in "AN" else {}
    check = CheckResult(fact="f", command=("true",), exit_code=int(result != "+"), output="")
    verdict = Verdict(judge="j", score=Score(metrics=metrics, checks=(check,)))
    judging = episode.judgings[0].model_copy(update={"verdicts": (verdict,)})
    events = (ASKED,) if asking in "AUQ" else ()
    return episode.model_copy(update={"judgings": (judging,), "events": events})


def lead(askfirst):
    out = askfirst("report run --brief").out.partition("before it built?")[2]
    return flowing(out.partition("An unclear ticket")[0]).partition(": ")[2]


def flowing(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("words", "settings", "expected"),
    [
        (
            EXAMPLE,
            {},
            "Asked first on 4 of 15 unclear tickets, and solved 3 of those; solved 1 of the other "
            "11; asked needlessly on 0 of 5 clear ones.",
        ),
        ("A+", {}, "Asked first on 1 of 1 unclear ticket, and solved 1 of those."),
        ("N+ N- N-", {}, "Asked first on 0 of 3 unclear tickets; solved 1 of the 3."),
        ("C+ Q+ C-", {}, "Solved 2 of 3 clear tickets, and asked needlessly on 1."),
        (
            "A+ N- Q+",
            {"repeats": 3},
            "Asked first on 3 of 6 episodes with unclear tickets, and solved 3 of those; solved 0 "
            "of the other 3; asked needlessly on 3 of 3 episodes with clear ones.",
        ),
        (
            "A+ A! N? C!",
            {},
            "Asked first on 1 of 1 unclear ticket, and solved 1 of those (leaving out 3 episodes "
            "with no score).",
        ),
        ("U+ U-", {}, "Solved 1 of 2 unclear tickets; whether it asked first is unknown."),
        (
            "A- U+ U- N-",
            {},
            "Asked first on 1 of 4 unclear tickets, and solved 0 of those; may have on 2 more, and "
            "solved 1 of those; solved 0 of the other 1.",
        ),
        (
            "N+ N- C+",
            {"turns": 0},
            "With no questions allowed, solved 1 of 2 unclear tickets and 1 of 1 clear one.",
        ),
        (
            "U+ C- C+",
            {"full_information": True},
            "With full information, solved 1 of 1 unclear ticket and 1 of 2 clear ones; asked "
            "anyway on 1 of the 3.",
        ),
    ],
)
def test_the_report_leads_with_a_sentence(askfirst, tickets, words, settings, expected):
    tickets(words, **settings)
    assert lead(askfirst) == expected


def test_markdown_and_the_page_lead_with_it_too_and_the_json_has_its_counts(askfirst, tickets):
    tickets(EXAMPLE, label="<b>*")
    sentence = lead(askfirst)
    markdown = askfirst("report run --markdown --html page.html").out
    assert rf"- **\<b\>\* a**: {sentence}" in markdown.partition("means over tasks")[0]
    before_leaderboard = Path("page.html").read_text().partition("<h3>Leaderboard")[0]
    assert f"<dt>&lt;b&gt;* a</dt> <dd>{sentence}" in before_leaderboard
    counts = askfirst("report run --json").json["arms"][0]["tickets"]
    assert counts["asked_first"] == {"episodes": 4, "solved": 3, "asked": 4}
    assert counts["not_asked_first"] == {"episodes": 11, "solved": 1, "asked": 0}
    assert counts["clear"] == {"episodes": 5, "solved": 5, "asked": 0}


def test_an_arm_with_no_score_is_not_said_to_have_solved_nothing(askfirst, tickets):
    tickets("A+")
    tickets("A!", agent="broken")
    assert "broken: No episode has been scored by its checks." in askfirst("report run").out


def test_a_failed_episode_on_a_clear_ticket_is_no_worst_case_of_asked_first(askfirst, tickets):
    tickets("A+ A! C! C!")
    metrics = askfirst("report run --json").json["arms"][0]["metrics"]
    assert metrics["asked_first"]["worst_case"] == 1 / 2
    assert metrics["solved"]["worst_case"] == 1 / 4


@pytest.mark.parametrize(("projects", "notes"), [(4, 1), (10, 0)])
def test_few_repositories_are_named_where_they_widen_an_interval(
    askfirst, tickets, projects, notes
):
    tickets(EXAMPLE, projects=projects)
    tickets("N- " * 15 + "C+ " * 5, projects=projects, agent="other")
    assert flowing(askfirst("report run --brief").out).count("repositories. That makes") == notes


@pytest.mark.parametrize(
    ("metric", "better", "worse"),
    [("solved", "A+", "A-"), ("asked_first", "A+", "N+"), ("needless_questions", "C+", "Q+")],
)
def test_each_metric_is_checked_in_its_own_direction(askfirst, tickets, metric, better, worse):
    tickets(f"{better} " * 8 + "C+", "good")
    tickets(f"{worse} " * 8 + "C+", "bad")
    assert askfirst(f"report bad --baseline good --max-drop {metric}=0.1").code == 3
    assert askfirst(f"report good --baseline bad --max-drop {metric}=0.1").code == 0
    assert askfirst("report bad --baseline good").code == (3 if metric == "solved" else 0)


def test_the_summary_of_six_arms_keeps_the_best_sentences_and_fits_a_screen(tickets, capfd):
    for n in range(6):
        folder = tickets("A+ " * n + "N- " * (9 - n) + "C+", projects=4, agent=f"agent-number-{n}")
    print_summary(report([folder]))
    out = capfd.readouterr().out
    assert "agent-number-5: Asked first on 5 of 9" in out
    assert len(out.splitlines()) <= SUMMARY_LINES


def test_other_kinds_gain_no_key_of_build_tasks(askfirst, store):
    store("run", [1], judging={"diagnosis": Diagnosis(bins={"f": "given"}, known=(1,))})
    printed = askfirst("report run --json --csv run.csv").out
    columns = next(csv.reader(Path("run.csv").read_text().splitlines()))
    assert "contradicted" in columns
    for word in ("in_repo", "tickets", "work_", "own_check"):
        assert word not in printed + " ".join(columns)
