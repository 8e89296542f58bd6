from pathlib import Path

import pytest
import xlsxwriter
from surveys import save, two_camps

from askfirst.core.errors import UsageError
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite

SCALE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
DRINKS = ["Thé vert", "Café crème", "Rien, merci", ""]
HEADER = ["Boisson préférée ?", "Meetings help", "Rating"]
PEOPLE = [[DRINKS[n % 4], SCALE[n % 5], [10, 2, 1.5][n % 3]] for n in range(15)]
CLEAN = [HEADER, *PEOPLE]


def load(name, **options):
    return load_suite(name, Selection(**options))


def tasks(rows, *file, **dialect):
    return load(save(rows, *file, **dialect)).tasks


def with_column(heading, cell):
    return [[heading, *HEADER], *([cell(n), *row] for n, row in enumerate(PEOPLE))]


def workbook(**sheets):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, row)
    return "book.xlsx"


def test_a_row_is_a_person_a_column_a_question_and_a_blank_no_opinion():
    people = tasks(CLEAN)
    assert [(item.id, item.options) for item in people[0].brief.checklist] == [
        ("Q1", ("Café crème", "Rien, merci", "Thé vert")),
        ("Q2", tuple(SCALE)),
        ("Q3", ("1.5", "2", "10")),
    ]
    assert (people[3].id, people[3].tags) == ("person-4", {"persona": "person-4"})
    assert people[3].key.answers == {"Q2": "D", "Q3": "C"}
    assert (len(people[3].priors), len({id(task.priors) for task in people})) == (12, 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ";\t|")
def test_neither_name_nor_encoding_nor_separator_matters(encoding, separator):
    assert tasks(CLEAN, "Other.TSV", encoding, delimiter=separator) == tasks(CLEAN)


