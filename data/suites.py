"""From the name of a suite to its tasks."""

from collections.abc import Callable
from pathlib import Path

from askfirst.core.errors import UsageError, unknown
from askfirst.core.tasks import Suite
from askfirst.data.selection import Selection, select

STARTER = Path(__file__).parent / "starter"


def load_suite(name: str, selection: Selection, *, download: bool = True) -> Suite:
    """The selected tasks of a named suite, or of the folder at that path.

    Without `download` nothing is fetched or written, and absent data is a `SetupError`.
    """
    if name in SUITES:
        return SUITES[name](selection, download)
    folder = Path(name).expanduser()
    if not name or not folder.exists():
        raise unknown("suite", name, SUITES, "A suite can also be the path of a folder.")
    if not folder.is_dir():
        raise UsageError(f"The suite {name} is a file. Name the folder that holds the tasks.")
    if (folder / "data_synthesized").is_dir():
        _refuse_data_dir(name, selection)
        suite = _areas(selection.model_copy(update={"data_dir": folder}), download)
        return suite.model_copy(update={"name": folder.resolve().name})
    return _folder(folder, folder.resolve().name, selection)


def _areas(selection: Selection, download: bool) -> Suite:
    from askfirst.data.areas.suite import load_areas

    return load_areas(selection, download=download)


def _folder(folder: Path, name: str, selection: Selection) -> Suite:
    from askfirst.data.folder import read_folder

    _refuse_data_dir(name, selection)
    suite = read_folder(folder, name)
    return suite.model_copy(update={"tasks": select(suite.tasks, selection)})


def _refuse_data_dir(name: str, selection: Selection) -> None:
    if selection.data_dir:
        raise UsageError(
            f"The suite {name} brings its own data, so --data-dir would be ignored. "
            "Leave it out, or name the suite that it is a copy of, such as --suite areas."
        )


SUITES: dict[str, Callable[[Selection, bool], Suite]] = {
    "areas": _areas,
    "starter": lambda selection, _: _folder(STARTER / "requirements", "starter", selection),
}
