"""Opens a `Model` from its name and settings. A provider's SDK is imported only when needed."""

import os
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Self

import anyio

from askfirst.core.errors import SetupError
from askfirst.core.gc_tuning import freeze_existing_objects
from askfirst.core.models import prices
from askfirst.core.models.effort import check_effort
from askfirst.core.models.model import MAX_TOKENS, TIMEOUT_S, Model, ModelSettings
from askfirst.core.models.names import ModelName, read_name
from askfirst.core.models.providers import Connection, ProviderEndpoint, connect
from askfirst.core.models.retries import RateLimitGate
from askfirst.core.secrets import read_key
from askfirst.core.types.call import Effort, Usage
from askfirst.core.types.record import Record


class ModelSpec(Record):
    """A model's name and settings, which can be sent to another process. It holds no API key."""

    name: str
    temperature: float | None = None
    effort: Effort | None = None
    """None leaves the amount of reasoning to the provider."""
    max_tokens: int = MAX_TOKENS
    timeout: float = TIMEOUT_S
    key_env: str | None = None
    """The variable that holds the key of an `openai/NAME@URL` server. Other models ignore it."""
    price: tuple[float, float] | None = None
    """USD per million input and output tokens, in place of the list price."""
    rehearsal_url: str | None = None
    """Talk to this rehearsal API instead, with no real key and at no cost."""


def check_name(name: str) -> None:
    """Raise UsageError unless the name is a valid model name."""
    read_name(name)


def missing_setup(spec: ModelSpec) -> str | None:
    """What the user has to set before this model can be called."""
    name = read_name(spec.name)
    if spec.rehearsal_url:
        return None
    if name.url and spec.key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", spec.key_env):
        return f"{spec.name} needs --key-env to name a variable, such as MY_API_KEY, not its value"
    keys = _key_variables(spec, name)
    for variables in (keys, name.provider.project):
        if variables and not _first_set(variables):
            return f"{spec.name} needs {variables[0]}: set it or put it in .env"
    if not re.fullmatch(r"[ -~]*", _key(keys) or ""):
        return f"{spec.name} needs a plain key in {keys[0]}: remove curly quotes or line breaks"
    login = name.provider.project and os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
    if login and not Path(login).is_file():
        return f"{spec.name} needs a login: GOOGLE_APPLICATION_CREDENTIALS names no file ({login})"
    return None


def price_known(spec: ModelSpec) -> bool:
    return bool(spec.rehearsal_url) or _cost(spec, read_name(spec.name))(Usage()) is not None


class Models:
    """The open models of one process. Those at one endpoint share a client and its rate limit."""

    def __init__(self, gate: Callable[[], RateLimitGate] = RateLimitGate) -> None:
        self._new_gate = gate
        self._connections: dict[ProviderEndpoint, tuple[Connection, RateLimitGate]] = {}
        self._models: dict[ModelSpec, Model] = {}
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._closing.aclose()

    def open(self, spec: ModelSpec) -> Model:
        """Return the model, without sending anything.

        Raise SetupError if a key or login is missing, and UsageError for a wrong effort.
        """
        if spec not in self._models:
            if missing := missing_setup(spec):
                raise SetupError(f"{missing}.")
            check_effort(spec.name, spec.effort, spec.max_tokens)
            name = read_name(spec.name)
            connection, gate = self._connect(_endpoint(spec, name))
            settings = ModelSettings(
                model=name.model,
                temperature=spec.temperature,
                effort=spec.effort,
                max_tokens=spec.max_tokens,
                timeout=spec.timeout,
                cost=_cost(spec, name),
                rehearsal=bool(spec.rehearsal_url),
                gate=gate,
            )
            self._models[spec] = Model(spec.name, connection, settings)
        return self._models[spec]

    def _connect(self, endpoint: ProviderEndpoint) -> tuple[Connection, RateLimitGate]:
        if endpoint not in self._connections:
            connection = connect(endpoint)
            self._closing.enter_context(freeze_existing_objects())
            self._closing.push_async_callback(connection.close)
            self._connections[endpoint] = connection, self._new_gate()
        return self._connections[endpoint]


def _endpoint(spec: ModelSpec, name: ModelName) -> ProviderEndpoint:
    provider = name.provider
    if spec.rehearsal_url:
        return ProviderEndpoint(
            provider,
            key="rehearsal",
            url=spec.rehearsal_url + ("/compatible/v1" if name.url else provider.base_path),
            project="rehearsal" if provider.project else None,
            compatible=bool(name.url),
        )
    return ProviderEndpoint(
        provider,
        key=_key(_key_variables(spec, name)),
        url=name.url,
        project=_first_set(provider.project),
        region=_first_set(provider.region) or "global",
        compatible=bool(name.url),
    )


def _cost(spec: ModelSpec, name: ModelName) -> Callable[[Usage | None], float | None]:
    if spec.price is not None:
        return partial(prices.at_given_price, spec.price)
    if name.url or spec.rehearsal_url:
        return lambda _: None
    return partial(
        prices.at_list_price,
        name.provider.price_provider,
        name.model,
        region=_endpoint(spec, name).region,
        on_vertex=bool(name.provider.project),
    )


def _key_variables(spec: ModelSpec, name: ModelName) -> tuple[str, ...]:
    if name.url:
        return (spec.key_env,) if spec.key_env else ()
    return name.provider.key


def _key(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, map(read_key, variables)), None)


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