@pytest.mark.parametrize(
    "rows",
    [
        [["Staff survey"], [], *CLEAN],
        [["sep=,"], *CLEAN],
        [["Exported", "today"], ["Food", "Work", "Work"], *CLEAN],
        [*CLEAN[:4], ["", " ", ""], [], *CLEAN[4:], ["", "", ""]],
        [HEADER, ["Which drink?", "Do they?", "From 1 to 10"], *PEOPLE],
        [*CLEAN, ["Total", "", 67.5]],
        [*CLEAN, HEADER],
        [HEADER, [" THE\u0301\u00a0 VERT ", "strongly disagree.", "10,0"], *PEOPLE[1:]],
        [HEADER, *([a or "#N/A", b, str(c).replace(".", ",")] for a, b, c in PEOPLE)],
        with_column("", str),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_tasks(rows):
    assert tasks(rows) == tasks(CLEAN)


def test_a_workbook_gives_the_same_tasks_and_asks_which_of_two_tables_is_meant():
    assert load(workbook(Notes=[["Hello"]], Answers=CLEAN)).tasks == tasks(CLEAN)
    with pytest.raises(UsageError, match=r"Old, New.*--sheet"):
        load(workbook(Old=two_camps(), New=CLEAN))
    assert load("book.xlsx", sheet="New", header_row=3).tasks == tasks(CLEAN)


@pytest.mark.parametrize(
    ("heading", "cell", "why"),
    [
        ("Zeitstempel", lambda n: f"0{n % 2 + 1}.03.2024 10:00", "dates"),
        ("Contact", lambda n: f"p{n % 3}@example.org", "e-mail addresses"),
        ("Respondent ID", lambda n: n // 2, "ids"),
        ("Nr", str, "hardly repeat"),
        ("Remarks", lambda n: "none" if n % 3 else f"I think {n}", "free text"),
        ("Editors", lambda n: ["Vim", "Emacs", "Vim, Emacs"][n % 3], "several choices"),
        ("Consent", lambda n: "Yes", "only one answer"),
    ],
)
def test_a_column_that_is_no_question_is_left_out_and_listed(askfirst, heading, cell, why):
    assert tasks(with_column(heading, cell), "wide.csv") == tasks(CLEAN)
    listed = askfirst("tasks --suite wide.csv")
    assert f"Column 1 ({heading}) is left out" in listed.err
    assert why in " ".join(listed.err.split())


def test_flags_keep_and_drop_columns_and_name_blanks(askfirst):
    file = save(with_column("Date", lambda n: ["2024-01-05", "2024-01-06", "NA"][n % 3]))
    assert "--blank=na" in load(file, keep_column=["date"]).warnings[-1]
    suite = load(file, keep_column=["1"], drop_column=["Rating", "2"], blank=["NA"])
    assert [len(item.options) for item in suite.tasks[0].brief.checklist] == [2, 5]
    assert "Did you mean 'Rating'" in askfirst(f"tasks --suite {file} --drop-column Ratng").err


def test_versions_stay_apart_and_ranges_go_by_size():
    values = ["3.10", "3.1", "Under 3", "1,000 or more", "20-29"]
    first = tasks(with_column("Which?", lambda n: values[n % 5]))[0].brief.checklist[0]
    assert first.options == ("Under 3", "3.1", "3.10", "20-29", "1,000 or more")


def test_a_person_without_answers_is_left_out_with_a_warning():
    rows = with_column("Timestamp", lambda n: f"2024-01-05 10:{n:02}")
    rows.insert(6, ["2024-01-05 11:00", "", "", ""])
    suite = load(save(rows))
    assert "answered no question are left out: row 7" in suite.warnings[-1]
    assert suite.tasks == tasks(CLEAN)


def test_a_persons_answers_move_neither_their_options_nor_their_priors():
    before = tasks(CLEAN)[0]
    after = tasks([HEADER, ["Café crème", "Agree", 2], *PEOPLE[1:]])[0]
    assert before.key != after.key
    assert (before.brief, before.priors) == (after.brief, after.priors)


def test_a_guessed_encoding_is_named_and_can_be_overruled():
    file = save(CLEAN, encoding="mac-roman")
    assert "--encoding" in load(file).warnings[0]
    assert load(file, encoding="mac-roman").tasks == tasks(CLEAN, "clean.csv")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "holds no answers"),
        ("a,b\n", {}, "holds no answers"),
        ("x,y\nx,z\nw,y\nx,y\n", {}, "no header.*--header-row"),
        ("a,b;c\nx,y;z\nx,w;z\n", {}, "Give --separator"),
        ("a:b\nx:y\nx:z\n", {}, "one column.*--separator"),
        ("a,b\nx,y\nx,y\nx,z,too\n", {}, "row 4: it has more cells"),
        ('a,b\nx,y\nx,"y\nx,z\n', {}, "line 3.*quotation mark"),
        ("a,b\nx,y\nz,w\n", {}, "no single-choice question"),
        ("a,b\né,y\n", {"encoding": "ascii"}, "not text in ascii"),
        ("a,b\nx,y\n", {"sheet": "A"}, "--sheet would be ignored"),
        pytest.param("a,b\n" + "x,y\n" * 101_000, {}, "100,000 people", id="long"),
        pytest.param("q," * 3000, {}, "2,000 questions", id="wide"),
    ],
)
def test_a_file_that_cannot_be_read_surely_is_refused_with_the_cause(text, options, message):
    Path("bad.csv").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        load("bad.csv", **options)


def test_a_damaged_workbook_is_refused():
    with pytest.raises(UsageError, match="cannot be read as a workbook"):
        load(save(CLEAN, "text.xlsx"))


def first_item(heading, cell):
    return tasks(with_column(heading, cell))[0].brief.checklist[0]


@pytest.mark.parametrize(
    ("heading", "said"),
    [
        ("More?", ["Jim shouts at me", "More coffee", "none", "None"]),
        ("Any comments?", ["Jim shouts at me", "none", "none", "no", "no"]),
    ],
)
def test_comments_that_few_wrote_do_not_reach_the_agent(heading, said):
    suite = load(save(with_column(heading, lambda n: dict(enumerate(said)).get(n, ""))))
    assert "comments or other free text" in suite.warnings[0]
    assert suite.tasks == tasks(CLEAN)


def test_a_scale_that_few_answered_is_a_question_whatever_its_heading():
    said = dict(enumerate(SCALE))
    assert first_item("Comments help", lambda n: said.get(n, "")).options == tuple(SCALE)


