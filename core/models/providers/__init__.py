"""The table of model providers. Each provider's module is imported only when it is used."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol
from urllib.parse import urlsplit

from askfirst.core.models.backend import Backend


@dataclass(frozen=True)
class Provider:
    prefix: str
    module: str
    """The module in this package that defines `connect(endpoint) -> Connection`."""
    price_provider: str
    """Its id in genai-prices."""
    families: tuple[str, ...]
    """The prefixes of its models' names."""
    key: tuple[str, ...] = ()
    """The variables that may hold its key. The first one set is used, as for project and region."""
    project: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    base_path: str = ""
    """What its SDK expects after the host in a base URL."""
    url_variable: str = ""
    """The environment variable that overrides its SDK's base URL."""


PROVIDERS = (
    Provider(
        "anthropic",
        "claude",
        "anthropic",
        ("claude",),
        key=("ANTHROPIC_API_KEY",),
        url_variable="ANTHROPIC_BASE_URL",
    ),
    Provider(
        "openai",
        "chat_completions",
        "openai",
        ("gpt", "o3"),
        key=("OPENAI_API_KEY",),
        base_path="/v1",
        url_variable="OPENAI_BASE_URL",
    ),
    Provider(
        "gemini",
        "gemini",
        "google",
        ("gemini",),
        key=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        url_variable="GOOGLE_GEMINI_BASE_URL",
    ),
    Provider(
        "vertex",
        "claude",
        "google",
        ("claude",),
        project=("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
        region=("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
        base_path="/v1",
        url_variable="ANTHROPIC_VERTEX_BASE_URL",
    ),
    Provider(
        "vertex",
        "gemini",
        "google",
        ("gemini",),
        project=("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"),
        region=("GOOGLE_CLOUD_LOCATION",),
        url_variable="GOOGLE_VERTEX_BASE_URL",
    ),
)


@dataclass(frozen=True)
class ProviderEndpoint:
    """A provider's address and credentials. If `project` is set, the provider is Vertex AI."""

    provider: Provider
    key: str | None = field(default=None, repr=False)
    """On Vertex AI, an access token to use in place of the Google login."""
    url: str | None = None
    """None means the provider's default URL."""
    project: str | None = None
    region: str = "global"
    compatible: bool = False
    """Whether this is a third-party server that implements the provider's API."""

    @property
    def local(self) -> bool:
        """Whether the server is on this machine, and so must be reached without a proxy."""
        return urlsplit(self.url or "").hostname in ("127.0.0.1", "localhost", "::1")


class Connection(Backend, Protocol):
    async def close(self) -> None: ...


def connect(endpoint: ProviderEndpoint) -> Connection:
    module = import_module(f"{__name__}.{endpoint.provider.module}")
    connection: Connection = module.connect(endpoint)
    return connection
