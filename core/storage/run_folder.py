"""Reads and writes a run folder, which holds all that is needed to resume, judge and report."""

import json
import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from askfirst.core.errors import UsageError
from askfirst.core.files import write_atomically
from askfirst.core.secrets import redact
from askfirst.core.storage.claims import claim
from askfirst.core.storage.open_episodes import OpenEpisodes
from askfirst.core.storage.prompt_store import PromptStore, current_texts, without_presets
from askfirst.core.storage.spend_log import PendingCosts, SpendLog, entry_of
from askfirst.core.storage.summary_index import SummaryIndex
from askfirst.core.storage.task_store import TaskStore
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import FORMAT, Plan, Slot
from askfirst.core.types.summary import Summary
from askfirst.core.version import askfirst_version

log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tasks = TaskStore(path)
        self.open_episodes = OpenEpisodes(path)
        self.spend_log = SpendLog(path / "spend.jsonl")
        self.pending_costs = PendingCosts(path / "tabs.jsonl")
        self.index = SummaryIndex(path)
        self._prompts = PromptStore(path)
        self.damaged: set[Path] = set()
        self._rehearsal: bool | None = None
        self._scanned = False
        self._renamed: dict[Slot, str] = {}
        self._warned_of: set[str] = set()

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
                f"{file} is damaged or was not written by askfirst. Restore it, or move it "
                "away and run the original command again: the stored episodes will be kept."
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
        with self._lock():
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
        if not self._scanned:
            # A renamed file is found only by looking at them all.
            deque(self.summaries(), maxlen=0)
        episode = self._read(self.episode_file(arm, task, repeat))
        if episode and episode.slot == (arm, task, repeat) and self._admits(episode.rehearsal):
            return episode
        return None

    def save(self, episode: Episode) -> None:
        file = self.episode_file(*episode.slot)
        if file in self.damaged:
            self.damaged.remove(file)
            (self.path / "damaged").mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                file.replace(self.path / "damaged" / file.name)
        write_atomically(file, redact(episode.model_dump_json(indent=1)))

    def episodes(self) -> Iterator[Episode]:
        for file in sorted(self.episode_file(*summary.slot) for summary in self.summaries()):
            if episode := self._read(file):
                yield episode

    def summaries(self) -> Iterator[Summary]:
        """A summary of each episode, in no particular order."""
        found: dict[Slot, str] = {}
        others: dict[str, Summary] = {}
        for name, summary in self.index.summaries(self._read):
            if not self._admits(summary.rehearsal):
                self._warn(name, "is left out, since rehearsals and real results never mix.")
            elif name == summary.slot.file_name:
                found[summary.slot] = name
                yield summary
            else:
                others[name] = summary
        for name, summary in sorted(others.items()):
            if summary.slot not in found:
                found[summary.slot] = self._renamed[summary.slot] = name
                yield summary
            else:
                self._warn(
                    name,
                    f"is a second copy of the episode in {found[summary.slot]}, which is counted "
                    "once. Delete the one that you do not want.",
                )
        self._scanned = True

    def restore_spend_log(self, stored_calls: int) -> None:
        """Adds to the spend log any calls that the episodes hold and the log lacks."""
        self.spend_log.total()
        if stored_calls <= self.spend_log.calls:
            return
        with self._lock():
            restored = self.spend_log.restore(
                entry_of(episode.arm.id, call)
                for episode in self.episodes()
                for call in episode.all_calls
            )
        if restored:
            log.warning(
                "%s lacked %d calls, which were restored from the episodes.",
                self.spend_log.file,
                restored,
            )

    def claim(self, arm: str, task: str, repeat: int) -> AbstractContextManager[bool]:
        """Tries to lock an episode. Yields False if another process or thread is working on it."""
        return claim(self.path / "locks", f"{arm} {task} {repeat}")

    def claim_client(self, arm: str, client: str) -> AbstractContextManager[bool]:
        """Tries to lock a client of `askfirst serve`, for one tool call."""
        return claim(self.path / "locks", f"client {arm} {client}")

    def episode_file(self, arm: str, task: str, repeat: int) -> Path:
        if not (name := self._renamed.get(Slot(arm, task, repeat))):
            name = Slot(arm, task, repeat).file_name
            while name in self._renamed.values():
                # Another episode's only file was given this name.
                name = f"_{name}"
        return self.path / "episodes" / name

    def _admits(self, rehearsal: bool) -> bool:
        if self._rehearsal is None and self.exists:
            self._rehearsal = self.plan().rehearsal
        return self._rehearsal in (None, rehearsal)

    def _warn(self, name: str, problem: str) -> None:
        if name not in self._warned_of:
            self._warned_of.add(name)
            log.warning("%s %s", self.path / "episodes" / name, problem)

    def _lock(self) -> FileLock:
        return FileLock(self.path / "locks" / "run.lock")

    def _read(self, file: Path) -> Episode | None:
        try:
            return Episode.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            if file not in self.damaged:
                self.damaged.add(file)
                self._warn(
                    file.name,
                    "is damaged, so it is left out. Resuming runs it again, unless another file "
                    "holds its episode.",
                )
            return None