def test_long_write_ins_of_one_person_become_other():
    said = {3: "My neighbour Jim drives me", 4: "I sleep at the office", 5: "other"}
    file = save(with_column("Commute", lambda n: said.get(n, ["Car", "Bike"][n % 2])))
    suite = load(file)
    assert suite.tasks[0].brief.checklist[0].options == ("Bike", "Car", "Other")
    assert [task.key.answers["Q1"] for task in suite.tasks[2:6]] == ["B", "C", "C", "C"]
    assert "count as 'Other' (2 in all)" in suite.warnings[0]
    assert said[3] in load(file, keep_column=["1"]).tasks[0].brief.checklist[0].options


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        (["Agree", "Disagree"], "Neither agree nor disagree"),
        (["Stimme zu", "Teils"], "Stimme überhaupt nicht zu"),
        (["2", "3"], "1 - would never do it"),
        (["Yes", "No"], "Prefer not to say"),
        (["Car", "Bike"], "Car, Bike"),
    ],
)
def test_a_rare_choice_stays_an_option(usual, rare):
    item = first_item("Which?", lambda n: rare if n == 7 else usual[n % 2])
    assert set(item.options) == {*usual, rare}


@pytest.mark.parametrize("people", [6, 20])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([], [["Mittelwert", "", "2", ""]]),
        ([], [["Keskiarvo", "3,15", "2,85", "3"], ["", "1.2", "0.8", "1.1"]]),
        ([[f'{{"ImportId":"Q{n}"}}' for n in range(4)]], []),
    ],
)
def test_means_and_further_headers_are_no_people(people, above, below):
    header = ["Name", "Pay", "Boss", "Desk"]
    rows = [[f"p{n}", n % 5 + 1, n % 3 + 1, n % 2 + 1] for n in range(people)]
    assert tasks([header, *above, *rows, *below]) == tasks([header, *rows])


@pytest.mark.parametrize(
    "person",
    [["Average", "Good", 1], ["Average", "", 5], ["Don't know"] * 3, ["Weiß nicht"] * 3],
)
def test_a_person_with_rare_answers_at_either_end_is_kept(person):
    header = ["Pay", "Boss", "Desk"]
    rows = [[["Good", "Poor"][n % 2], ["Good", "Poor"][n % 3 > 0], n % 4 + 1] for n in range(14)]
    assert len(tasks([header, person, *rows])) == len(tasks([header, *rows, person])) == 15


@pytest.mark.parametrize(
    ("values", "is_question"),
    [
        (["01.03.24", "02.03.24"], False),
        (["3.10.12", "3.11.10"], True),
        (["Slack;Zoom", "Slack;Teams"], False),
        (["Slack, Zoom", "Zoom, Teams", "Slack, Teams"], False),
        (["Yes, often", "Yes, once", "No, often", "No, once"], True),
    ],
)
def test_dates_and_tick_boxes_are_told_from_choices_that_resemble_them(values, is_question):
    item = first_item("Which?", lambda n: values[n % len(values)])
    assert (item.question == "Which?") == is_question


@pytest.mark.parametrize(
    "scale",
    [
        "Not at all/Slightly/Moderately/Very/Extremely",
        "Not at all keen/Slightly keen/Moderately keen/Very keen/Extremely keen",
        "Not at all satisfied/Not very satisfied/Satisfied/Very satisfied/Completely satisfied",
        "Disagree strongly/Disagree a little/Neutral/Agree a little/Agree strongly",
        "Very poor/Poor/Fair/Good/Excellent",
        "Never/Very rarely/Sometimes/Often/Always",
    ],
)
def test_a_five_point_scale_runs_from_low_to_high(scale):
    points = tuple(scale.split("/"))
    assert first_item("How?", lambda n: points[n * 2 % 5]).options == points


def test_a_file_whose_headings_are_answers_is_refused_unless_the_header_is_named():
    pairs = ["Agree Neutral", *["Disagree Agree", "Neutral Disagree"] * 2]
    file = save([f"a{n}", *pair.split()] for n, pair in enumerate(pairs))
    with pytest.raises(UsageError, match=r"no header: row 1 holds 'Agree'.*--header-row"):
        load(file)
    assert len(load(file, header_row=1).tasks) == 4


def test_questions_may_be_headed_by_rising_numbers():
    rows = [[f"p{n}", n % 3 + 1, n % 4 + 1, n % 5 + 1] for n in range(12)]
    assert len(tasks([["Name", 1, 2, 3], *rows])) == 12
    with pytest.raises(UsageError, match="no header"):
        tasks([["p", 3, 1, 2], *rows])


def test_the_list_of_tasks_shows_the_checklist_once(askfirst):
    listed = askfirst(f"tasks --suite {save(CLEAN)}").out
    assert listed.count("I filled in a survey") == listed.count("Meetings help") == 1
    assert "Q3  Rating\n    A. 1.5\n    B. 2\n    C. 10\n" in listed
    assert "person-15\n15 tasks" in listed
