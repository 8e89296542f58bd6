"""From the name of a suite to its tasks."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from askfirst.core.errors import UsageError, unknown
from askfirst.core.tasks import Kind, Suite
from askfirst.data.selection import Selection

STARTER = Path(__file__).parent / "starter"


class Named(NamedTuple):
    kind: Kind
    load: Callable[[Selection, bool], Suite]


def load_suite(name: str, selection: Selection, *, download: bool = True) -> Suite:
    """The selected tasks of a named suite, or of the folder at that path.

    Without `download` nothing is fetched or written, and absent data is a `SetupError`.
    """
    if named := SUITES.get(name):
        if selection.kind not in (None, named.kind):
            raise UsageError(
                f"The suite {name} has {named.kind} tasks, not {selection.kind}. Leave out --kind."
            )
        return named.load(selection.model_copy(update={"kind": named.kind}), download)
    folder = Path(name).expanduser()
    if not name or not folder.exists():
        raise unknown("suite", name, SUITES, "A suite can also be the path of a folder.")
    if not folder.is_dir():
        raise UsageError(f"The suite {name} is a file. Name the folder that holds the tasks.")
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
    from askfirst.data.folder import read_folder

    _refuse_data_dir(name, selection)
    _refuse_layout(selection)
    return read_folder(folder, name, selection)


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
