"""The providers. Each is a line in the table and a module, imported only when it is used."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol
from urllib.parse import urlsplit

from askfirst.core.models.backend import Backend


@dataclass(frozen=True)
class Provider:
    prefix: str
    module: str
    """Offers `connect(endpoint) -> Connection`."""
    price_provider: str
    """Its id in genai-prices."""
    families: tuple[str, ...]
    """How the names of its models begin."""
    key: tuple[str, ...] = ()
    """The variables that may hold its key; the first one set wins. Likewise project and region."""
    project: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    base_path: str = ""
    """What its SDK expects after the host in a base URL."""
    url_variable: str = ""
    """The variable by which its SDK can be sent to another address."""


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
    """Where a client connects, and as whom. With a project, that is Vertex AI."""

    provider: Provider
    key: str | None = field(default=None, repr=False)
    """On Vertex AI, an access token to use in place of the Google login."""
    url: str | None = None
    """None is the provider's own."""
    project: str | None = None
    region: str = "global"
    compatible: bool = False
    """Someone else's server, which only speaks the provider's wire format."""

    @property
    def local(self) -> bool:
        """On this machine, where a proxy named in the environment could not reach it."""
        return urlsplit(self.url or "").hostname in ("127.0.0.1", "localhost", "::1")


class Connection(Backend, Protocol):
    async def close(self) -> None: ...


def connect(endpoint: ProviderEndpoint) -> Connection:
    module = import_module(f"{__name__}.{endpoint.provider.module}")
    connection: Connection = module.connect(endpoint)
    return connection
