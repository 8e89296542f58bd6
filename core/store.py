"""The run folder, which alone is enough to resume, judge again and report."""

import fcntl
import json
import logging
import os
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from askfirst.core.episodes import Episode
from askfirst.core.errors import UsageError
from askfirst.core.files import file_name, write_atomically
from askfirst.core.index import Index
from askfirst.core.ledger import Ledger
from askfirst.core.plans import FORMAT, Plan
from askfirst.core.prompt_store import PromptStore, current_texts, without_presets
from askfirst.core.records import digest
from askfirst.core.secrets import redact
from askfirst.core.summaries import Summary
from askfirst.core.tabs import Tabs
from askfirst.core.task_shelf import TaskShelf
from askfirst.core.version import askfirst_version

log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tasks = TaskShelf(path)
        self.ledger = Ledger(path / "spend.jsonl")
        self.tabs = Tabs(path / "tabs.jsonl")
        self.index = Index(path)
        self._prompts = PromptStore(path)
        self.damaged: set[Path] = set()

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def plan(self) -> Plan:
        file = self.path / "run.json"
        if not self.exists:
            raise UsageError(f"{self.path} is no run folder: it has no run.json. Check the path.")
        try:
            content = json.loads(file.read_bytes())
            if content["format"] > FORMAT:
                raise UsageError(
                    f"{self.path} has format {content['format']}, and this askfirst reads up to "
                    f"format {FORMAT}. Upgrade askfirst."
                )
            return Plan.model_validate(content)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UsageError(
                f"{file} is damaged or is not ours. Restore it, or move it away and run the "
                "original command again: the stored episodes will be kept."
            ) from error

    def texts(self) -> dict[str, str]:
        """The prompts and presets that the run began with, by id."""
        return self._prompts.read(self.plan().askfirst_version if self.exists else None)

    def prompts(self) -> dict[str, str]:
        return without_presets(self.texts())

    def extend(
        self,
        plan: Plan,
        *,
        new_texts: Mapping[str, str] | None = None,
        replaced_texts: Mapping[str, str] | None = None,
    ) -> None:
        """Add to the plan. Nothing is ever taken out of it.

        The packaged prompts and `new_texts` are stored under the ids that have no text yet.
        """
        with FileLock(self.path / "locks" / "run.lock"):
            texts = {
                **current_texts(),
                **(new_texts or {}),
                **self.texts(),
                **(replaced_texts or {}),
            }
            self._prompts.write(texts)
            if self.exists:
                whole = self.plan().extended(plan)
            else:
                whole = plan.model_copy(update={"askfirst_version": askfirst_version()})
            write_atomically(self.path / "run.json", whole.model_dump_json(indent=1))

    def episode(self, arm: str, task: str, repeat: int) -> Episode | None:
        return self._read(self.episode_file(arm, task, repeat))

    def save(self, episode: Episode) -> None:
        file = self.episode_file(episode.arm.id, episode.task, episode.repeat)
        if file in self.damaged:
            self.damaged.remove(file)
            (self.path / "damaged").mkdir(exist_ok=True)
            file.replace(self.path / "damaged" / file.name)
        write_atomically(file, redact(episode.model_dump_json(indent=1)))

    def episodes(self) -> Iterator[Episode]:
        for file in sorted((self.path / "episodes").glob("[!.]*.json")):
            if episode := self._read(file):
                yield episode

    def summaries(self) -> Iterator[Summary]:
        """In no particular order."""
        return self.index.summaries(self._read)

    @contextmanager
    def claim(self, arm: str, task: str, repeat: int) -> Iterator[bool]:
        """Whether this process may work on an episode. A claim dies with its process.

        Each episode is one byte of one file, so a large run leaves no heap of lock files.
        """
        byte = int(digest(f"{arm} {task} {repeat}")[:14], 16)
        try:
            fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
        except (BlockingIOError, PermissionError):
            yield False
            return
        try:
            yield True
        finally:
            fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, byte)

    @cached_property
    def _claims(self) -> int:
        (self.path / "locks").mkdir(exist_ok=True)
        file = os.open(self.path / "locks" / "episodes.lock", os.O_RDWR | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, file)
        return file

    def episode_file(self, arm: str, task: str, repeat: int) -> Path:
        return self.path / "episodes" / f"{file_name(task)}.{arm}.{repeat}.json"

    def _read(self, file: Path) -> Episode | None:
        try:
            return Episode.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            if file not in self.damaged:
                self.damaged.add(file)
                log.warning("%s is damaged, so it is left out. Resuming runs it again.", file)
            return None
