"""A suite of one task, written as a user would write it."""

import json
from pathlib import Path

ROWS = "patron,item\nInés,Atlas\nBINDERY,Birds\n"


def own_suite(rows=ROWS, **fact):
    """Writes the task `notices`, whose one fact has these keys, and returns the --suite flag."""
    task = {"request": "Write our notices.", "persona": "A librarian.", "rows": "loans.csv"}
    folder = Path("mine")
    folder.mkdir(exist_ok=True)
    (folder / "suite.toml").write_text('kind = "requirements"')
    (folder / "loans.csv").write_text(rows)
    (folder / "notices.toml").write_text(f"{_toml(task)}[[fact]]\n{_toml({'id': 'only'} | fact)}")
    return "--suite mine"


def _toml(table):
    return "".join(f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in table.items())
