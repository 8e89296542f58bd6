import re
from pathlib import Path

import pytest

from askfirst.core.errors import UsageError
from askfirst.data.local.folder import read_folder
from askfirst.judges import exact
from askfirst.servers.personas.scripted import SCRIPTED

TASK = """
request = "Write our overdue notices."
persona = "A librarian."
rows = "loans.csv"
defining = 1

[[fact]]
id = "lost"
text = "A loan is lost after 45 days."
cues = ["lost", "{money}"]
evidence = '45 & day & lost'

[[fact]]
id = "bindery"
text = "Loans to BINDERY get no notice."
shown_by = "patron: BINDERY"
evidence = 'bindery & {omit}'
"""
ROWS = "patron,item\nInés,Atlas\nBINDERY,Birds\n"


def read(task=TASK, **others):
    files = {"suite.toml": 'kind = "requirements"', "notices.toml": task, "loans.csv": ROWS}
    for name, text in (files | {name.replace("_", "."): t for name, t in others.items()}).items():
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_folder(Path(), "mine")


def mistakes(task=TASK, **others):
    with pytest.raises(UsageError) as error:
        read(task, **others)
    return str(error.value)


def test_a_file_becomes_a_task_whose_requirement_is_composed_from_its_facts():
    [task] = read().tasks
    assert (task.id, task.tags) == ("notices", {"dataset": "loans"})
    assert task.rows.defining == ({"patron": "Inés", "item": "Atlas"},)
    assert [(unit.category, unit.answer) for unit in task.key.units] == [
        ("user_specified", "A loan is lost after 45 days."),
        ("data_specified", None),
    ]
    assert all(unit.text in task.key.requirement for unit in task.key.units)


def test_a_task_without_patterns_loads_but_needs_models():
    [task] = read(re.sub(r"(cues|evidence) = .*", "", TASK)).tasks
    assert not SCRIPTED.can_play(task) and not exact.JUDGE.can_score(task)


@pytest.mark.parametrize(
    "rows",
    [
        "\ufeff" + ROWS.replace("\n", "\r\n"),
        ROWS.replace(",", ";"),
        ROWS.replace("\n", ",\n"),
        ROWS.replace(",", "\t"),
        "\n" + ROWS.replace(",", ", ") + ",\n\n",
    ],
)
def test_rows_as_a_spreadsheet_saves_them_read_like_clean_ones(rows):
    assert read("\ufeff" + TASK.replace("\n", "\r\n"), loans_csv=rows) == read()


def test_the_encoding_of_a_task_and_its_rows_makes_no_difference():
    task = TASK.replace("A librarian.", "Inés, who charges €12.")
    assert read(task.encode("utf-16"), loans_csv=ROWS.encode("cp1252")) == read(task)


def test_json_lines_read_like_csv():
    lines = '{"patron": "Inés", "item": "Atlas"}\n\n{"patron": "BINDERY", "item": "Birds"}'
    assert read(TASK.replace(".csv", ".jsonl"), loans_jsonl=lines) == read()


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("persona =", "persnoa =", "persnoa: Unknown key 'persnoa'. Did you mean 'persona'?"),
        ('persona = "A librarian."', "", "persona: Field required. Add it: who the user is"),
        ("cues =", "cue =", "fact 'lost': cue: Unknown key 'cue'. Did you mean 'cues'?"),
        ('"lost", ', '"lost(", ', "fact 'lost': cues: 'lost(' is not a regular expression"),
        ('"lost", ', '"lost|", ', "fact 'lost': cues: 'lost|' matches any text"),
        ('"lost", ', r'"lost\b", ', r"fact 'lost': cues: 'lost\x08' holds a backspace"),
        ('"lost", ', '"overdue", ', "fact 'lost': cues: 'overdue' is in the request"),
        ("{money}", "{mony}", "fact 'lost': cues: Unknown word list 'mony'. Did you mean 'money'?"),
        ("'45 & day & lost'", "'lost|notice'", "fact 'lost': evidence: The request already"),
        ("'45 & ", "'54 & ", "fact 'lost': evidence: The fact's own text does not"),
        ("cues =", 'answer = "Soon."\ncues =', "fact 'lost': evidence: The fact's own answer"),
        ("cues =", f'why = "{"so " * 26}"\ncues =', "fact 'lost': why: 26 words are too many"),
        ("cues =", "conflicts = 'days'\ncues =", "fact 'lost': conflicts: It matches the fact's"),
        ("cues =", "conflicts = 'loans'\ncues =", "fact 'lost': conflicts: It matches the words"),
        ("patron: BINDERY", "patron: X", "fact 'bindery': shown_by: 'patron: X' matches no row"),
        (" & {omit}", "", "fact 'bindery': evidence: Row 2, pasted into a spec"),
        ("shown_by =", "cues = 'x'\nshown_by =", "fact 'bindery': cues: The persona never"),
        ('id = "bindery"', 'id = "lost"', "fact 'lost': id: Two facts have this id"),
        ('id = "bindery"', "", "fact 2: id: Field required"),
        ("defining = 1", "defining = 3", "defining: There are only 2 rows"),
        ("defining = 1", "defining = ", "This is not valid TOML"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_field(right, wrong, message):
    assert f"notices.toml: {message}" in mistakes(TASK.replace(right, wrong))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"\x89PNG\r\n\x1a\n", "This is not text"),
        (ROWS.replace("item", "patron"), "line 1: two columns are named 'patron'"),
        ("patron,item,\nInés,Atlas,late\n", "line 2: A cell's column has no name"),
        (ROWS + "Tom,Salt, Sugar\n", "line 4: 3 cells under a header of 2"),
        (ROWS + 'Tom,"Salt\n', "line 4: unexpected end of data"),
        ("patron,item\n", "The file has no rows"),
    ],
)
def test_rows_that_cannot_be_read_for_certain_are_refused(rows, message):
    assert f"loans.csv: {message}" in mistakes(loans_csv=rows)


def test_all_mistakes_in_all_files_are_reported_at_once():
    task = TASK.replace('persona = "A librarian."', "").replace("'45 & ", "'54 & ")
    assert "has 3 mistakes" in mistakes(task, other_toml=TASK.replace("loans.csv", "gone.csv"))


def test_a_misspelt_kind_gets_a_suggestion():
    assert "Did you mean 'requirements'?" in mistakes(suite_toml='kind = "requirement"')


def test_a_folder_without_a_suite_file_says_what_to_add():
    with pytest.raises(UsageError, match='kind = "requirements"'):
        read_folder(Path(), "mine")


def test_the_example_in_the_manual_runs_without_models():
    manual = (Path(__file__).resolve().parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")
    suite, task, rows = re.findall(r"```(?:toml|csv)\n(.*?)```", manual, re.DOTALL)[:3]
    [loaded] = read(task, suite_toml=suite, loans_csv=rows).tasks
    assert SCRIPTED.can_play(loaded) and exact.JUDGE.can_score(loaded)
