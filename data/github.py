"""Downloads one file of a GitHub repository at a fixed commit, and caches it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from askfirst.core.errors import SetupError, UsageError

TIMEOUT_S = 30


@dataclass(frozen=True)
class PinnedFile:
    repo: str
    commit: str
    path: str

    @property
    def cached(self) -> Path:
        return user_cache_path("askfirst") / "github" / self.repo / self.commit / self.path

    @property
    def url(self) -> str:
        host = os.environ.get("ASKFIRST_GITHUB_ENDPOINT") or "https://raw.githubusercontent.com"
        return f"{host.rstrip('/')}/{self.repo}/{self.commit}/{self.path}"

    def download(self, check: Callable[[Path], object]) -> None:
        """Caches the file, unless `check` raises a UsageError for what arrived."""
        import httpx2

        advice = f"Run the command again, or give --data-dir a clone of {self.repo}."
        try:
            response = httpx2.get(self.url, timeout=TIMEOUT_S, follow_redirects=True)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise SetupError(f"Cannot download {self.url}: {cause}. {advice}") from error
        if not response.is_success:
            raise SetupError(f"Cannot download {self.url}: HTTP {response.status_code}. {advice}")
        self.cached.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.cached.parent) as folder:
            arrived = Path(folder, self.cached.name)
            arrived.write_bytes(response.content)
            try:
                check(arrived)
            except UsageError as error:
                raise SetupError(
                    f"What arrived from {self.url} is incomplete, or is another file. {advice}"
                ) from error
            arrived.replace(self.cached)
