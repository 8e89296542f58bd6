from pathlib import Path

import pytest
from fake_hub import FakeHub, serving
from specbench_release import ANSWERS, PERSONA, QUESTIONS, TRAITS, questions, release, sheet

from askfirst.core.errors import SetupError, UsageError
from askfirst.data.selection import Selection
from askfirst.data.specbench.layout import DEFAULT_LAYOUT
from askfirst.data.specbench.release import REPO
from askfirst.data.suites import load_suite


def load(changes=None, edits=None, suite="task1"):
    for name, content in release(changes).items():
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", name).write_bytes(content)
    layout = DEFAULT_LAYOUT.read_text()
    for old, new in (edits or {}).items():
        assert old in layout
        layout = layout.replace(old, new)
    Path("mine.toml").write_text(layout)
    selection = Selection(data_dir="clone", persona=["ann"], layout="mine.toml" if edits else None)
    return load_suite(suite, selection)


def refusal(changes=None, edits=None):
    with pytest.raises(UsageError) as error:
        load(changes, edits)
    assert not isinstance(error.value, SetupError), "a dry run would pass over it"
    return str(error.value)


@pytest.fixture
def hub(monkeypatch):
    with serving(FakeHub(REPO)) as hub:
        hub.commit(release())
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


def test_a_clone_gives_both_kinds_under_their_long_names():
    first, second = load(), load(suite="task2")
    assert (first.name, second.name) == ("specbench-preferences", "specbench-drafting")
    (task,) = first.tasks
    assert (task.brief.request, task.key.answers) == ("ann proposes personal-website", {"Q1": "B"})
    assert (task.brief.summary, task.brief.history) == ("ann in short", "User: hi")
    assert (task.tags["engagement"], task.key.person.age) == ("highly_engaged", 30)
    assert second.tasks[0].key.requirement == "ann wants personal-website"


def test_only_the_selected_files_are_downloaded_and_only_once(hub):
    suite = load_suite("task2", Selection(limit=1))
    project, who = suite.tasks[0].id.split("/")
    assert set(hub.served) == {
        f"personas/{who}.json",
        f"conversations/{who}.json",
        f"conversations/{who}_summary.md",
        f"projects/{project}/proposals/{who}.md",
        f"projects/{project}/requirements/{who}.md",
    }
    assert not any("recursive=true" in target.lower() for _, target in hub.requests)
    assert suite.revision in hub.commits
    hub.requests.clear()
    assert load_suite("task2", Selection(limit=1), download=False) == suite
    assert hub.requests == []


def test_priors_add_only_the_answers_of_the_selected_project(hub):
    (task,) = load_suite("task1", Selection(task=["edu-*/bo"], priors=True)).tasks
    assert sorted(answers["Q1"] for answers in task.priors) == ["B", "D"]
    others = {path for path in hub.served if "/ann" in path or "/cy" in path}
    assert others == {f"projects/edu-coding/answers/{who}.json" for who in ("ann", "cy")}


def test_a_dry_run_downloads_nothing(hub):
    with pytest.raises(SetupError, match="will download"):
        load_suite("task1", Selection(), download=False)
    assert hub.requests == []


def test_a_missing_folder_on_the_hub_lists_what_is_there_before_any_download(hub):
    hub.commit({path.replace("personas/", "people/"): data for path, data in release().items()})
    with pytest.raises(UsageError) as error:
        load_suite("task1", Selection(persona=["ann"]))
    for part in ("personas/ann.json", "holds conversations/, people/", "[persona]", "--layout"):
        assert part in str(error.value)
    assert hub.served == []


@pytest.mark.parametrize(("first", "letters"), [(0, "BCD"), (1, "ABC")])
def test_numbers_are_answers_only_once_the_layout_says_where_they_start(first, letters):
    numeric = {ANSWERS: sheet(1, "2", 3)}
    assert "`first_number` must say" in refusal(numeric)
    suite = load(numeric, {"# first_number = 1": f"first_number = {first}"})
    assert "".join(suite.tasks[0].key.answers.values()) == letters


