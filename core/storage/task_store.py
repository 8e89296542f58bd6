"""Stores a run's tasks, keys included. Data that many tasks share is stored once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter

from askfirst.core.errors import UsageError
from askfirst.core.files import file_name, write_atomically
from askfirst.core.types.arm import Arm
from askfirst.core.types.record import digest
from askfirst.core.types.task import BuildKey, Item, Rows, Task

_SHARED: dict[str, TypeAdapter[Any]] = {
    "rows": TypeAdapter(Rows),
    "priors": TypeAdapter(tuple[dict[str, str], ...]),
    "checklist": TypeAdapter(tuple[Item, ...]),
}


class TaskStore:
    def __init__(self, run: Path) -> None:
        self._run = run
        self._part = lru_cache(maxsize=256)(self._read_part)
        self._named: dict[tuple[str, int], tuple[object, str]] = {}

    def has(self, arm: Arm, task: str) -> bool:
        return self._file(arm, task).exists()

    def put_files(self, task: Task) -> None:
        """Stores a build task's repository, hidden tests and solution, unless they are there."""
        for tree in task.key.trees.values() if isinstance(task.key, BuildKey) else ():
            if tree.archive and not self._archive(tree.digest).exists():
                write_atomically(self._archive(tree.digest), tree.archive.read_bytes())

    def get(self, arm: Arm, task: str) -> Task:
        with self._content(arm, task) as content:
            parts = {part: self._part(part, name) for part, name in content["shared"].items()}
            content["brief"]["checklist"] = parts.pop("checklist")
            for part in ("repo", "tests", "solution"):
                if tree := content["key"].get(part):
                    tree["archive"] = self._archive(tree["digest"])
            return Task.model_validate(content | parts)

    def checklist(self, arm: Arm, task: str) -> tuple[Item, ...]:
        """Unlike `get`, this does not read the priors, which may be large."""
        with self._content(arm, task) as content:
            return cast(tuple[Item, ...], self._part("checklist", content["shared"]["checklist"]))

    @contextmanager
    def _content(self, arm: Arm, task: str) -> Iterator[dict[str, Any]]:
        """The task's file. A fault in it, or in a part that is read meanwhile, is a UsageError."""
        try:
            yield json.loads(self._file(arm, task).read_bytes())
        except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise UsageError(
                f"The stored task {task} is missing or damaged. Delete {self._run / 'tasks'} and "
                "run the original command again, which writes it anew."
            ) from error

    def put(self, arm: Arm, task: Task) -> None:
        parts = {"rows": task.rows, "priors": task.priors, "checklist": task.brief.checklist}
        content = task.model_dump(
            mode="json", exclude={"rows": True, "priors": True, "brief": {"checklist"}}
        )
        content["shared"] = {part: self._put_part(part, value) for part, value in parts.items()}
        write_atomically(self._file(arm, task.id), json.dumps(content, indent=1))

    def _put_part(self, part: str, value: object) -> str:
        """Stores a shared part and returns its hash.

        Cached by identity, as large parts are slow to dump.
        """
        if (part, id(value)) not in self._named:
            text = _SHARED[part].dump_json(value).decode()
            write_atomically(self._part_file(part, digest(text)), text)
            self._named[part, id(value)] = value, digest(text)
        return self._named[part, id(value)][1]

    def _read_part(self, part: str, name: str) -> object:
        return _SHARED[part].validate_json(self._part_file(part, name).read_bytes())

    def _archive(self, digest: str) -> Path:
        return self._run / "tasks" / "shared" / f"files-{file_name(digest)}.tar.gz"

    def _part_file(self, part: str, name: str) -> Path:
        return self._run / "tasks" / "shared" / f"{part}-{name}.json"

    def _file(self, arm: Arm, task: str) -> Path:
        return self._run / "tasks" / f"{file_name(f'{arm.suite}/{arm.opening}/{task}')}.json"
