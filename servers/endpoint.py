"""One HTTP port for any number of episodes. A bearer token picks the episode."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from askfirst.core.loopback import serve

_LOCAL = ["127.0.0.1:*", "localhost:*", "[::1]:*"]
_LOCAL_ONLY = TransportSecuritySettings(
    allowed_hosts=_LOCAL, allowed_origins=[f"http://{host}" for host in _LOCAL]
)


class Endpoint:
    url: str

    def __init__(self) -> None:
        self._episodes: dict[str, StreamableHTTPSessionManager] = {}

    @asynccontextmanager
    async def offer(self, server: Server[Any]) -> AsyncIterator[str]:
        """Serve an episode, and yield its token."""
        token = secrets.token_hex(24)
        sessions = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, security_settings=_LOCAL_ONLY
        )
        async with sessions.run():
            self._episodes[token] = sessions
            try:
                yield token
            finally:
                del self._episodes[token]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scope["path"].rstrip("/") != "/mcp":
            await PlainTextResponse("The MCP endpoint is /mcp.", 404)(scope, receive, send)
        elif scheme.lower() == "bearer" and (sessions := self._episodes.get(token.strip())):
            await sessions.handle_request(scope, receive, send)
        else:
            refusal = "Send this episode's token as `Authorization: Bearer TOKEN`."
            challenge = {"WWW-Authenticate": "Bearer"}
            await PlainTextResponse(refusal, 401, challenge)(scope, receive, send)


@asynccontextmanager
async def listening(port: int = 0) -> AsyncIterator[Endpoint]:
    endpoint = Endpoint()
    async with serve(endpoint, port=port) as address:
        endpoint.url = f"{address}/mcp"
        yield endpoint
