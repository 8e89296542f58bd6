"""Files as people save them, through the commands that read them."""

import json
import os
from pathlib import Path

import pytest

from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.data.tables import MAX_ROW_DEPTH

TASK = """
request = "Write our overdue notices."
persona = "A librarian."
rows = "{rows}"

[[fact]]
id = "fee"
text = "The storage fee is €12."
cues = ["fee"]
evidence = '12 euros & fee'
"""
ROWS = "patron,item\nInés,Atlas\nTom,Birds\n"
MAKE = "make areas --rehearse --personas 1 --out made"


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def suite(rows=ROWS, name="loans.csv"):
    write("mine/suite.toml", 'kind = "requirements"')
    write("mine/notices.toml", TASK.format(rows=name))
    write(f"mine/{name}", rows)


def rows_of_the_task():
    rows = load_suite("mine", Selection()).tasks[0].rows
    return [*rows.defining, *rows.non_defining]


def nested(levels):
    return "[" * levels + "]" * levels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_with_one_euro_sign_earns_its_fact(askfirst, encoding):
    suite()
    write("spec.md", "The storage fee is €12.", encoding)
    done = askfirst("judge --suite mine --task notices --spec spec.md --out run")
    assert done.code == 0, done.err
    assert "The storage fee is €12." in askfirst("show run notices").out
    assert "matched fee" in " ".join(done.out.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_and_an_agent_file_keep_their_one_euro_sign(askfirst, encoding):
    suite()
    write("config.toml", 'suite = "mine"\nagent = "agent.toml"\nout = "run €12"', encoding)
    write("save.py", "import sys\nopen(sys.argv[1], 'w', encoding='utf-8').write(sys.argv[2])")
    write("agent.toml", 'command = ["{python}", "save.py", "{here}/argument", "€12"]', encoding)
    askfirst("run --config config.toml")
    assert Path("run €12/run.json").is_file()
    assert Path("argument").read_text("utf-8") == "€12"


@pytest.mark.parametrize("name", ["Inés", "Größe", "Niño"])
def test_rows_in_windows_1252_are_read_with_one_warning(askfirst, name):
    suite()
    write("mine/loans.csv", ROWS.replace("Inés", name), "cp1252")
    done = askfirst("tasks --suite mine")
    assert " ".join(done.err.split()).count("save it as UTF-8") == 1
    assert rows_of_the_task()[0]["patron"] == name


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('suite =\xa0"starter"', "no-break space"),
        ("suite = “starter”", "left double quotation mark"),
        ('```toml\nsuite = "starter"\n```', "Markdown code fence"),
    ],
)
def test_what_pasting_left_in_a_file_is_named(askfirst, toml, cause):
    write("config.toml", toml)
    done = askfirst("run --config config.toml")
    assert done.code == 2
    assert cause in " ".join(done.err.split())


@pytest.mark.parametrize(
    "rows",
    [
        "sep=,\n" + ROWS,
        '\ufeff"SEP=;"\r\n' + ROWS.replace(",", ";"),
        "sep=:\n" + ROWS.replace(",", ":"),
        "Loans\n" + ROWS,
        "Loans in March,\n,\n" + ROWS,
        "Loans in March, by patron\nDraft\n\n" + ROWS.replace(",", ";"),
        "sep=\t\nLoans in March\n" + ROWS.replace(",", "\t"),
        ROWS.replace("\n", "\r"),
        "".join(f",{line}\n" for line in ROWS.splitlines()),
    ],
)
def test_rows_below_a_separator_line_or_a_title_are_read(askfirst, rows):
    suite(rows)
    assert askfirst("tasks --suite mine").code == 0
    assert rows_of_the_task() == [
        {"patron": "Inés", "item": "Atlas"},
        {"patron": "Tom", "item": "Birds"},
    ]


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ("Exported,today\n\na,b,c\n1,2,3\n4,5,6\n", {"a": "1", "b": "2", "c": "3"}),
        ("Loans, March 2025\na,b,c\n1,2,3\n4,5,6\n", {"a": "1", "b": "2", "c": "3"}),
        ("Loans,,\nExported:,today,\na,b,c\n1,2,3\n", {"a": "1", "b": "2", "c": "3"}),
        ("patron, item\nTom,Birds\nAnn,Atlas\n", {"patron": "Tom", "item": "Birds"}),
        ("note\nCame late; paid\nCame early; left\n", {"note": "Came late; paid"}),
        ("line\n2025|up\n2026|down\n", {"line": "2025|up"}),
        ("note,\nlate,\nearly,\n", {"note": "late"}),
        ('id,code\n1,"' + "a;b\n" * 30 + '"\n', {"id": "1", "code": ("a;b\n" * 30).strip()}),
        ('id,"a;b"\n1,"x;y"\n', {"id": "1", "a;b": "x;y"}),
        ("item;price\nAtlas;1,5\nBirds;2,5\n", {"item": "Atlas", "price": "1,5"}),
    ],
)
def test_separators_inside_titles_and_cells_do_not_mislead(rows, first):
    suite(rows)
    assert rows_of_the_task()[0] == first


