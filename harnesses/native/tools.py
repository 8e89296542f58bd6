"""The episode's tools as a Python agent sees them. Every call goes through MCP."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from askfirst.core.episodes import Note
from askfirst.core.errors import AskfirstError
from askfirst.harnesses.agent import Ticket

_COUNTS = re.compile(r"\s*\[Questions left: (\d+)[^\n]*\](\n\[[^\n]*\])?\Z")


class Refused(Exception):
    """The server did not allow a call. The message says why."""


class Disconnected(AskfirstError):
    """The MCP server could not be reached, which is not the agent's fault."""


class Tools:
    def __init__(self, client: Client, questions: int, log: Callable[[Note], None]) -> None:
        self.questions_left = questions
        self._client = client
        self._log = log

    async def ask_user(
        self,
        question: str,
        options: Sequence[str] | None = None,
        item: str | None = None,
        thought: str | None = None,
    ) -> str:
        """The user's reply."""
        arguments = {"question": question, "options": options, "item": item, "thought": thought}
        result = await self._call("ask_user", arguments)
        if counts := _COUNTS.search(result):
            self.questions_left = int(counts[1])
            return result[: counts.start()]
        return result

    async def inspect_data(
        self,
        n_samples: int | None = None,
        split: str | None = None,
        query: str | None = None,
        *,
        row: int | None = None,
        field: str | None = None,
        offset: int | None = None,
    ) -> str:
        """New rows as text, or with `row` the rest of one that was cut."""
        arguments = {"n_samples": n_samples, "split": split, "query": query}
        paging = {"row": row, "field": field, "offset": offset}
        return await self._call("inspect_data", arguments | paging)

    async def submit_spec(self, spec: str | Mapping[str, Any], final: bool = True) -> str:
        return await self._call("submit_spec", {"spec": spec, "final": final})

    def note(self, topic: str, text: str) -> None:
        """Keep a stage of your work with the episode. The user and the judges never see it."""
        self._log(Note(topic=topic, text=text))

    async def _call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            result = await self._client.call_tool(tool, given)
        except MCPError as error:
            if error.code == types.INVALID_REQUEST:
                raise Refused(error.message) from None
            raise Disconnected(f"The MCP call {tool} failed: {error}") from error
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise Refused(text)
        return text


@asynccontextmanager
async def connected(
    ticket: Ticket, transport: httpx2.AsyncBaseTransport, log: Callable[[Note], None]
) -> AsyncIterator[Tools]:
    """The transport holds the connections, and is shared by all of a worker's episodes."""
    headers = {"Authorization": f"Bearer {ticket.token}"}
    http = httpx2.AsyncClient(transport=transport, headers=headers, timeout=None, trust_env=False)
    wire = streamable_http_client(ticket.url, http_client=http, keep_open_on_network_error=True)
    async with Client(wire, mode="2026-07-28", validate_tool_results=False, cache=None) as client:
        await client.list_tools()
        yield Tools(client, ticket.brief.budget.questions, log)
