"""Finds and loads plug-ins: agents, suites, personas and judges from outside askfirst.

A plug-in is a user's Python file, or a module that an installed package offers by an entry point.
Finding a file runs none of it, so a dry run is safe and a user can be asked before it is loaded.
"""

import ast
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from askfirst.core.errors import SetupError, UsageError
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import digest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_added_folders: list[str] = []
"""The plug-in folders that this module has added to `sys.path`."""
_imported_beside: set[str] = set()
"""The files that plug-ins import from their own folders."""


@dataclass(frozen=True)
class Interface:
    """The function that one sort of plug-in must define."""

    noun: str
    function: str
    parameters: tuple[str, ...]
    is_async: bool = True
    optional: str | None = None
    """A further parameter, which is passed by name if the function has it."""

    @property
    def group(self) -> str:
        """The group of its entry points."""
        return f"askfirst.{self.noun}s"

    @property
    def signature(self) -> str:
        keyword = "async def" if self.is_async else "def"
        return f"{keyword} {self.function}({', '.join(self.parameters)})"


AGENT = Interface("agent", "run", ("brief", "tools", "model"))
SUITE = Interface("suite", "tasks", (), is_async=False)
PERSONA = Interface("persona", "reply", ("task", "question", "history"), optional="model")
JUDGE = Interface("judge", "score", ("task", "episode", "model"))


@dataclass(frozen=True)
class LoadedPlugin:
    function: Callable[..., Any]
    module: ModuleType
    """Holds the optional constants, such as a suite's `KIND`."""


def installed(interface: Interface) -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=interface.group)}


def find(interface: Interface, name: str) -> Plugin | None:
    """The plug-in at a path that ends in `.py`, or the installed one of this name, if any."""
    if name.endswith(".py"):
        path = Path(name).expanduser()
        version = _file_version(interface, path)
        return Plugin(name=path.name, version=version, path=str(path.resolve()))
    if entry := installed(interface).get(name):
        return Plugin(name=name, version=_package_version(entry))
    return None


def find_again(interface: Interface, plugin: Plugin) -> Plugin:
    """Finds a plug-in that a run has recorded, with its current version."""
    if found := find(interface, plugin.path or plugin.name):
        return found
    raise SetupError(f"No installed package offers the {interface.noun} {plugin.name}. Install it.")


@cache
def load(interface: Interface, plugin: Plugin) -> LoadedPlugin:
    """Imports each version once, so that editing a file does not change a run that is under way.

    Raises whatever the plug-in's own code raises.
    """
    if plugin.path:
        module = _import_file(Path(plugin.path))
        return LoadedPlugin(getattr(module, interface.function), module)
    entry = installed(interface)[find_again(interface, plugin).name]
    module = import_module(entry.module)
    return LoadedPlugin(entry.load() if entry.attr else getattr(module, interface.function), module)


