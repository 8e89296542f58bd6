"""The episode's tools as a Python agent sees them. Every call goes through MCP."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import aiohttp

from askfirst.core.types.episode import Note
from askfirst.harnesses.agent import EpisodeHandle
from askfirst.harnesses.python.mcp_client import Client

_COUNTS = re.compile(r"\s*\[Questions left: (\d+)[^\n]*\](\n\[[^\n]*\])?\Z")


class Refused(Exception):
    """The server did not allow a call. The message says why."""


class Tools:
    def __init__(
        self,
        client: Client,
        questions: int,
        log: Callable[[Note], None],
        provider_failing: Callable[[], bool] = lambda: False,
    ) -> None:
        self.questions_left = questions
        self.steps_used = 0
        self.steps_warning = ""
        """Internal: the warning of few steps left that came with the last reply from the user."""
        self._client = client
        self._log = log
        self._asked: set[str] = set()
        self._provider_failing = provider_failing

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
            self.questions_left, self.steps_warning = int(counts[1]), counts[2] or ""
            return result[: counts.start()]
        # On a build task, the reply has no count.
        if (asked := repr([question, options])) not in self._asked:
            self._asked.add(asked)
            self.questions_left = max(self.questions_left - 1, 0)
        return result

    async def shell(self, command: str) -> str:
        """On a build task: runs a command in the workspace, in the sandbox, and gives its output.

        If the command fails, a last line gives its exit code.
        """
        return await self._call("shell", {"command": command})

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
        if self._provider_failing():
            # After a provider error the agent may submit a fallback, which must not be scored.
            final = False
        return await self._call("submit_spec", {"spec": spec, "final": final})

    async def say(self, text: str, *, to_user: bool = False) -> None:
        """Internal: passes on a message of an agent that is in a conversation."""
        await self._call("say", {"text": text, "to_user": to_user})

    async def end_turn(self, undelivered: Sequence[tuple[str, Sequence[str]]] = ()) -> str | None:
        """Internal: the user's reply to the turn's messages, or None if the episode is over."""
        asks = [{"question": question, "options": options} for question, options in undelivered]
        try:
            return await self._call("end_turn", {"undelivered": asks}) or None
        except Refused:
            return None

    def note(self, topic: str, text: str) -> None:
        """Save a note on your work with the episode. The user and the judges never see it."""
        self._log(Note(topic=topic, text=text))

    async def _call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        given = {name: value for name, value in arguments.items() if value is not None}
        self.steps_used += 1
        result = await self._client.call_tool(tool, given)
        text = "\n".join(part.text for part in result.content)
        if result.is_error:
            raise Refused(text)
        return text


async def connect(
    handle: EpisodeHandle,
    connections: aiohttp.ClientSession,
    log: Callable[[Note], None],
    provider_failing: Callable[[], bool] = lambda: False,
) -> Tools:
    client = Client(handle, connections)
    await client.list_tools()
    return Tools(client, handle.brief.budget.questions, log, provider_failing)
