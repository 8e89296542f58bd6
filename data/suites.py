"""From the name of a suite to its tasks."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.task import Kind, Suite
from askfirst.data.selection import Selection

STARTER = Path(__file__).parent / "starter"
TEXT_TABLES = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FOR_TEXT = ("encoding", "separator")
SURVEY_OPTIONS = (*_FOR_TEXT, "sheet", "header_row", "keep_column", "drop_column", "blank")
"""The fields of a selection that say how a survey is read."""


class Named(NamedTuple):
    kind: Kind
    load: Callable[[Selection, bool], Suite]


def load_suite(name: str, selection: Selection, *, download: bool = True) -> Suite:
    """The selected tasks of a named suite, or of the folder or survey at that path.

    Without `download` nothing is fetched or written, and absent data is a `SetupError`.
    """
    if named := SUITES.get(name):
        _refuse_other_kind(name, named.kind, selection)
        _refuse_options(SURVEY_OPTIONS, f"{name} is no survey", selection)
        return named.load(selection.model_copy(update={"kind": named.kind}), download)
    folder = Path(name).expanduser()
    if not name or not folder.exists():
        raise unknown("suite", name, SUITES, "A suite can also be the path of a folder or survey.")
    if not folder.is_dir():
        return _survey(folder, selection)
    _refuse_options(SURVEY_OPTIONS, f"{name} is no survey", selection)
    if (folder / "data_synthesized").is_dir():
        _refuse_data_dir(name, selection)
        suite = load_suite("areas", selection.model_copy(update={"data_dir": folder}))
        return suite.model_copy(update={"name": folder.resolve().name})
    return _folder(folder, folder.resolve().name, selection)


def kind_of(name: str) -> Kind | None:
    """The kind of a named suite, which is known without its data."""
    return SUITES[name].kind if name in SUITES else None


def _areas(selection: Selection, download: bool) -> Suite:
    from askfirst.data.areas.suite import load_areas

    _refuse_layout(selection)
    return load_areas(selection, download=download)


def _specbench(selection: Selection, download: bool) -> Suite:
    from askfirst.data.specbench.suite import load_specbench

    return load_specbench(selection, download=download)


def _starter(selection: Selection, _download: bool) -> Suite:
    folder = "requirements" if selection.kind == "requirements" else "projects"
    return _folder(STARTER / folder, "starter", selection)


def _folder(folder: Path, name: str, selection: Selection) -> Suite:
    from askfirst.data.local.folder import read_folder

    _refuse_data_dir(name, selection)
    _refuse_layout(selection)
    # They cost nothing to read here, and the gain over the majority needs them.
    return read_folder(folder, name, selection.model_copy(update={"priors": True}))


def _survey(file: Path, selection: Selection) -> Suite:
    from askfirst.data.survey.suite import read_survey

    if file.suffix.lower() not in TEXT_TABLES + WORKBOOKS:
        raise UsageError(
            f"The suite {file} is a file, but no survey. Name the folder that holds the tasks, or "
            "a .csv, .tsv or .xlsx file."
        )
    workbook = file.suffix.lower() in WORKBOOKS
    _refuse_other_kind(str(file), "preferences", selection)
    _refuse_data_dir(str(file), selection)
    _refuse_layout(selection)
    if workbook:
        _refuse_options(_FOR_TEXT, f"{file} is a workbook", selection)
    else:
        _refuse_options(("sheet",), f"{file} is no workbook", selection)
    return read_survey(file, selection, workbook=workbook)


def _refuse_other_kind(name: str, kind: Kind, selection: Selection) -> None:
    if selection.kind not in (None, kind):
        raise UsageError(
            f"The suite {name} has {kind} tasks, not {selection.kind}. Leave out --kind."
        )


def _refuse_options(options: tuple[str, ...], cause: str, selection: Selection) -> None:
    for option in options:
        if getattr(selection, option):
            flag = f"--{option.replace('_', '-')}"
            raise UsageError(f"The suite {cause}, so {flag} would be ignored. Leave it out.")


def _refuse_data_dir(name: str, selection: Selection) -> None:
    if selection.data_dir:
        raise UsageError(
            f"The suite {name} brings its own data, so --data-dir would be ignored. "
            "Leave it out, or name the suite that it is a copy of, such as --suite areas."
        )


def _refuse_layout(selection: Selection) -> None:
    if selection.layout:
        raise UsageError(
            "--layout describes the SpecBench release, so this suite would ignore it. Leave it "
            "out, or give --suite specbench-preferences or specbench-drafting."
        )


SUITES = {
    "areas": Named("requirements", _areas),
    "specbench-preferences": Named("preferences", _specbench),
    "specbench-drafting": Named("drafting", _specbench),
    "task1": Named("preferences", _specbench),
    "task2": Named("drafting", _specbench),
    "starter": Named("requirements", _starter),
    "starter-preferences": Named("preferences", _starter),
    "starter-drafting": Named("drafting", _starter),
}
