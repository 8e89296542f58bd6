"""A dataset on the Hugging Face Hub, fetched file by file and kept at one revision."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from multiprocessing.pool import ThreadPool
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field, ValidationError

from askfirst.core.errors import SetupError
from askfirst.core.files import write_atomically
from askfirst.core.types.record import Record

WORKERS = 4
CONNECT_TIMEOUT_S = 10


class Pin(Record):
    """The revision that was current at the first download, and what we have listed of it."""

    revision: str = Field(pattern=r"^[0-9a-f]{40}$")
    listings: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Hub:
    """Uses the network only for what the cache lacks, and never without `download`.

    The client does the waiting after a 429, and moves a file into the cache only once it is whole.
    """

    def __init__(self, repo: str, *, download: bool = True) -> None:
        self.name = repo
        self._download = download
        self._folder = user_cache_path("askfirst") / "hub" / f"datasets--{repo.replace('/', '--')}"
        self._pin = self._read_pin()

    @property
    def revision(self) -> str | None:
        return self._pin.revision if self._pin else None

    def files(self, folder: str) -> tuple[str, ...]:
        """The path of every file under a folder."""
        if self._pin and folder in self._pin.listings:
            return self._pin.listings[folder]
        with self._online("the selected tasks' files") as pin:
            from huggingface_hub import HfApi, RepoFile

            tree = HfApi(_endpoint()).list_repo_tree(
                self.name, folder, recursive=True, revision=pin.revision, repo_type="dataset"
            )
            paths = tuple(entry.path for entry in tree if isinstance(entry, RepoFile))
            self._save_pin(Pin(revision=pin.revision, listings=pin.listings | {folder: paths}))
        return paths

    def entries(self, folder: str) -> tuple[str, ...]:
        """The names directly in a folder, or none if it is absent. A folder's ends in a slash."""
        listing = f"{folder}/*"
        if self._pin and listing in self._pin.listings:
            return self._pin.listings[listing]
        with self._online("the selected tasks' files") as pin:
            from huggingface_hub import HfApi, RepoFolder
            from huggingface_hub.errors import RemoteEntryNotFoundError

            tree = HfApi(_endpoint()).list_repo_tree(
                self.name, folder, revision=pin.revision, repo_type="dataset"
            )
            try:
                names = tuple(
                    entry.path.rpartition("/")[2] + "/" * isinstance(entry, RepoFolder)
                    for entry in tree
                )
            except RemoteEntryNotFoundError:
                names = ()
            self._save_pin(Pin(revision=pin.revision, listings=pin.listings | {listing: names}))
        return names

    def fetch(self, paths: Iterable[str]) -> dict[str, Path]:
        """Where each of these files is on disk: all of them, or an error."""
        wanted = list(dict.fromkeys(paths))
        if missing := [path for path in wanted if not (self._pin and self._local(path).exists())]:
            more = f" and {len(missing) - 1} more" if missing[1:] else ""
            with self._online(missing[0] + more) as pin:
                self._save_pin(pin)
                self._get(missing)
        return {path: self._local(path) for path in wanted}

    def _get(self, paths: list[str]) -> None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars
        from rich.console import Console
        from rich.progress import track

        def get(path: str) -> None:
            hf_hub_download(
                self.name,
                path,
                repo_type="dataset",
                revision=self.revision,
                cache_dir=self._folder.parent,
                endpoint=_endpoint(),
            )

        title = f"Downloading {len(paths)} file{'s' if paths[1:] else ''} of {self.name}"
        # This pool's threads are daemons, so Ctrl-C need not sit out a rate limit.
        with disable_progress_bars(), ThreadPool(WORKERS) as pool:
            downloads = pool.imap_unordered(get, paths)
            list(track(downloads, title, total=len(paths), console=Console(stderr=True)))

    @contextmanager
    def _online(self, needed: str) -> Iterator[Pin]:
        if not self._download:
            raise SetupError(
                f"{self.name} is not yet on this machine. A real run will download {needed} "
                f"from the Hugging Face Hub to {self._folder}, unless --data-dir names a copy."
            )
        from httpx2 import HTTPError

        try:
            revision = self._remote_revision
            yield self._pin or Pin(revision=revision)
        except (HTTPError, OSError) as error:
            cause = " ".join(str(error.__cause__ or error).split("\n")[0].split()).rstrip(".")
            raise SetupError(
                f"Cannot download {self.name} from {_endpoint()}: {cause}. What has arrived is "
                f"kept in {self._folder}. Run the command again, or name a copy with --data-dir."
            ) from error

    @cached_property
    def _remote_revision(self) -> str:
        """The revision, asked for directly: the client retries a dead host for half a minute."""
        from huggingface_hub.utils import (  # type: ignore[attr-defined]
            build_hf_headers,
            hf_raise_for_status,
            http_backoff,
        )

        response = http_backoff(
            "GET",
            f"{_endpoint()}/api/datasets/{self.name}/revision/{self.revision or 'main'}",
            params={"expand": "sha"},
            headers=build_hf_headers(),
            timeout=CONNECT_TIMEOUT_S,
            retry_on_exceptions=(),
        )
        hf_raise_for_status(response)
        try:
            return Pin(revision=response.json()["sha"]).revision
        except (ValueError, LookupError, TypeError):
            raise ConnectionError("what answers there is not a Hugging Face Hub") from None

    def _local(self, path: str) -> Path:
        return self._folder / "snapshots" / str(self.revision) / path

    def _read_pin(self) -> Pin | None:
        try:
            return Pin.model_validate_json((self._folder / "pin.json").read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            raise SetupError(
                f"The cache of {self.name} is unreadable. Delete {self._folder} to start afresh."
            ) from error

    def _save_pin(self, pin: Pin) -> None:
        write_atomically(self._folder / "pin.json", pin.model_dump_json())
        self._pin = pin


def _endpoint() -> str:
    """The client reads this variable once, at import, which may be before `.env` is loaded."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
