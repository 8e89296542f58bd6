"""Keeps an HTTP request to the MCP endpoint alive while its response is slow, and notices cancels.

The SDK answers with plain JSON, and sends nothing until the result is ready. Its streaming mode
would break clients that read only JSON. So this module starts the response early, but only when the
result is late.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from mcp import types
from pydantic import AliasPath, BaseModel, Field, ValidationError
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

SCOPE_KEY = "askfirst.exchange"
_JSON, _EVENT_STREAM = "application/json", "text/event-stream"
_ACCEPTED = 202
"""The status of the response to a notification."""


class _Envelope(BaseModel):
    """The parts of a JSON-RPC message that matter here."""

    id: types.RequestId | None = None
    method: str = ""
    cancelled_id: types.RequestId | None = Field(
        None, validation_alias=AliasPath("params", "requestId")
    )
    progress_token: types.ProgressToken | None = Field(
        None, validation_alias=AliasPath("params", "_meta", "progressToken")
    )


class HttpExchange:
    """One HTTP request and its response. Its `receive` and `send` wrap those of the ASGI server."""

    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        on_cancel: Callable[[types.RequestId], None],
    ) -> None:
        """`on_cancel` is called if this request is a notification that cancels another."""
        self._scope = scope
        self._receive = receive
        self._send = send
        self._on_cancel = on_cancel
        self._body = b""
        self._cancelled = False
        self._disconnect: asyncio.Future[Message] | None = None
        self._begun_as: str | None = None
        """The content type, if the response was begun before its result was ready."""

    async def receive(self) -> Message:
        message = await self._receive()
        self._body += message.get("body", b"")
        return message

    async def send(self, message: Message) -> None:
        if message.get("status") == _ACCEPTED:
            notice = self._envelope()
            if notice.method == "notifications/cancelled" and notice.cancelled_id is not None:
                self._on_cancel(notice.cancelled_id)
        if self._begun_as and message["type"] == "http.response.start":
            return
        if self._begun_as == _EVENT_STREAM:
            message = {**message, "body": _event(message["body"])}
        await self._send(message)

    async def report_progress(self, progress: float) -> None:
        """Send a progress notification if the client asked for them, or else a space.

        JSON may begin with spaces, and each one restarts the client's read timeout.
        """
        token = self._envelope().progress_token
        if not self._begun_as:
            streams = _EVENT_STREAM in ",".join(Headers(scope=self._scope).getlist("accept"))
            await self._begin(_EVENT_STREAM if token is not None and streams else _JSON)
        body = b" "
        if self._begun_as == _EVENT_STREAM:
            params = {"progressToken": token, "progress": progress}
            notice = {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
            body = _event(to_json(notice))
        await self._send({"type": "http.response.body", "body": body, "more_body": True})

    def cancel(self, request_id: types.RequestId) -> None:
        """Mark this request as cancelled, if it is the one with that id."""
        if self._envelope().id == request_id:
            self._cancelled = True

    def watch_connection(self) -> None:
        """Call this after the body is read: the only message left to receive is the disconnect.

        The ASGI server also sends it when the response is complete, so the task ends by itself.
        """
        self._disconnect = asyncio.ensure_future(self._receive())

    def is_abandoned(self) -> bool:
        return self._cancelled or bool(self._disconnect and self._disconnect.done())

    async def _begin(self, content_type: str) -> None:
        self._begun_as = content_type
        # The last two ask a proxy to pass each part on at once.
        headers = [
            (b"content-type", content_type.encode()),
            (b"cache-control", b"no-cache, no-transform"),
            (b"x-accel-buffering", b"no"),
        ]
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})

    def _envelope(self) -> _Envelope:
        with suppress(ValidationError):
            return _Envelope.model_validate_json(self._body)
        return _Envelope()


def _event(data: bytes) -> bytes:
    return b"event: message\ndata: " + data + b"\n\n"
