"""A minimal MCP client for askfirst's server, which sends each request as one stateless POST.

The SDK's client, with its sessions and streams, took a third of a worker's CPU and memory.
"""

import asyncio
import itertools
from collections.abc import Mapping
from typing import Any

import aiohttp
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from askfirst.core.errors import AskfirstError
from askfirst.harnesses.agent import EpisodeHandle

PROTOCOL_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": PROTOCOL_VERSION,
    "io.modelcontextprotocol/clientInfo": {"name": "askfirst", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}
_PARSE_ERROR, _INVALID_REQUEST, _TOO_LARGE = -32700, -32600, 413


class Disconnected(AskfirstError):
    """The MCP server could not be reached, which is not the agent's fault."""


class TextContent(BaseModel):
    text: str


class ToolResult(BaseModel):
    content: list[TextContent] = []
    is_error: bool = Field(default=False, alias="isError")


class _RpcError(BaseModel):
    code: int
    message: str


class _Response(BaseModel):
    result: ToolResult = ToolResult()
    error: _RpcError | None = None


def connections() -> aiohttp.ClientSession:
    """An HTTP session for clients to share. It has no timeout, since a persona may be slow."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


class Client:
    def __init__(self, handle: EpisodeHandle, http: aiohttp.ClientSession) -> None:
        self._url = handle.url
        self._http = http
        self._ids = itertools.count(1)
        self._in_order = asyncio.Lock()
        """Concurrent requests could overtake each other, and change which ones fit the budget."""
        self._headers = {
            "Authorization": f"Bearer {handle.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Mcp-Protocol-Version": PROTOCOL_VERSION,
        }

    async def list_tools(self) -> None:
        """Lists the tools, only so that the server records that the agent has connected."""
        if (result := await self._request("tools/list", {}, {})).is_error:
            raise Disconnected(f"The MCP request tools/list failed: {result.content[0].text}")

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        params = {"name": name, "arguments": arguments}
        return await self._request("tools/call", params, {"Mcp-Name": name})

    async def _request(
        self, method: str, params: Mapping[str, Any], routing: Mapping[str, str]
    ) -> ToolResult:
        request = {"id": next(self._ids), "method": method, "params": {**params, "_meta": _META}}
        try:
            body = to_json({"jsonrpc": "2.0", **request}, inf_nan_mode="null")
        except PydanticSerializationError as error:
            return _refusal(f"The call cannot be sent as JSON. {error}")
        headers = {**self._headers, "Mcp-Method": method, **routing}
        failed = f"The MCP request {method} failed"
        try:
            async with (
                self._in_order,
                self._http.post(self._url, headers=headers, data=body) as reply,
            ):
                status, content = reply.status, await reply.read()
        except aiohttp.ClientError as error:
            raise Disconnected(f"{failed}: {error}") from error
        # A bad call is a refusal. As an infrastructure error, it would get the agent a retry.
        if status == _TOO_LARGE:
            return _refusal("The call is too large. Send less.")
        try:
            response = _Response.model_validate_json(content)
        except ValidationError:
            raise Disconnected(f"{failed} with HTTP status {status}.") from None
        if response.error is None:
            return response.result
        if response.error.code in (_PARSE_ERROR, _INVALID_REQUEST):
            return _refusal(response.error.message)
        raise Disconnected(f"{failed}: {response.error.message}")


def _refusal(reason: str) -> ToolResult:
    return ToolResult(content=[TextContent(text=reason)], isError=True)
