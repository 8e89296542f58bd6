"""What the names of models, judges and agents stand for, and whether they fit a suite."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from askfirst.batch.options import Access
from askfirst.core.errors import UsageError, unknown
from askfirst.core.models.catalog import ModelSpec, check_name
from askfirst.core.records import digest
from askfirst.core.tasks import Kind, Suite
from askfirst.harnesses.catalog import NATIVE
from askfirst.judges.catalog import METHODS, Method

SERVED = "served"
"""The name of whichever agent connects to `askfirst serve`."""
SPEC = "spec"
"""The name of whoever wrote a spec that is given to `askfirst judge`."""
OUTSIDE = (SERVED, SPEC)
REHEARSAL_MODEL = "openai/rehearsal"
A_MODEL = "a model: anthropic/NAME, openai/NAME, gemini/NAME, vertex/NAME or openai/NAME@URL"


def model_spec(name: str, access: Access, temperature: float | None = None) -> ModelSpec:
    keys = dict(entry.rpartition("=")[::2] for entry in access.key_env)
    return ModelSpec(
        name=name,
        temperature=temperature,
        max_tokens=access.max_tokens,
        timeout=access.model_timeout,
        key_env=keys.get(name) or keys.get(""),
        price=prices(access).get(name),
    )


def prices(access: Access) -> dict[str, tuple[float, float]]:
    found = {}
    for entry in access.price:
        if not (parts := re.fullmatch(r"(.+)=\$?(\d*\.?\d+)/\$?(\d*\.?\d+)", entry)):
            raise UsageError(f"--price takes MODEL=INPUT/OUTPUT, such as x/y=3/15, not {entry!r}.")
        found[parts[1]] = float(parts[2]), float(parts[3])
    return found


@dataclass(frozen=True)
class Unnamed:
    """Fills in for the models that were needed but not named, and notes that they are missing."""

    rehearse: bool
    problems: list[str] = field(default_factory=list)

    def model(self, flag: str, why: str) -> str:
        if self.rehearse:
            return REHEARSAL_MODEL
        self.problems.append(f"{why} Give {flag} {A_MODEL}.")
        return "(missing)"


def check_model(name: str, thing: str, keywords: Sequence[str] = ()) -> None:
    if "/" not in name and keywords:
        raise unknown(thing, name, keywords, f"It can also be {A_MODEL}.")
    check_name(name)


def personas(named: Sequence[str], suite: Suite, unnamed: Unnamed) -> Sequence[str]:
    scripted = all(task.key.scripted for task in suite.tasks)
    why = f"The tasks of {suite.name} have no script for a persona."
    if not named:
        return ["scripted" if scripted else unnamed.model("--user-model", why)]
    for name in named:
        if name != "scripted":
            check_model(name, "user model", ["scripted"])
        elif not scripted:
            raise UsageError(f"{why} Give --user-model {A_MODEL}.")
    return named


def judges(named: Sequence[str], suite: Suite, unnamed: Unnamed) -> tuple[str, ...]:
    exact = all(task.key.exact for task in suite.tasks)
    why = f"The tasks of {suite.name} cannot be scored exactly."
    if not named:
        return ("exact" if exact else unnamed.model("--judge none, or", why),)
    chosen = tuple(sorted(set(named)))
    if len(chosen) > 1 and {"exact", "none"} & set(chosen):
        raise UsageError(
            "--judge exact and --judge none stand alone. To compare exact scores with a model's, "
            "run with one, then use `askfirst judge` with the other."
        )
    if chosen == ("none",):
        return ()
    if chosen != ("exact",):
        for name in chosen:
            check_model(method(name, suite.kind)[1], "judge", ["exact", "none"])
    elif not exact:
        raise UsageError(f"{why} Give --judge {A_MODEL}.")
    return chosen


def judge_parts(judge: str) -> tuple[str | None, str]:
    """A model judge is named MODEL, or METHOD:MODEL."""
    parts = re.fullmatch(r"(\w+):(.+)", judge)
    return (parts[1], parts[2]) if parts else (None, judge)


def method(judge: str, kind: Kind) -> tuple[Method, str]:
    methods = METHODS[kind]
    name, model = judge_parts(judge)
    if name and name not in methods:
        raise unknown("way to judge these tasks", name, methods)
    return methods[name or next(iter(methods))], model


@dataclass(frozen=True)
class AgentName:
    """What an arm needs to know of an agent."""

    name: str
    takes_model: bool
    needs_model: bool
    version: str | None = None
    path: str | None = None


def agent(name: str, kind: Kind | None = None) -> AgentName:
    if native := NATIVE.get(name):
        if kind and kind not in native.kinds:
            fit = ", ".join(other for other in NATIVE if kind in NATIVE[other].kinds)
            raise UsageError(f"The agent {name} does not play {kind} tasks. These do: {fit}.")
        return AgentName(name, takes_model=bool(native.prompts), needs_model=bool(native.prompts))
    if name.endswith(".py"):
        return python_agent(Path(name).expanduser())
    raise unknown("agent", name, NATIVE, "An agent can also be the path of a Python file.")


def python_agent(path: Path) -> AgentName:
    """The file is checked without being run, so that a dry run runs nothing."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read the agent {path}: {error.strerror}.") from None
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: SyntaxError: {error.msg}.") from None
    fields = ("name", "asname", "id")
    named = [n for n in ast.walk(tree) if any(getattr(n, f, None) == "run" for f in fields)]
    if all(isinstance(node, ast.FunctionDef) for node in named):
        raise UsageError(f"{path} needs an `async def run(brief, tools, model)`.")
    version = digest(ast.unparse(tree))[:8]
    return AgentName(
        path.name, takes_model=True, needs_model=False, version=version, path=str(path.resolve())
    )