def describe_error(plugin: Plugin, error: BaseException) -> str:
    """What a plug-in raised and on which of its lines, in one line."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == plugin.path]
    line = f", line {own[-1].lineno}," if own else ""
    return f"{plugin.name}{line} raised {type(error).__name__}: {error}"[:1000]


def imported_files(script: Path) -> list[Path]:
    """A script, and the modules that it imports from its own folder."""
    finder = ModuleFinder([str(script.parent)])
    try:
        finder.run_script(str(script))
    except AttributeError:  # ModuleFinder raises this on a namespace package.
        raise UsageError(
            f"{script} imports a folder beside it that has no __init__.py. Add an empty one."
        ) from None
    files = (vars(module)["__file__"] for module in finder.modules.values())
    return [Path(file) for file in files if file]


def check_module_names(used: Iterable[Plugin]) -> None:
    """Refuses plug-ins that could import each other's modules, since they share one process.

    An import at the top of a file is safe, because each plug-in is loaded on its own.
    """
    folders: dict[str, set[Path]] = defaultdict(set)
    imported_late: set[str] = set()
    for script in (Path(plugin.path) for plugin in used if plugin.path):
        for file in imported_files(script):
            if file != script:
                name = file.relative_to(script.parent).parts[0].removesuffix(".py")
                folders[name].add(script.parent)
            if file.suffix == ".py":
                imported_late.update(_imports_in_functions(file))
    for name in sorted(imported_late):
        if len(folders[name]) > 1:
            raise UsageError(
                f"The plug-ins in {' and '.join(map(str, sorted(folders[name])))} each have a "
                f"module {name}. Rename one, or import it at the top of the file."
            )


def _imports_in_functions(file: Path) -> Iterator[str]:
    tree = ast.parse(file.read_bytes())
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    for node in (inner for function in functions for inner in ast.walk(function)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def visible_beside(file: Path, paths: Iterable[Path]) -> dict[str, Path]:
    """`file` and those of `paths` within its folder, by their path from there.

    Hidden files are left out, since that is where keys are kept.
    """
    within = [path.relative_to(file.parent) for path in paths if path.is_relative_to(file.parent)]
    shown = [path for path in within if not any(part.startswith(".") for part in path.parts)]
    found = {str(path): file.parent / path for path in [Path(file.name), *shown]}
    return {name: path for name, path in found.items() if path.is_file()}


def _file_version(interface: Interface, path: Path) -> str:
    """A hash of the file's code, without comments, and of the modules that it imports."""
    try:
        tree = ast.parse(path.read_bytes(), path)
        _check_function(interface, path, tree)
        files = visible_beside(path.resolve(), imported_files(path.resolve()))
        others = (repr(files[name].read_bytes()) for name in sorted(files) if name != path.name)
        return digest(ast.unparse(tree) + "".join(others))[:8]
    except OSError as error:
        raise UsageError(f"Cannot read the {interface.noun} {path}: {error.strerror}.") from None
    except SyntaxError as error:
        if not error.lineno:
            raise UsageError(f"{path} is not Python source in UTF-8. Save it as that.") from None
        place = f"{error.filename}, line {error.lineno}"
        raise UsageError(f"{place}: SyntaxError: {error.msg}.") from None
    except RecursionError:
        raise UsageError(f"{path} has an expression that is nested too deeply. Split it.") from None


def _check_function(interface: Interface, path: Path, tree: ast.Module) -> None:
    """Checks the signature of the plug-in's function.

    An imported or assigned one is not checked.
    """
    wrong_sort = ast.FunctionDef if interface.is_async else ast.AsyncFunctionDef
    mentions = [
        node
        for node in ast.walk(tree)
        if any(
            getattr(node, field, None) == interface.function for field in ("name", "asname", "id")
        )
    ]
    if all(isinstance(node, wrong_sort) for node in mentions):
        raise UsageError(f"{path} needs the function `{interface.signature}`.")
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if node.name == interface.function and not node.args.vararg:
            names = [each.arg for each in node.args.posonlyargs + node.args.args]
            required = names[: len(names) - len(node.args.defaults)]
            given = len(interface.parameters)
            if not len(set(required) - {interface.optional}) <= given <= len(names):
                raise UsageError(
                    f"{path}: `{interface.function}` must take {given} arguments, as in "
                    f"`{interface.signature}`."
                )


def _package_version(entry: "EntryPoint") -> str:
    """The package's version, and a hash of its code, which may change under one version."""
    spec = importlib.util.find_spec(entry.module.partition(".")[0])
    if spec is None:
        raise SetupError(f"The entry point {entry.name} names {entry.module}, which is missing.")
    folders = map(Path, spec.submodule_search_locations or ())
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    code = "".join(repr(file.read_bytes()) for file in files or [Path(spec.origin or "")])
    return f"{entry.dist.version if entry.dist else ''} {digest(code)[:8]}".strip()


def _import_file(path: Path) -> ModuleType:
    """Imports a plug-in file.

    Its folder is searched after installed packages, and before those of other plug-ins.
    """
    # Another plug-in, or an earlier version of this one, may have left modules of the same names.
    for file in imported_files(path):
        parts = file.relative_to(path.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if getattr(sys.modules.get(name), "__file__", None) in _imported_beside:
            del sys.modules[name]
        _imported_beside.add(str(file))
    folder = str(path.parent)
    if folder in _added_folders or folder not in sys.path:
        _added_folders[:] = dict.fromkeys([folder, *_added_folders])
        sys.path[:] = [
            *(entry for entry in sys.path if entry not in _added_folders),
            *_added_folders,
        ]
    importlib.invalidate_caches()
    module = ModuleType(f"askfirst_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
