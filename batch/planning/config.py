"""Reads options from a preset or a TOML file. Flags override the file, and the file the preset."""

from pathlib import Path
from typing import Any

from askfirst.batch.planning.models import relative_to
from askfirst.batch.planning.options import (
    ExecutionOptions,
    JudgeOptions,
    RunOptions,
    SuiteOptions,
    validated,
)
from askfirst.batch.planning.vertex import through_vertex
from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import read_text
from askfirst.core.formats import parse_toml
from askfirst.data.suites import is_suite_name

PRESETS = {
    file.stem: file for file in sorted((Path(__file__).parents[1] / "presets").glob("*.toml"))
}
_RUN_WIDE_OPTIONS = {
    *ExecutionOptions.model_fields,
    *SuiteOptions.model_fields,
    "out",
    "rehearse",
    "shard",
    "vertex",
}
Settings = dict[str, Any]


def packaged_preset(name: str) -> str:
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return PRESETS[name].read_text(encoding="utf-8")


def expand(options: RunOptions, preset: str | None) -> list[RunOptions]:
    """One set of options for each `[[arm]]` table, or a single one where there are none.

    `preset` is the text of the preset that the options name.
    """
    shared: Settings = {}
    arms: list[Settings] = []
    files = [] if preset is None else [(PRESETS[options.preset or ""], preset)]
    files += [(options.config, read_text(options.config))] if options.config else []
    for file, text in files:
        settings, own_arms = _read(file, text)
        shared, arms = shared | settings, own_arms or arms
    flags = options.model_dump(exclude_unset=True, exclude={"preset", "config"})
    if "turns" in flags and options.preset and not options.config:
        shared.pop("steps", None)
    if options.shard and "out" in shared:
        shared["out"] = shard_folder(shared["out"], options.shard)
    if options.agent and (arms or options.preset):
        # Naming an agent picks its arms, so that it keeps the model that it is paired with.
        # An agent that the preset does not list gets none of the preset's models.
        unpaired: Settings = {"model": ()} if options.preset and not options.config else {}
        arms = [
            arm | {"agent": agent}
            for agent in flags.pop("agent")
            for arm in [a for a in arms or [{}] if agent in _agents(shared | a)] or [unpaired]
        ]
    return [through_vertex(validated(RunOptions, shared | arm | flags)) for arm in arms or [{}]]


def with_preset_judges(options: JudgeOptions, preset: str) -> tuple[JudgeOptions, str]:
    """Fills in a preset's suite, and its judges unless the options name their own."""
    settings, _ = _read(PRESETS.get(preset, Path()), packaged_preset(preset))
    judges = options.judge or settings.get("judge", ("exact",))
    return options.model_copy(update={"judge": judges}), settings["suite"]


def shard_folder(out: Path, shard: str) -> Path:
    """The run folder of one shard. 0/N and N/N name the same shard, and so the same folder."""
    part, count = map(int, shard.split("/"))
    return out.with_name(f"{out.name}-shard-{part or count}-of-{count}")


def _agents(table: Settings) -> tuple[str, ...]:
    return validated(RunOptions, table).agent


def _read(file: Path, text: str) -> tuple[Settings, list[Settings]]:
    settings = parse_toml(text, file)
    arms = settings.pop("arm", [])
    if not isinstance(arms, list) or not all(isinstance(arm, dict) for arm in arms):
        raise UsageError(f"{file}: write each arm as a table headed [[arm]].")
    tables = [_checked(table, file) for table in (settings, *arms)]
    if misplaced := _RUN_WIDE_OPTIONS & {name for arm in tables[1:] for name in arm} - {"priors"}:
        raise UsageError(
            f"{file}: {min(misplaced)} holds for the whole run. Put it above the first [[arm]]."
        )
    return tables[0], tables[1:]


def _checked(table: Settings, file: Path) -> Settings:
    named = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if nested := named.keys() & {"config", "preset"}:
        raise UsageError(f"{file}: give --{min(nested)} on the command line, not in a file.")
    try:
        values = validated(RunOptions, named).model_dump(exclude_unset=True)
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
    return {name: _resolve_paths(file, name, value) for name, value in values.items()}


def _resolve_paths(file: Path, name: str, value: Any) -> Any:
    """Makes the paths in an option's value relative to the folder of the config file."""
    if isinstance(value, tuple):
        return tuple(_resolve_paths(file, name, each) for each in value)
    if isinstance(value, Path):
        return file.parent / value.expanduser()
    if name == "task" and value.startswith("@"):
        return f"@{file.parent / value[1:]}"
    if name in ("judge", "user_model"):
        return relative_to(file.parent, value)
    if name == "suite" and is_suite_name(value):
        return value
    is_path = name in ("agent", "suite") and bool({".", "/"} & set(value))
    if is_path or (name == "suite" and (file.parent / value).exists()):
        return str(file.parent / Path(value).expanduser())
    return value
