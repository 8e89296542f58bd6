"""Finds each dataset's files in the AREAs-Lab release, and reads and validates their JSON."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from askfirst.core import formats
from askfirst.core.errors import SetupError, UsageError
from askfirst.core.types.record import Record
from askfirst.data.hub import Hub, LocalCopy

T = TypeVar("T")

REPO = "ZihaoZhang/AREAs-Lab"
PUBLISHED = {
    "alexfabbri/multi_news": 9,
    "ccdv/arxiv-summarization": 9,
    "ccdv/govreport-summarization": 10,
    "ccdv/mediasum": 9,
    "ccdv/patent-classification": 9,
    "ccdv/pubmed-summarization": 10,
    "danidanou/Reuters_Financial_News": 10,
    "FiscalNote/billsum": 10,
    "Harley-ml/lesswrong": 10,
    "HuggingFaceFW/fineweb-edu": 9,
    "HuggingFaceH4/MATH-500": 10,
    "mrSoul7766/ECTSum": 9,
    "Pavithree/eli5": 9,
    "santoshtyss/uk_legislation": 10,
    "starmpcc/Asclepius-Synthetic-Clinical-Notes": 8,
    "thu-coai/esconv": 10,
}
"""How many tasks of each dataset the authors scored."""

_FILE = re.compile(
    r"[^/]+/(?P<dataset>[^/]+/[^/]+)/(?P<stem>\w+?)(_(?P<version>\d+(\.\d+)*))?\.json"
)


class DatasetFiles(Record):
    """The paths of one dataset's files within the release."""

    name: str
    tasks: str
    rows: str | None
    gold: str | None
    ignored_versions: tuple[str, ...]
    """Other versions of the tasks file, which are not read."""


def find_datasets(release: Hub | LocalCopy) -> dict[str, DatasetFiles]:
    versions: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for path in release.files("data_synthesized") + release.files("data_sampled"):
        if file := _FILE.fullmatch(path):
            versions[file["dataset"], file["stem"]][file["version"] or ""] = path
    names = [name for name, stem in versions if stem == "synthesized_output"]
    if not names:
        raise SetupError(
            f"{release.name} has no data_synthesized/OWNER/NAME/synthesized_output.json. "
            f"Give --data-dir the folder that holds data_synthesized/ and data_sampled/ of {REPO}."
        )
    datasets = {}
    for name in names:
        generations = versions[name, "synthesized_output"]
        version = _preferred_version(generations)
        rows, gold = versions[name, "data_sampled"], versions[name, "ground_truth_decompose"]
        datasets[name] = DatasetFiles(
            name=name,
            tasks=generations[version],
            rows=rows.get(version) or rows.get(_preferred_version(rows)),
            gold=gold.get(version) or gold.get(_preferred_version(gold)),
            ignored_versions=tuple(sorted(set(generations.values()) - {generations[version]})),
        )
    return datasets


def read_json(path: Path) -> object:
    """The file's content, with null for NaN, which JSON cannot store."""
    return formats.read_json(path, parse_constant=lambda _: None)


def validate_content(shape: type[T], content: object, path: Path) -> T:
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the top level"
        raise content_error(path, field, first["msg"].split(" or instance of")[0]) from None


def content_error(path: Path, field: str, cause: str) -> UsageError:
    return UsageError(f"{path}, at {field}: {cause}. Mend the file, or get a fresh copy.")


def _preferred_version(versions: Iterable[str]) -> str:
    """The empty version, which the published files have, or else the highest one."""
    return max(
        versions, key=lambda v: (not v, [int(part) for part in v.split(".") if part]), default=""
    )