@pytest.mark.parametrize(
    ("rows", "first", "warning"),
    [
        ("My text\nJams; help\nDown; urgent\n", {"My text": "Jams; help"}, "as one column"),
        ("text\nJams;help\nDown;urgent\nMouse\n", {"text": "Jams;help"}, "as one column"),
        ("tags\na|b\nc|d\n", {"tags": "a|b"}, "as one column"),
        (",a,b\n\nx,Tom,Oslo\ny,Ann,Rome", {"Unnamed: 0": "x", "a": "Tom", "b": "Oslo"}, "Line 1"),
        (",a\r\r\nx,Tom\r\r\ny,Ann\r\r\n", {"Unnamed: 0": "x", "a": "Tom"}, ""),
        ("Loans, March\na,b\nInes,Salt\n", {"Loans": "a", "March": "b"}, "if it is a title"),
        ("Fees,March\na,b\nInes,1\nBo,2\n", {"Fees": "a", "March": "b"}, "if it is a title"),
        ("Loans, March\n\na,b\nInes,Salt\n", {"a": "Ines", "b": "Salt"}, "above line 3"),
        ("Sales\n2024;2025\n1;2\n", {"2024": "1", "2025": "2"}, "above line 2"),
        ("Loans\n01.03.2024\na;b\nInes;Salt\n", {"a": "Ines", "b": "Salt"}, "above line 3"),
        ("Sales, 2024\nx,23,24\nN,1,2\nS,3,4\n", {"x": "N", "23": "1", "24": "2"}, "above line 2"),
        ("a, b, c\nx,n/a,y\nz,4,y\nw,5,y\n", {"a": "x", "b": "n/a", "c": "y"}, "Line 1"),
        ("a, b, c\n\nx,3,y\nz,4,y\n", {"a": "x", "b": "3", "c": "y"}, "Line 1"),
        ("Loans, May, draft\n\na,b,c\nx,3,y\n", {"a": "x", "b": "3", "c": "y"}, "above line 3"),
        ("log\nok\nfine\nERR;12\nERR;13\n", {"log": "ok"}, "as one column"),
        ("a, b\nInes, 1\nBo, 2\nCy, 3\n", {"a": "Ines", "b": "1"}, ""),
    ],
)
def test_a_skipped_title_or_a_doubtful_header_gets_a_warning(askfirst, rows, first, warning):
    suite(rows)
    done = askfirst("tasks --suite mine")
    assert done.code == 0, done.err
    assert warning in " ".join(done.err.split())
    assert done.err.count("Warning") == bool(warning)
    assert rows_of_the_task()[0] == first


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("start", ["BMI", "MZ", "ID3"])
def test_text_may_start_like_a_binary_format(askfirst, start, encoding):
    suite()
    write("mine/loans.csv", f"{start},Größe\n1,2\n", encoding)
    write("spec.md", f"{start} claims: add €58", encoding)
    done = askfirst("judge --suite mine --task notices --spec spec.md --out run")
    assert done.code == 0, done.err
    assert f"{start} claims: add €58" in askfirst("show run notices").out
    assert rows_of_the_task() == [{start: "1", "Größe": "2"}]


@pytest.mark.parametrize(
    ("content", "key"),
    [
        (b"# \x81 \nSOME_KEY=one\n", "one"),
        (b"\xef\xbb\xbfOTHER_KEY=\x81\nSOME_KEY=one\n", "one"),
        (b"\0GITCRYPT\0" + bytes(range(256)), None),
    ],
)
def test_a_dotenv_file_that_is_not_all_text_stops_no_report(askfirst, monkeypatch, content, key):
    suite()
    write("spec.md", "The storage fee is €12.")
    askfirst("judge --suite mine --task notices --spec spec.md --out run")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Path(".env").write_bytes(content)
    done = askfirst("report run")
    assert done.code == 0, done.err
    assert ".env" in "".join(done.err.split())
    assert os.environ.get("SOME_KEY") == key


