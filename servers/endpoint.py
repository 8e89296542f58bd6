"""Serves any number of episodes on one HTTP port. A bearer token selects the episode."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from askfirst.core.http_server import serve
from askfirst.servers.http_exchange import SCOPE_KEY, HttpExchange

_LOCAL = ["127.0.0.1:*", "localhost:*", "[::1]:*"]
_LOCAL_ONLY = TransportSecuritySettings(
    allowed_hosts=_LOCAL, allowed_origins=[f"http://{host}" for host in _LOCAL]
)


class _EpisodeApp:
    """Hands an episode's requests to the SDK, and applies their cancellations.

    A stateless SDK server cannot do that itself, since a cancellation is a request of its own.
    """

    def __init__(self, sessions: StreamableHTTPSessionManager) -> None:
        self._sessions = sessions
        self._open: set[HttpExchange] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = HttpExchange(scope, receive, send, on_cancel=self._cancel)
        self._open.add(exchange)
        try:
            await self._sessions.handle_request(
                {**scope, SCOPE_KEY: exchange}, exchange.receive, exchange.send
            )
        finally:
            self._open.remove(exchange)

    def _cancel(self, request_id: types.RequestId) -> None:
        for exchange in self._open:
            exchange.cancel(request_id)


class Endpoint:
    url: str

    def __init__(self, security: TransportSecuritySettings | None) -> None:
        self._security = security
        self._episodes: dict[str, _EpisodeApp] = {}

    @asynccontextmanager
    async def offer(self, server: Server[Any], token: str | None = None) -> AsyncIterator[str]:
        """Serve an episode or a suite, and yield its token: the given one, or a random one."""
        token = token or secrets.token_hex(24)
        sessions = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, security_settings=self._security
        )
        async with sessions.run():
            self._episodes[token] = _EpisodeApp(sessions)
            try:
                yield token
            finally:
                del self._episodes[token]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scope["path"].rstrip("/") != "/mcp":
            await PlainTextResponse("The MCP endpoint is /mcp.", 404)(scope, receive, send)
        elif scheme.lower() == "bearer" and (episode := self._episodes.get(token.strip())):
            await episode(scope, receive, send)
        else:
            refusal = "Send the token as `Authorization: Bearer TOKEN`."
            challenge = {"WWW-Authenticate": "Bearer"}
            await PlainTextResponse(refusal, 401, challenge)(scope, receive, send)


@asynccontextmanager
async def listening(host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[Endpoint]:
    """Opens the endpoint.

    Off loopback, host names cannot be listed, so only the token is checked.
    """
    endpoint = Endpoint(_LOCAL_ONLY if host in ("127.0.0.1", "localhost", "::1") else None)
    async with serve(endpoint, host, port) as address:
        endpoint.url = f"{address.replace('//0.0.0.0:', '//127.0.0.1:')}/mcp"
        yield endpoint