@pytest.mark.parametrize("answer", ["E", "", "A or B", "x", ["A"], True, 1.0, 0, 5, -1])
def test_anything_but_one_option_is_no_answer(answer):
    said = refusal({ANSWERS: sheet("A", answer, "A")}, {"# first_number": "first_number"})
    assert f"{ANSWERS}, at answers.1.answer" in said
    assert "expected: one of A, B, C, D, 1, 2, 3, 4, N or null" in said


@pytest.mark.parametrize(
    ("path", "content", "found"),
    [
        (ANSWERS, None, "projects/personal-website/answers/ holds bo.json, cy.json"),
        (ANSWERS, {"choices": []}, "an object with the keys choices"),
        (ANSWERS, sheet("A", "B"), "none to Q3"),
        (ANSWERS, sheet("A", "B", "C", "D"), "Q4"),
        (ANSWERS, {"answers": sheet("A", "B", "C")["answers"] * 2}, '"Q1"'),
        (ANSWERS, {"answers": [{"id": f"Q{n}", "pick": "A"} for n in "123"]}, "an object with"),
        (ANSWERS, '{"answers": {"Q1": "A", "Q1": "B"}}', "the key 'Q1' twice"),
        (ANSWERS, '{"answers": [', "Expecting value"),
        (QUESTIONS, questions({"1": "w", "2": "x"}), "an object with the keys 1, 2"),
        ("personas/ann.json", PERSONA | {"age": "old"}, '"old"'),
        ("personas/ann.json", PERSONA | {"traits": TRAITS | {"engagement": "mid"}}, '"mid"'),
    ],
)
def test_a_mismatch_names_the_file_what_was_found_and_the_cure(path, content, found):
    said = refusal({path: content})
    for part in (path, "expected: ", f"found: {found}", "--layout"):
        assert part in said


def test_another_layout_reads_other_paths_and_shapes():
    changes = {
        "gold/personal-website.json": {"ann": {"Q3": "skip", "Q2": "a", "Q1": "B"}},
        QUESTIONS: questions({"B": "second", "A": "first"}),
        "personas/ann.json": PERSONA | {"traits": TRAITS | {"engagement": "Mid"}},
    }
    edits = {
        "projects/{project}/answers/{persona}.json": "gold/{project}.json",
        'key = "answers"': 'key = "{persona}"',
        'answer = "answer"\nreason = "reason"': "",
        '["N"]': '["skip"]',
        "spellings = {}": 'spellings = { mid = "moderately_engaged" }',
    }
    (task,) = load(changes, edits).tasks
    assert task.key.answers == {"Q1": "B", "Q2": "A"}
    assert task.brief.checklist[0].options == ("first", "second")
    assert task.tags["engagement"] == "moderately_engaged"


def test_an_absent_transcript_leaves_the_history_empty_with_a_warning():
    suite = load({"conversations/ann.json": None})
    assert suite.tasks[0].brief.history == ""
    assert "conversations/ann.json is absent" in suite.warnings[0]


def test_a_layouts_own_mistakes_are_listed_together():
    edits = {"# first_number": "first_numbr", "answers/{persona}": "answers/ann", "[ids]": "[id]"}
    said = refusal(edits=edits)
    for part in ("Did you mean 'first_number'?", "Every persona would get", "no [ids] table"):
        assert part in said


def test_deeply_nested_json_is_refused():
    assert "nested too deeply" in refusal({ANSWERS: "[" * 5000 + "]" * 5000})


@pytest.mark.parametrize("levels", [101, 600, 100_000])
def test_a_deeply_nested_spec_is_not_accepted(askfirst, levels):
    load(suite="task2")
    Path("spec.json").write_text('{"overview": ' + "[" * levels + "]" * levels + "}")
    done = askfirst(
        "judge --suite task2 --data-dir clone --limit 1 --spec spec.json "
        "--judge openai/j --rehearse"
    )
    assert done.code == 2
    assert "Not accepted" in done.err