def test_a_spec_may_come_from_a_pipe(askfirst):
    suite()
    reading, writing = os.pipe()
    with os.fdopen(writing, "w", encoding="utf-8") as pipe:
        pipe.write("The storage fee is €12.")
    done = askfirst(f"judge --suite mine --task notices --spec /dev/fd/{reading} --out run")
    os.close(reading)
    assert "matched fee" in " ".join(done.out.split())


def test_rows_that_two_separators_fit_are_refused_with_a_hint(askfirst):
    suite("item;price,EUR\nAtlas;1,5\n")
    done = askfirst("tasks --suite mine")
    assert done.code == 2
    assert "sep=;" in done.err


@pytest.mark.parametrize("id", ["{}.0", "{}.5e3", "v{}.2.1", "10.0.0.{}", "a", "-0.{}"])
def test_a_rehearsal_makes_a_suite_however_ids_are_written(askfirst, id):
    write("rows.csv", "id,note\n" + "".join(f"{id.format(n)},late\n" for n in range(1, 9)))
    done = askfirst(f"{MAKE} rows.csv")
    assert done.code == 0, done.err


@pytest.mark.parametrize(
    "toml",
    [
        pytest.param(f"a = {nested(250)}", id="parses"),
        pytest.param(f"a = {nested(100_000)}", id="lists"),
        pytest.param("a = " + "{a = " * 5000 + "1" + "}" * 5000, id="tables"),
        pytest.param("a." * 500 + "a = 1", id="key"),
        pytest.param("a." * 100_000 + "a = 1", id="long-key"),
        pytest.param("[" + "a." * 100_000 + "a]", id="heading"),
    ],
)
@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("mine/suite.toml", "tasks --suite mine"),
        ("mine/notices.toml", "tasks --suite mine"),
        ("config.toml", "run --config config.toml"),
        ("agent.toml", "run --suite mine --agent agent.toml"),
    ],
)
def test_deeply_nested_toml_is_refused(askfirst, toml, file, command):
    suite()
    write(file, toml)
    done = askfirst(command)
    assert done.code == 2
    assert "nested too deeply" in " ".join(done.err.split())


@pytest.mark.parametrize("levels", [250, 100_000])
@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("mine/loans.jsonl", "tasks --suite mine"),
        ("rows.jsonl", f"{MAKE} rows.jsonl"),
        ("labels.json", "audit --judge openai/judge --rehearse --labels labels.json"),
        ("copy/data_synthesized/a/b/synthesized_output.json", "tasks --suite copy"),
    ],
)
def test_deeply_nested_json_is_refused(askfirst, levels, file, command):
    suite(name="loans.jsonl")
    write(file, f'{{"a": {nested(levels)}}}')
    done = askfirst(command)
    assert done.code == 2
    assert "nested too deeply" in " ".join(done.err.split())


@pytest.mark.parametrize(
    "stored", ["run.json", "prompts.json", "tasks/*.json", "tasks/shared/rows-*", "episodes/*"]
)
def test_a_deeply_nested_file_in_a_run_folder_is_called_damaged(askfirst, stored):
    suite()
    write("spec.md", "The storage fee is €12.")
    assert askfirst("judge --suite mine --task notices --spec spec.md --out run").code == 0
    [file] = Path("run").glob(stored)
    write(file, f'{{"a": {nested(100_000)}}}')
    assert "damaged" in askfirst("judge run").err


def test_the_deepest_row_that_is_accepted_can_be_stored_and_read_back(askfirst):
    row = f'{{"id": "late", "a": {nested(MAX_ROW_DEPTH - 1)}, "b": {json.dumps(chr(0xD83D))}}}\n'
    suite(row * 2, "loans.jsonl")
    write("spec.md", "The storage fee is €12.")
    assert askfirst("judge --suite mine --task notices --spec spec.md --out run").code == 0
    assert askfirst("judge run").code == 0
    assert askfirst("show run notices").code == 0
    assert askfirst(f"{MAKE} mine/loans.jsonl").code == 0
    assert askfirst("tasks --suite made").code == 0


def test_a_bar_in_every_row_is_not_taken_for_the_separator(askfirst):
    suite("id,a|b\n1,x|y\n")
    assert askfirst("tasks --suite mine").code == 0
    assert rows_of_the_task() == [{"id": "1", "a|b": "x|y"}]
