"""Gets a dataset's files from the Hugging Face Hub, at one fixed revision, or from a local copy."""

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
    """The revision that was current at the first download, and its cached folder listings."""

    revision: str = Field(pattern=r"^[0-9a-f]{40}$")
    listings: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Hub:
    """A dataset on the Hub. Uses the network only for what the cache lacks, and with `download`.

    `huggingface_hub` waits after a rate limit, and caches a file only once it is complete.
    `suggest_data_dir` is whether error messages may mention --data-dir.
    """

    def __init__(self, repo: str, *, download: bool = True, suggest_data_dir: bool = True) -> None:
        self.name = repo
        self._download = download
        self._suggest_data_dir = suggest_data_dir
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
        """The names directly in a folder, or none if it is absent. Subfolders end in a slash."""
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
                    entry.path.rpartition("/")[2] + ("/" if isinstance(entry, RepoFolder) else "")
                    for entry in tree
                )
            except RemoteEntryNotFoundError:
                names = ()
            self._save_pin(Pin(revision=pin.revision, listings=pin.listings | {listing: names}))
        return names

    def fetch(self, paths: Iterable[str]) -> dict[str, Path]:
        """The local path of each file. Raises SetupError unless all of them can be had."""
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
        # This pool's threads are daemons, so Ctrl-C does not wait for a rate limit to pass.
        with disable_progress_bars(), ThreadPool(WORKERS) as pool:
            downloads = pool.imap_unordered(get, paths)
            list(track(downloads, title, total=len(paths), console=Console(stderr=True)))

    @contextmanager
    def _online(self, needed: str) -> Iterator[Pin]:
        if not self._download:
            hint = ", unless --data-dir names a copy" if self._suggest_data_dir else ""
            raise SetupError(
                f"{self.name} is not yet on this machine. A real run will download {needed} "
                f"from the Hugging Face Hub to {self._folder}{hint}."
            )
        from httpx2 import HTTPError

        try:
            revision = self._remote_revision
            yield self._pin or Pin(revision=revision)
        except (HTTPError, OSError) as error:
            cause = " ".join(str(error.__cause__ or error).split("\n")[0].split()).rstrip(".")
            hint = ", or name a copy with --data-dir" if self._suggest_data_dir else ""
            if _access_denied(error):
                raise SetupError(
                    f"{self.name} is gated or private, and the Hub gave no access ({cause}). "
                    f"Check the name, and accept its terms at {_endpoint()}/datasets/{self.name}. "
                    f"Then set HF_TOKEN to a token that may read gated repositories{hint}."
                ) from error
            raise SetupError(
                f"Cannot download {self.name} from {_endpoint()}: {cause}. What has arrived is "
                f"kept in {self._folder}. Run the command again{hint}."
            ) from error

    @cached_property
    def _remote_revision(self) -> str:
        """Requested directly, since `huggingface_hub` would retry a dead host for half a minute."""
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


class LocalCopy:
    """A dataset in the folder that --data-dir names. It has the same methods as `Hub`."""

    revision = None

    def __init__(self, root: Path, repo: str) -> None:
        self.name = str(root)
        self._root = root.expanduser()
        if not self._root.is_dir():
            raise SetupError(f"{root} is not a folder. Give --data-dir a copy of {repo}.")

    def files(self, folder: str) -> tuple[str, ...]:
        """The path of every OWNER/NAME/FILE.json under a folder."""
        found = self._root.glob(f"{folder}/*/*/*.json")
        return tuple(path.relative_to(self._root).as_posix() for path in found)

    def entries(self, folder: str) -> tuple[str, ...]:
        found = (self._root / folder).glob("*")
        return tuple(f"{path.name}/" if path.is_dir() else path.name for path in found)

    def fetch(self, paths: Iterable[str]) -> dict[str, Path]:
        return {path: self._root / path for path in paths}


def open_dataset(repo: str, data_dir: Path | None, *, download: bool) -> Hub | LocalCopy:
    return LocalCopy(data_dir, repo) if data_dir else Hub(repo, download=download)


def _access_denied(error: BaseException) -> bool:
    """`huggingface_hub` wraps the 403 for a token with too few rights in another error."""
    from huggingface_hub.errors import HfHubHTTPError

    return any(
        isinstance(each, HfHubHTTPError) and each.response.status_code in (401, 403)
        for each in (error, error.__cause__)
    )


def _endpoint() -> str:
    """`huggingface_hub` reads this only once, at import, which may be before `.env` is loaded."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
