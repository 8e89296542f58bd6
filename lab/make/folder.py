"""Writes a generated suite's folder, and saves model replies and costs in its `.make/`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from askfirst.core.errors import UsageError
from askfirst.core.files import write_atomically
from askfirst.core.storage.spend_log import SpendEntry, SpendLog
from askfirst.core.types.record import Record, digest
from askfirst.lab.make.step import Rejected, Reply, Step


class Manifest(Record):
    command: str
    rehearsal: bool
    written: dict[str, tuple[str, ...]]
    """Hashes of the generated content of each file. Any other content is a user's edit."""


class SavedReply(Record):
    model: str
    cost_usd: float | None
    reply: dict[str, Any] | None = None
    rejection: str | None = None


class SuiteFolder:
    def __init__(self, path: Path, command: str, *, rehearsal: bool) -> None:
        """Raises UsageError if work in this folder could destroy something. Writes nothing."""
        self.path = path
        self._command, self._rehearsal = command, rehearsal
        self._state_folder = path / ".make"
        self._replies = self._state_folder / ("rehearsal" if rehearsal else "replies")
        self.spend_log = SpendLog(self._state_folder / "ledger.jsonl")
        self._refuse_edited(self._manifest().written)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._state_folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._state_folder / "lock").acquire(timeout=0)
        except Timeout:
            raise UsageError(f"Another command is making {self.path}. Wait for it.") from None
        with lock:
            self._write_manifest(self._manifest().written)
            self.spend_log.total()
            if not self.spend_log.calls:
                self.spend_log.restore(self._costs_of_saved_replies())
            yield

    def _costs_of_saved_replies(self) -> Iterator[SpendEntry]:
        for file in self._replies.glob("*.json"):
            with suppress(ValidationError):
                saved = SavedReply.model_validate_json(file.read_bytes())
                yield "restored", "judge", None, None, None, saved.cost_usd

    def load_reply(self, step: Step[Reply]) -> tuple[Reply | Rejected, float | None] | None:
        """The saved reply or rejection, and its cost. None if it is absent, damaged or invalid."""
        try:
            saved = SavedReply.model_validate_json(
                (self._replies / f"{step.key}.json").read_bytes()
            )
            if saved.rejection:
                return Rejected(saved.rejection), saved.cost_usd
            reply = type(step.stand_in).model_validate(saved.reply)
            step.check(reply)
        except (FileNotFoundError, ValueError):
            return None
        return reply, saved.cost_usd

    def save_reply(self, step: Step[Reply], outcome: Reply | Rejected, cost: float | None) -> None:
        if isinstance(outcome, Rejected):
            saved = SavedReply(model=step.model, cost_usd=cost, rejection=str(outcome))
        else:
            saved = SavedReply(
                model=step.model, cost_usd=cost, reply=outcome.model_dump(mode="json")
            )
        write_atomically(self._replies / f"{step.key}.json", saved.model_dump_json(indent=1))

    def publish(self, files: Mapping[str, str]) -> None:
        """Replaces the previously generated files.

        The hashes are saved first, so that after a crash no new file looks like a user's edit.
        """
        before = self._manifest().written
        self._refuse_edited(dict.fromkeys(files, ()) | before)
        hashes = {name: (digest(text),) for name, text in files.items()}
        self._write_manifest(
            before | {name: before.get(name, ()) + new for name, new in hashes.items()}
        )
        for name, text in files.items():
            write_atomically(self.path / name, text)
        for stale in (Path(name) for name in before if name not in files):
            (self.path / stale).unlink(missing_ok=True)
            with suppress(OSError):
                for emptied in stale.parents[:-1]:
                    (self.path / emptied).rmdir()
        self._write_manifest(hashes)

    def _write_manifest(self, written: Mapping[str, tuple[str, ...]]) -> None:
        manifest = Manifest(command=self._command, rehearsal=self._rehearsal, written=dict(written))
        write_atomically(self._state_folder / "mark.json", manifest.model_dump_json(indent=1))

    def _manifest(self) -> Manifest:
        try:
            manifest = Manifest.model_validate_json((self._state_folder / "mark.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            require_empty(self.path, but=self._state_folder.name)
            return Manifest(command=self._command, rehearsal=self._rehearsal, written={})
        if manifest.command != self._command:
            raise UsageError(
                f"{self.path} was made by `make {manifest.command}`. Name another folder."
            )
        if self._rehearsal and not manifest.rehearsal:
            raise UsageError(
                f"{self.path} holds a real suite, which a rehearsal would replace. "
                "Name another folder."
            )
        return manifest

    def _refuse_edited(self, written: Mapping[str, tuple[str, ...]]) -> None:
        for name, hashes in written.items():
            file = self.path / name
            if file.exists() and digest(file.read_bytes().decode(errors="replace")) not in hashes:
                raise UsageError(
                    f"{file} has been edited, and making the suite again would lose that. Move it "
                    f"away, or copy {self._state_folder} into a new folder and name that with "
                    "--out."
                )


def require_empty(folder: Path, but: str = "") -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a new or empty folder.")
    if {entry.name for entry in folder.glob("*")} - {but, ".DS_Store"}:
        raise UsageError(f"{folder} already holds files. Name a new or empty folder.")
