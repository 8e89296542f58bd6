"""Model-written files in the layouts that survey tools export."""

import json
import re

import pytest
from surveys import save

CYCLES, RATINGS = ["Yes", "No"], ["Good", "Poor", "Fair"]
WORDING = ["Do you cycle?", "Rate these - Buses", "Rate these - Trains"]
CODES = ["Q5", "Q6_1", "Q6_2"]


def people(count=12):
    return [[CYCLES[n % 2], RATINGS[n % 3], RATINGS[n // 2 % 3]] for n in range(count)]


@pytest.fixture
def listed(askfirst):
    def run(rows, flags=""):
        done = askfirst(f"tasks --suite {save(rows)} {flags}")
        assert done.code == 0, done.err
        return done.out

    return run


def questions(out):
    return re.findall(r"^\s*Q\d+  (.*)$", out, re.MULTILINE)


def with_columns(headers, added):
    """Each added column is its header cells, and then the values through which it cycles."""
    top = [[*(column[n] for column in added), *row] for n, row in enumerate(headers)]
    values = [column[len(headers) :] for column in added]
    return top + [[*(v[n % len(v)] for v in values), *row] for n, row in enumerate(people())]


@pytest.mark.parametrize("count", [6, 40])
@pytest.mark.parametrize(
    "header",
    [
        [["Do you cycle?", "Rate these", ""], ["Response", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these"], ["Response", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", ""], ["", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", "Rate these"], ["Response", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", "Unnamed: 2"], ["Response", "Buses", "Trains"]],
        [["Travel"], [], ["Do you cycle?", "Rate these", ""], ["Response", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", "Rate these"], ["", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", "Rate these"], ["Do you cycle?", "Buses", "Trains"]],
        [["Do you cycle?", "Rate these", ""], ["回答", "Buses", "Trains"]],
        [CODES, WORDING],
        [["Q5", "Q6 1", "Q6 2"], WORDING],
        [["G01Q01", "G01Q02[SQ001]", "G01Q02[SQ002]"], WORDING],
        [["cycle", "rate_bus", "rate_train"], WORDING],
        [WORDING, CODES],
        [CODES, WORDING, [json.dumps({"ImportId": f"QID{n}"}) for n in range(3)]],
        [CODES, ["Do you cycle? - Selected Choice", *WORDING[1:]]],
        [["cycle", "bus", "train"], WORDING, ["{'ImportId': 'QID1'}"] * 3],
    ],
)
def test_a_header_of_several_rows_gives_the_wording_and_no_extra_person(listed, header, count):
    assert listed([*header, *people(count)]) == listed([WORDING, *people(count)])


def test_surveymonkey_bookkeeping_tick_boxes_and_write_ins_are_left_out(listed):
    added = [
        ["Respondent ID", "", *range(11800, 11812)],
        ["Collector ID", "", 401, 402],
        ["Custom Data 1", "", "north", "south"],
        ["Which do you own?", "Car", "Car", ""],
        ["", "Van", "", "", "Van"],
        ["", "Other (please specify)", "Skates", "Boat"],
    ]
    header = [["Do you cycle?", "Rate these", ""], ["Response", "Buses", "Trains"]]
    assert listed(with_columns(header, added)) == listed([WORDING, *people()])


def test_two_grids_with_the_same_parts_stay_apart(listed):
    header = [["Speed", "", "Price", ""], ["Bus", "Train", "Bus", "Train"]]
    out = listed([*header, *(row[1:] * 2 for row in people())])
    assert questions(out) == ["Speed - Bus", "Speed - Train", "Price - Bus", "Price - Train"]


@pytest.mark.parametrize("has_import_ids", [True, False])
def test_qualtrics_metadata_is_left_out(listed, has_import_ids):
    added = [
        ["StartDate", "Start Date", "startDate", "2025-01-05 10:00:00", "2025-01-06 11:00:00"],
        ["Status", "Response Type", "status", "IP Address", "Imported"],
        ["Progress", "Progress", "progress", 100, 100, 50],
        ["Duration (in seconds)", "Duration (in seconds)", "duration", 60, 75],
        ["Finished", "Finished", "finished", True, True, False],
        ["DistributionChannel", "Distribution Channel", "distributionChannel", "email", "qr"],
        ["UserLanguage", "User Language", "userLanguage", "EN", "DE"],
        ["Q2_Click Count", "Timing - Click Count", "QID2_CLICK_COUNT", 1, 2],
        ["Q3_4_TEXT", "Your job? - Other - Text", "QID3_4_TEXT", "Cook", "Vet"],
    ]
    header = [CODES, WORDING]
    if has_import_ids:
        added.append(["Condition", "Condition", "Condition", "control", "treated"])
        header.append([json.dumps({"ImportId": f"QID{n}"}) for n in range(3)])
    for column in added:
        column[2:3] = [json.dumps({"ImportId": column[2]})] if has_import_ids else []
    assert listed(with_columns(header, added)) == listed([WORDING, *people()])


def test_flags_may_name_a_column_by_its_code_or_ask_for_the_codes(listed):
    rows = [CODES, WORDING, *people()]
    assert questions(listed(rows, "--drop-column Q6_2")) == WORDING[:2]
    assert questions(listed(rows, "--header-row 1")) == CODES
    assert questions(listed(rows, "--header-row 2")) == WORDING


@pytest.mark.parametrize(
    "added",
    [
        [["Last page", 1, 2], ["Start language", "en", "de"], ["Seed", 7, 8]],
        [["lastpage", 1, 2], ["startlanguage", "en", "de"], ["G01Q01Time", 3, 4]],
        [["lastpage. Last page", 1, 2], ["Your job? [Other]", "Cook", "Vet"]],
        [["Last page seen", 1, 2], ["Completed", "Y", "N"]],
        [["Progress", 100, 50], ["Finished", True, False], ["User Language", "EN", "DE"]],
        [["Time Started", ""], ["Date Submitted", ""], ["Status", "Complete", "Partial"]],
        [["_validation_status", ""], ["_submitted_by", "ann", "bo"], ["__version__", "v1", "v2"]],
        [["redcap_survey_identifier", ""], ["travel_complete", 0, 2]],
        [["Letzte Seite", 1, 2], ["Start-Sprache", "en", "de"]],
        [["Response Type", "completed", "partial"], ["Network ID", "5e", "7a"], ["Tags", "a", "b"]],
        [["Total points", 1, 2], ["Quiz feedback", ""], ["Points - Do you cycle?", 0, 1]],
        [["Score", "1 / 2", "2 / 2"]],
        [["Do you cycle? [Score]", "0.00 / 1", "1.00 / 1"]],
    ],
)
def test_the_columns_that_other_tools_add_are_left_out(listed, added):
    assert listed(with_columns([WORDING], added)) == listed([WORDING, *people()])


@pytest.mark.parametrize("heading", ["Status", "Progress", "Score", "Language", "Response", "Seed"])
def test_such_a_heading_is_a_question_in_any_other_file(listed, heading):
    rows = with_columns([WORDING], [[heading, "High", "Low"]])
    assert questions(listed([["Staff survey"], *rows])) == [heading, *WORDING]


def test_a_title_of_two_cells_is_not_joined_to_a_header_with_row_numbers(listed):
    rows = with_columns([WORDING], [["", *range(12)]])
    assert questions(listed([["Exported", "today", "", ""], *rows])) == WORDING


@pytest.mark.parametrize(
    "wording",
    [
        ["I cycle to work", "Rate the buses", "Trains"],
        ["I cycle to work.", "The buses are clean.", "The trains are on time."],
        ["你是否骑车", "请评价公交", "请评价火车"],
    ],
)
@pytest.mark.parametrize("count", [8, 20])
@pytest.mark.parametrize("codes", [CODES, ["cycle", "bus_rating", "train_rating"]])
def test_wording_below_codes_needs_no_question_mark(listed, codes, wording, count):
    assert listed([codes, wording, *people(count)]) == listed([wording, *people(count)])


def test_numbered_parts_are_not_taken_for_answers(listed):
    header = [["Do you cycle?", "Rate these lines", ""], ["Response", "1", "2"]]
    assert questions(listed([*header, *people()]))[1:] == [
        "Rate these lines - 1",
        "Rate these lines - 2",
    ]


@pytest.mark.parametrize(
    ("header", "first", "flags"),
    [
        (CODES, ["Teal", "Lizard", "Tram"], ""),
        (["cycle", "bus", "train"], ["Teal", "Lizard", "Why not a tram?"], ""),
        (CODES, ["Yes", "Never tried them", "Too far away"], ""),
        (CODES, ["Only on Sundays", "Never tried them", "Too far away"], "--header-row 1"),
        (["Cycling", "Buses", "Trains"], ["Yes - on Sundays", "Never tried", "Too far"], ""),
    ],
)
def test_a_first_person_with_rare_answers_stays_a_person(listed, header, first, flags):
    out = listed([header, first, *people(8)], flags)
    assert questions(out) == header
    assert "9 tasks" in out


def grid(width):
    return [[RATINGS[n // (column % 2 + 1) % 3] for column in range(width)] for n in range(20)]


def test_a_row_that_may_be_a_person_or_the_wording_gets_a_warning(askfirst):
    done = askfirst(f"tasks --suite {save([CODES, ['Cycling', 'Buses', 'Trains'], *people(8)])}")
    assert "If it holds the questions, give --header-row 2" in " ".join(done.err.split())


def test_the_same_wording_below_every_code_is_no_person(listed):
    out = listed([["Q1", "Q2", "Q3", "Q4"], ["How do you rate it?"] * 4, *grid(4)])
    assert questions(out) == ["How do you rate it?"] * 4
    assert "20 tasks" in out


def test_single_words_between_codes_and_numbers_are_the_wording(listed):
    rows = [["Pay", "Boss", "Desk"], *([n % 2 + 1, n % 3 + 1, n % 4 + 1] for n in range(8))]
    assert listed([CODES, *rows]) == listed(rows)


@pytest.mark.parametrize("flags", ["", "--header-row 1"])
@pytest.mark.parametrize(
    ("upper", "lower", "joined"),
    [
        ("Rate,,Use,", "Bus,Tram,Bike,Car", "Rate - Bus,Rate - Tram,Use - Bike,Use - Car"),
        ("Rate,,", "Bus,Train,Tram", "Rate - Bus,Rate - Train,Rate - Tram"),
        ("Cycle?,Rate,,", ",12,38,73", "Cycle?,Rate - 12,Rate - 38,Rate - 73"),
        ("Cycle?,Use,", ",Bus,None of the above", "Cycle?,Use - Bus,Use - None of the above"),
    ],
)
@pytest.mark.parametrize("are_numbers", [True, False])
def test_sub_headings_are_joined(listed, upper, lower, joined, flags, are_numbers):
    rows = grid(lower.count(",") + 1)
    if are_numbers:
        rows = [[RATINGS.index(cell) + 1 for cell in row] for row in rows]
    out = listed([upper.split(","), lower.split(","), *rows], flags)
    assert out == listed([joined.split(","), *rows])


@pytest.mark.parametrize("title", [[["Office"]], [["Office", "", ""], []], [["Our poll", "", ""]]])
def test_a_title_is_not_joined_to_columns_with_the_same_answers(listed, title):
    assert questions(listed([*title, ["Pay", "Boss", "Desk"], *grid(3)])) == ["Pay", "Boss", "Desk"]


@pytest.mark.parametrize(
    "tool", [[], [["ID", *range(12)], ["Completion time", "2025-01-05 10:00"]]]
)
def test_questions_named_like_a_tools_columns_are_kept(listed, tool):
    names = ["Progress", "Finished", "Status", "Language"]
    rows = with_columns([WORDING], [*tool, *([name, "High", "Low"] for name in names)])
    assert questions(listed(rows)) == [*names, *WORDING]


def test_a_qualtrics_question_may_be_worded_like_its_metadata(listed):
    added = [
        ["StartDate", "Start Date", "2025-01-05 10:00:00"],
        ["Progress", "Progress", 100, 50],
        ["Q4", "Progress", "Slow", "Fast"],
    ]
    out = listed(with_columns([CODES, WORDING], added))
    assert questions(out) == ["Progress", *WORDING]
    assert "Slow" in out
