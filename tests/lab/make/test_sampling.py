import csv
import json
from pathlib import Path

import duckdb
import pytest
from fake_hub import FakeHub, serving

from askfirst.core.errors import UsageError
from askfirst.lab.make.sampling import sample, sample_rows

ROWS = [{"id": f"{n:03}", "note": f'Café "{n}", à emporter;\nmerci'} for n in range(60)]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def saved(name, separator=",", encoding="utf-8", above=""):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        file.write(above)
        csv.writer(file, delimiter=separator).writerows([ROWS[0], *(r.values() for r in ROWS)])
    return name


def parquet(query):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(f"COPY ({query}) TO 'rows.parquet'")
    return str(Path("rows.parquet").rename("rows [1].parquet"))


def test_the_same_rows_are_drawn_however_the_file_was_saved():
    Path("a.jsonl").write_text(LINES)
    drawn = sample_rows("a.jsonl", 7)
    assert len(drawn) == 7 and drawn != ROWS[:7] and all(row in ROWS for row in drawn)
    for file in [
        saved("b.csv"),
        saved("c.CSV", ";", "cp1252"),
        saved("d.txt", "\t", "utf-16"),
        saved("e.csv", encoding="utf-8-sig", above="Orders of May,\r\n,\r\n"),
        parquet("FROM 'a.jsonl'"),
    ]:
        assert sample_rows(file, 7) == drawn, file


def test_a_larger_sample_begins_with_the_smaller_and_the_rows_are_counted():
    whole = sample(saved("a.csv"), 100)
    assert (whole.rows[:5], len(whole.rows), whole.total) == (sample_rows("a.csv", 5), 60, 60)


def test_values_that_json_cannot_hold_are_made_plain():
    Path("a.jsonl").write_text('{"a": NaN, "b": [1e999], "c": "\\ud83d"}')
    assert sample_rows("a.jsonl", 1) == [{"a": None, "b": [None], "c": "?"}]
    file = parquet("SELECT DATE '2024-02-01' AS day, 'nan'::DOUBLE AS x, {'k': [1]} AS deep")
    assert sample_rows(file, 1) == [{"day": "2024-02-01", "x": None, "deep": {"k": [1]}}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "a,b\n1,2\n3,4\n1,2,3\n", "line 4: 3 cells under a header of 2"),
        ("a.csv", 'a,b\n1,2\n1,"2\n', "Check the quotes"),
        ("a.csv", "a,a\n1,2\n", "two columns are named 'a'"),
        ("a.csv", "a,b\n", "has no rows"),
        ("a.csv", "", "has no rows"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "line 2"),
        ("a.json", '[{"a": 1}]', "no list around them"),
        ("a.parquet", "a,b\n", "as Parquet"),
        ("a.xlsx", "PK", "save it as a .csv"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, content, cause):
    Path(name).write_text(content)
    with pytest.raises(UsageError, match=cause):
        sample_rows(name, 1)


def test_a_hub_dataset_is_sampled_from_its_first_training_file_and_a_typo_stays_local(monkeypatch):
    hub = FakeHub("cafe/orders")
    hub.commit({"README.md": b"", "d/test.jsonl": b'{"x": 1}', "d/train.jsonl": LINES.encode()})
    with serving(hub):
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        with pytest.raises(UsageError, match="does not exist"):
            sample_rows("cafe/orders.csv", 3)
        assert hub.requests == []
        assert sample_rows("cafe/orders", 3) == sample_rows(saved("a.csv"), 3)
        assert hub.served == ["d/train.jsonl"]
        assert sample_rows("hf:cafe/orders/d/test.jsonl", 3) == [{"x": 1}]
