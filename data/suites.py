"""Loads the suite that `--suite` names: a built-in one, an installed plug-in, or a path."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from askfirst.core import plugins
from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import known_encoding
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.data.selection import Selection

STARTER = Path(__file__).parent / "starter"
TEXT_TABLES = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TEXT_OPTIONS = ("encoding", "separator")
SURVEY_OPTIONS = (*_TEXT_OPTIONS, "sheet", "header_row", "keep_column", "drop_column", "blank")
"""The fields of a selection that say how a survey is read."""


class BuiltInSuite(NamedTuple):
    kind: Kind
    load: Callable[[Selection, bool], Suite]
    placeholder: Callable[[], Task] | None = None
    """Makes a task for a dry run without the data, if its tasks are unlike others of its kind."""


def load_suite(name: str, selection: Selection, *, download: bool = True) -> Suite:
    """The selected tasks. Built-in names are tried first, then entry points, then paths.

    Without `download` askfirst fetches and writes nothing, and absent data is a `SetupError`.
    """
    if built_in := SUITES.get(name):
        _refuse_other_kind(name, built_in.kind, selection)
        _refuse_survey_options(name, selection)
        return built_in.load(selection.model_copy(update={"kind": built_in.kind}), download)
    path = Path(name).expanduser()
    is_plugin = is_suite_name(name) or not path.is_dir()
    if is_plugin and (plugin := plugins.find(plugins.SUITE, name)):
        return _plugin(plugin, path.stem if plugin.path else name, selection)
    if not name or not path.exists():
        hint = "A suite can also be the path of a folder, a survey or a Python file."
        raise unknown("suite", name, [*SUITES, *plugins.installed(plugins.SUITE)], hint)
    if not path.is_dir():
        return _survey(path, selection)
    _refuse_survey_options(name, selection)
    if (path / "data_synthesized").is_dir():
        _refuse_data_dir(name, selection)
        suite = load_suite("areas", selection.model_copy(update={"data_dir": path}))
        return suite.model_copy(update={"name": path.resolve().name})
    return _folder(path, path.resolve().name, selection)


def is_suite_name(name: str) -> bool:
    """Whether `--suite` takes this as the name of a built-in or installed suite, and not a path."""
    return name in SUITES or name in plugins.installed(plugins.SUITE)


def source_of(name: str) -> str:
    """The value of `--suite` that loads the same suite from any working directory."""
    return name if is_suite_name(name) else str(Path(name).expanduser().resolve())


def kind_of(name: str) -> Kind | None:
    """The kind of a built-in suite, which is known without its data."""
    return SUITES[name].kind if name in SUITES else None


def placeholder_task(name: str) -> Task | None:
    """A built-in suite's own placeholder task, if it has one."""
    make = SUITES[name].placeholder if name in SUITES else None
    return make() if make else None


def _clarifycode(selection: Selection, download: bool) -> Suite:
    from askfirst.data.clarifycode import load_clarifycode

    _refuse_layout(selection)
    return load_clarifycode(selection, download=download)


def _clarifycode_placeholder() -> Task:
    from askfirst.data.clarifycode import placeholder

    return placeholder()


def _areas(selection: Selection, download: bool) -> Suite:
    from askfirst.data.areas.suite import load_areas

    _refuse_layout(selection)
    return load_areas(selection, download=download)


def _specbench(selection: Selection, download: bool) -> Suite:
    from askfirst.data.specbench.suite import load_specbench

    return load_specbench(selection, download=download)


def _starter(folder: str, selection: Selection, _download: bool, name: str = "starter") -> Suite:
    with known_encoding("utf-8"):
        return _folder(STARTER / folder, name, selection)


def _folder(folder: Path, name: str, selection: Selection) -> Suite:
    from askfirst.data.local.folder import read_folder

    return read_folder(folder, name, _local_selection(name, selection))


def _plugin(plugin: Plugin, name: str, selection: Selection) -> Suite:
    from askfirst.data.local.plugin import read_plugin

    _refuse_survey_options(name, selection)
    suite = read_plugin(plugin, name, _local_selection(name, selection))
    _refuse_other_kind(name, suite.kind, selection)
    return suite


def _local_selection(name: str, selection: Selection) -> Selection:
    _refuse_data_dir(name, selection)
    _refuse_layout(selection)
    # Priors need no download here, and reports need them for the gain over the majority answer.
    return selection.model_copy(update={"priors": True})


def _survey(file: Path, selection: Selection) -> Suite:
    from askfirst.data.survey.suite import read_survey

    if file.suffix.lower() not in TEXT_TABLES + WORKBOOKS:
        raise UsageError(
            f"The suite {file} is a file, but not a survey. Name the folder that holds the tasks, "
            "a .py file, or a .csv, .tsv or .xlsx file."
        )
    workbook = file.suffix.lower() in WORKBOOKS
    _refuse_other_kind(str(file), "preferences", selection)
    _refuse_data_dir(str(file), selection)
    _refuse_layout(selection)
    if workbook:
        _refuse_options(_TEXT_OPTIONS, f"{file} is a workbook", selection)
    else:
        _refuse_options(("sheet",), f"{file} is not a workbook", selection)
    return read_survey(file, selection, workbook=workbook)


def _refuse_other_kind(name: str, kind: Kind, selection: Selection) -> None:
    if selection.kind not in (None, kind):
        raise UsageError(
            f"The suite {name} has {kind} tasks, not {selection.kind}. Leave out --kind."
        )


def _refuse_survey_options(name: str, selection: Selection) -> None:
    _refuse_options(SURVEY_OPTIONS, f"{name} is not a survey", selection)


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
    "areas": BuiltInSuite("requirements", _areas),
    "clarifycode": BuiltInSuite("requirements", _clarifycode, _clarifycode_placeholder),
    "specbench-preferences": BuiltInSuite("preferences", _specbench),
    "specbench-drafting": BuiltInSuite("drafting", _specbench),
    "task1": BuiltInSuite("preferences", _specbench),
    "task2": BuiltInSuite("drafting", _specbench),
    "starter": BuiltInSuite("requirements", partial(_starter, "requirements")),
    "starter-preferences": BuiltInSuite("preferences", partial(_starter, "projects")),
    "starter-build": BuiltInSuite("build", partial(_starter, "build", name="starter-build")),
    "starter-drafting": BuiltInSuite("drafting", partial(_starter, "projects")),
}
