"""What a report says of two runs: the verdict, the facts lost and gained, and the runs' names."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.score import Finding, Judging, Score, Verdict

BEFORE = [0.6, 0.8, 0.7, 0.7, 0.5, 0.9]
WORSE = [0.4, 0.5, 0.5, 0.6, 0.5, 0.6]
NOISY = [0.1, 1.0, 0.2, 0.9, 0.8, 0.6]


def words(done):
    return " ".join(done.out.split())


@pytest.fixture
def store_facts(store):
    """A task such as "110 100" has a word for each repeat, with a digit for each fact."""

    def store_facts(path, tasks, text="Fact {}.", category="user_specified", **more):
        folder = store(path, [0] * len(tasks), repeats=len(tasks[0].split()), **more)
        for episode in list(folder.episodes()):
            marks = tasks[int(episode.task[1:])].split()[episode.repeat]
            findings = [
                Finding(
                    id=f"f{n}",
                    text=text.format(n),
                    category=category,
                    status="matched" if mark == "1" else "missing",
                )
                for n, mark in enumerate(marks)
            ]
            findings.append(Finding(id="S1", text=f"Made up in {path}.", status="invented"))
            score = Score(metrics={"f1": marks.count("1") / len(marks)}, findings=findings)
            verdicts = (Verdict(judge="j", score=score),)
            judging = Judging(at=datetime.now(UTC), judges=("j",), verdicts=verdicts)
            folder.save(episode.model_copy(update={"judgings": (judging,)}))
        return folder

    return store_facts


@pytest.mark.parametrize("flags", ["", "--brief", "--markdown"])
def test_the_verdict_comes_first_with_both_means_and_no_sign(askfirst, store, flags):
    store("runs/good", [*BEFORE, 0.0])
    store("runs/tonight", WORSE)
    done = askfirst(f"report runs/tonight --baseline runs/good {flags}")
    title, verdict = [line for line in done.out.splitlines() if line][:2]
    assert title.endswith("is it worse than the baseline?")
    assert "REGRESSION" in verdict
    assert "fell from 0.700 in good to 0.517 in tonight: a fall of 0.183 over 6" in words(done)
    assert "(95% interval 0.061 to 0.306)" in words(done)
    assert "+0.183" not in done.out


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        (WORSE, BEFORE, "rose from 0.517 in old to 0.700 in new: a rise of 0.183"),
        (WORSE, BEFORE, "(95% interval 0.061 to 0.306)"),
        (BEFORE, NOISY, "(95% interval from a rise of 0.293 to a fall of 0.493)"),
        (BEFORE, BEFORE, "was 0.700 in old and is 0.700 in new, over 6 tasks"),
        ([0.5] * 4, [0.25] * 4, "a fall of 0.250 on each of 4 tasks"),
        ([0.5], [0.25], "a fall of 0.250 on 1 task, which gives no interval"),
    ],
)
def test_a_change_is_worded_in_its_own_direction(askfirst, store, old, new, sentence):
    store("old", old)
    store("new", new)
    assert sentence in words(askfirst("report new --baseline old"))


def test_where_lower_is_better_the_regression_is_called_a_rise(askfirst, store):
    store("old", WORSE, kind="drafting", metric="dont_wants_violated")
    store("new", BEFORE, kind="drafting", metric="dont_wants_violated")
    text = words(askfirst("report new --baseline old --max-drop dont_wants_violated=0.1"))
    assert "REGRESSION: The dont_wants_violated of a rose from 0.517 in old to 0.700" in text
    assert "The limit is a rise of 0.1." in text


def test_a_regression_in_the_last_suite_is_told_first(askfirst, store):
    for suite, now in (("fine", BEFORE), ("broken", WORSE)):
        store("old", BEFORE, suite=suite)
        store("new", now, suite=suite)
    assert words(askfirst("report new --baseline old")).startswith("broken: is it worse")


def test_the_json_keeps_the_sign_of_a_drop_and_adds_the_means(askfirst, store):
    store("old", BEFORE)
    store("new", WORSE)
    (check,) = askfirst("report new --baseline old --json").json["checks"]
    found = [check["before"], check["after"], check["drop"]["mean"]]
    assert found == pytest.approx([0.7, 0.5167, 0.1833], abs=1e-4)


def test_the_check_says_how_the_episodes_of_both_runs_ended(askfirst, store):
    store("old", BEFORE)
    store("old", BEFORE[:1], episode={"ending": "stopped", "cause": "The agent ran out of time."})
    store("new", WORSE, episode={"ending": "stopped", "cause": "The agent raised KeyError."})
    text = words(askfirst("report new --baseline old"))
    assert "a in new: 6 of 6 scored episodes ended without a submission (6 crashed)" in text
    assert "a in old: 1 of 6 scored episodes ended without a submission (1 ran out of time)" in text


@pytest.mark.parametrize("flagged", ["old", "new"])
def test_the_check_flags_signs_of_the_key_and_placeholder_tasks_in_either_run(
    askfirst, store, flagged
):
    for name in ("old", "new"):
        store(name, BEFORE, judging={"key_signs": name == flagged})
    plan = json.loads((file := Path(flagged, "run.json")).read_text())
    plan["suites"]["s"]["placeholders"] = True
    file.write_text(json.dumps(plan))
    check = words(askfirst("report new --baseline old")).split("The baseline is the earlier")[0]
    assert f"a in {flagged} shows signs of having seen the answer key, in 6 episodes" in check
    assert f"The suite of {flagged} was made under rehearsal" in check
    assert check.count("Warning") == 2


def test_the_check_names_other_settings_and_the_episodes_that_it_leaves_out(askfirst, store):
    store("old", BEFORE, turns=5)
    store("new", [*WORSE[:4], "failed", None], turns=2)
    text = words(askfirst("report new --baseline old"))
    assert "The settings differ: turns was 5 and is 2." in text
    assert "Left out: 1 failed; 1 not yet run." in text


@pytest.mark.parametrize("line", ["new --baseline old", "old new", "old new --markdown"])
def test_facts_are_lost_and_gained_though_the_mean_is_the_same(askfirst, store_facts, line):
    store_facts("old", ["110", "100"])
    store_facts("new", ["101", "100"])
    text = words(askfirst(f"report {line}")).replace("| ", "")
    assert "Compared with old, it lost 1 and gained 1 of 6 facts in 2 tasks." in text
    lost, gained = text.split("facts that a in new lost")[1].split("facts that a in new gained")
    assert "t0 Fact 1. met not met" in lost
    assert "t0 Fact 2. not met met" in gained


def test_with_repeats_a_fact_must_move_by_more_than_half(askfirst, store_facts):
    store_facts("old", ["1110 1110 1100"])
    store_facts("new", ["0111 0001 0001 0101"])
    (found,) = askfirst("report old new --json").json["changed_facts"]
    assert [fact["id"] for fact in found["listed_lost"]] == ["f0"]
    assert (found["lost"], found["gained"], found["slightly_changed"]) == (1, 1, 2)
    assert "Fact 0. met in 3 of 3 met in 0 of 4" in words(askfirst("report old new"))


def test_a_long_list_is_cut_and_only_its_episodes_are_read(askfirst, store_facts, monkeypatch):
    store_facts("old", ["1" * 12] * 30)
    store_facts("new", ["0" * 12] * 30)
    askfirst("report old new")
    opened, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path) or read_bytes(path))
    (found,) = askfirst("report old new --json").json["changed_facts"]
    assert found["lost"] == 360
    assert len({fact["task"] for fact in found["listed_lost"]}) == 10
    assert sum(path.parent.name == "episodes" for path in opened) == 10


def test_a_task_whose_facts_were_rewritten_is_not_compared(askfirst, store_facts):
    store_facts("old", ["11"])
    store_facts("new", ["00"], text="Another fact {}.")
    text = words(askfirst("report old new"))
    assert "1 task had other facts in old, and cannot be compared." in text
    assert "it lost" not in text


@pytest.mark.parametrize(
    "change", [{"turns": 9}, {"rehearsal": True}, {"episode": {"blamed_provider": True}}]
)
def test_another_arm_a_rehearsal_or_an_outage_loses_no_facts(askfirst, store_facts, change):
    store_facts("old", ["11"])
    store_facts("new", ["00"], **change)
    assert askfirst("report old new --json").json["changed_facts"] == []


def test_each_of_three_runs_is_compared_with_the_one_before(askfirst, store_facts):
    for name, marks in (("mon", "11"), ("tue", "10"), ("wed", "00")):
        store_facts(name, [marks])
    found = askfirst("report mon tue wed --json").json["changed_facts"]
    assert [(each["earlier"], each["lost"]) for each in found] == [("a in mon", 1), ("a in tue", 1)]


def test_a_lost_fact_is_found_in_whichever_shard_holds_it(askfirst, store_facts):
    store_facts("old", ["1"] * 6)
    for part in (1, 2):
        store_facts(f"part{part}", ["0"] * 6, shards=[(part, 2)])
    (found,) = askfirst("report part1 part2 --baseline old --json").json["changed_facts"]
    assert [fact["text"] for fact in found["listed_lost"]] == ["Fact 0."] * 6


def test_an_unwanted_thing_is_marked_as_such(askfirst, store_facts):
    store_facts("old", ["1"], category="dont_want")
    store_facts("new", ["0"], category="dont_want")
    assert "Not wanted: Fact 0." in askfirst("report old new").out


def test_a_checklists_item_is_given_in_words(askfirst):
    askfirst("run --suite starter-preferences --agent silent --limit 1 --out old")
    shutil.copytree("old", "new")
    (file,) = Path("new/episodes").iterdir()
    stored = json.loads(file.read_text())
    findings = stored["judgings"][0]["verdicts"][0]["score"]["findings"]
    right = next(finding for finding in findings if finding["status"] == "matched")
    right["status"] = "contradicted"
    file.write_text(json.dumps(stored))
    (episode,) = (folder := RunFolder(Path("new"))).episodes()
    checklist = folder.tasks.get(episode.arm, episode.task).brief.checklist
    item = next(item for item in checklist if item.id == right["id"])
    (found,) = askfirst("report old new --json").json["changed_facts"]
    assert [fact["text"] for fact in found["listed_lost"]] == [f"{item.question} {item.options[0]}"]


@pytest.mark.parametrize(
    ("old", "new", "exported"),
    [
        ({"version": "ab12"}, {"version": "cd34"}, "a version="),
        (
            {"episode": {"templates": {"x": "1"}}},
            {"episode": {"templates": {"x": "2"}}},
            "prompts=",
        ),
    ],
)
def test_people_get_folders_and_scripts_keep_their_names(askfirst, store, old, new, exported):
    store("runs/monday/out", BEFORE, **old)
    store("runs/tuesday/out", WORSE, **new)
    line = "report runs/monday/out runs/tuesday/out --html page.html --csv rows.csv"
    for text in (askfirst(line).out, Path("page.html").read_text()):
        assert "a in monday/out" in text
        assert "a in tuesday/out" in text
        assert exported not in text
    assert "<title>monday/out, tuesday/out" in Path("page.html").read_text()
    assert exported in Path("rows.csv").read_text()
    assert exported in askfirst(f"{line} --json").json["arms"][0]["name"]


def test_prompts_that_differ_within_one_folder_still_tell_arms_apart(askfirst, store):
    store("run", [0.2, None], episode={"templates": {"x": "1"}})
    store("run", [None, 0.4], episode={"templates": {"x": "2"}})
    assert "a prompts=" in askfirst("report run").out
