"""Draws a reproducible random sample of rows from a file or Hugging Face dataset of any size.

Rows are chosen by their position alone, so a file's name, format and encoding do not matter.
"""

import glob
import heapq
import random
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from askfirst.core.errors import UsageError
from askfirst.core.types.task import Row
from askfirst.data.hub import Hub
from askfirst.data.tables import csv_rows, json_row, json_rows

T = TypeVar("T")

SEED = 42
_HUB_NAME = re.compile(r"(?P<prefix>hf:)?(?P<repo>\w[\w.-]*/\w[\w.-]*)(?(prefix)(/(?P<file>.+))?)")
_FORMATS = "a .csv, .tsv, .jsonl or .parquet file"
_HUB_TABLES = (".parquet", ".jsonl", ".csv", ".tsv", ".json")


@dataclass(frozen=True)
class Sample:
    rows: list[Row]
    """In random order. A larger sample begins with the smaller."""
    total: int
    """How many rows they were drawn from."""
    repo: str | None
    file: str


def sample_rows(source: str, count: int) -> list[Row]:
    """Up to `count` rows of a file, or of a Hugging Face dataset: OWNER/NAME."""
    return sample(source, count).rows


def sample(source: str, count: int, *, download: bool = True) -> Sample:
    path = Path(source).expanduser()
    repo, name = None, path.name
    if found := _on_the_hub(source):
        repo = found["repo"]
        name, path = _fetched(repo, found["file"], download)
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise UsageError(f"{source} {cause}. Name {_FORMATS}, or a dataset as hf:OWNER/NAME.")
    if not (read := _READERS.get(Path(name).suffix.lower())):
        raise UsageError(f"Cannot tell how to read {name}. Unpack or save it as {_FORMATS}.")
    rows, total = read(path, count)
    if not rows:
        raise UsageError(f"{source} has no rows. Name a file that holds data.")
    return Sample(rows, total, repo, name)


def _on_the_hub(source: str) -> re.Match[str] | None:
    """Parses a dataset's name. Returns None for what looks like a local path, even a wrong one."""
    path, found = Path(source), _HUB_NAME.fullmatch(source)
    local = path.parent.is_dir() or path.suffix.lower() in _READERS
    return found if found and (found["prefix"] or not local) else None


def _fetched(repo: str, file: str | None, download: bool) -> tuple[str, Path]:
    """The named file, or else the first of the training split."""
    hub = Hub(repo, download=download, suggest_data_dir=False)
    tables = [name for name in hub.files("") if name.endswith(_HUB_TABLES)]
    if not tables or (file and file not in tables):
        raise UsageError(
            f"{repo} has no {file or 'CSV, JSON Lines or Parquet file'}. Download its data and "
            f"name {_FORMATS}, or name one of its files as hf:{repo}/PATH."
        )
    file = file or min(tables, key=lambda n: ("train" not in n, n.endswith(".json"), n))
    return file, hub.fetch([file])[file]


def _draw(population: Iterable[T], count: int) -> tuple[list[T], int]:
    generator, total = random.Random(SEED), 0

    def random_key(_: T) -> float:
        nonlocal total
        total += 1
        return generator.random()

    return heapq.nsmallest(count, population, key=random_key), total


def _parquet(path: Path, count: int) -> tuple[list[Row], int]:
    import duckdb

    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "threads": 1,
        "memory_limit": "300MB",
        "temp_directory": "",
    }
    table = "read_parquet($file, hive_partitioning = false) AS the_row"
    file = {"file": glob.escape(str(path.absolute()))}
    try:
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            [(size,)] = database.execute(f"SELECT count(*) FROM {table}", file).fetchall()
            numbers, total = _draw(range(size), count)
            query = f"SELECT file_row_number, to_json(the_row) FROM {table} WHERE file_row_number"
            wanted = ", ".join(map(str, numbers or [-1]))
            found = dict(database.execute(f"{query} IN ({wanted})", file).fetchall())
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"Cannot read {path} as Parquet: {cause}. Export it again.") from None
    return [json_row(found[number], path) for number in numbers], total


_READERS: dict[str, Callable[[Path, int], tuple[list[Row], int]]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], lambda path, n: _draw(csv_rows(path), n)),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], lambda path, n: _draw(json_rows(path), n)),
    ".parquet": _parquet,
}
