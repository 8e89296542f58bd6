"""Talks to an agent in the Agent Client Protocol (ACP), through the official library."""

import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any, cast

import acp
import anyio
from acp import schema
from anyio.abc import ObjectReceiveStream

from askfirst.core.types.event import Question
from askfirst.harnesses.programs.adapter import SERVER
from askfirst.harnesses.programs.conversation import acp_events
from askfirst.harnesses.programs.conversation.acp_forms import Value, questions_in
from askfirst.harnesses.programs.conversation.channel import Channel, as_text
from askfirst.harnesses.programs.process.launch import (
    BRIDGE_ARGS,
    TOKEN_VARIABLE,
    URL_VARIABLE,
    Launch,
    McpAddress,
)
from askfirst.harnesses.programs.process.stdin_pipe import StdinPipe

START_TIMEOUT_S = 120
LAST_MESSAGES_TIMEOUT_S = 5


async def converse(channel: Channel, prompt: str) -> None:
    run, launch = channel.run, channel.launch()
    error_reply: acp.RequestError | None = None
    try:
        async with _connected(channel, launch) as (agent, client):
            try:
                if session := await _open(agent, channel, str(launch.cwd or channel.folders.work)):
                    channel.on_start()
                    await _take_turns(agent, session, client, prompt)
            except acp.RequestError as error:
                error_reply = error
            except ConnectionError:
                # The program has exited, and its exit code says why.
                run.output.exited_early = True
            except ValueError as error:
                run.output.agent_error = f"The agent's reply does not follow ACP: {error}"[:500]
    finally:
        # Only once the program has stopped: any line after the error would count as a recovery.
        if error_reply:
            code, message, data = error_reply.code, str(error_reply), error_reply.data
            acp_events.record_error(code, message, data, run.output)


@asynccontextmanager
async def _connected(
    channel: Channel, launch: Launch
) -> AsyncIterator[tuple[acp.Agent, "_Client"]]:
    """Runs the program during the block. However that ends, its last messages are passed on."""
    with closing(StdinPipe()) as stdin:
        async with channel.run.started(launch, channel.folders, stdin) as lines:
            client = _Client(channel)
            agent = acp.connect_to_agent(
                cast(acp.Client, client), _Transport(stdin, lines), use_unstable_protocol=True
            )
            try:
                yield agent, client
            finally:
                with anyio.CancelScope(shield=True):
                    # Before closing, which cancels the sending of a message.
                    try:
                        with anyio.move_on_after(LAST_MESSAGES_TIMEOUT_S):
                            channel.run.output.end_message()
                            await channel.pass_on_messages()
                    finally:
                        await agent.close()


async def _open(agent: acp.Agent, channel: Channel, folder: str) -> str | None:
    """The id of a new session, or None if the agent does not answer."""
    forms = schema.ElicitationCapabilities(form=schema.ElicitationFormCapabilities())
    with anyio.move_on_after(START_TIMEOUT_S):
        offer = await agent.initialize(
            acp.PROTOCOL_VERSION, schema.ClientCapabilities(elicitation=forms)
        )
        takes = offer.agent_capabilities and offer.agent_capabilities.mcp_capabilities
        servers = [_server(channel.mcp, bool(takes and takes.http))] if channel.mcp else []
        return (await agent.new_session(folder, mcp_servers=list(servers))).session_id
    channel.run.output.infra_error = (
        f"The agent opened no ACP session in {START_TIMEOUT_S} s. "
        "Check that its command speaks ACP on stdin and stdout."
    )
    return None


def _server(mcp: McpAddress, over_http: bool) -> schema.HttpMcpServer | schema.McpServerStdio:
    if over_http:
        header = schema.HttpHeader(name="Authorization", value=f"Bearer {mcp.token}")
        return schema.HttpMcpServer(type="http", name=SERVER, url=mcp.url, headers=[header])
    values = {URL_VARIABLE: mcp.url, TOKEN_VARIABLE: mcp.token}
    env = [schema.EnvVariable(name=name, value=value) for name, value in values.items()]
    return schema.McpServerStdio(
        name=SERVER, command=sys.executable, args=list(BRIDGE_ARGS), env=env
    )


async def _take_turns(agent: acp.Agent, session: str, client: "_Client", prompt: str) -> None:
    message: str | None = prompt
    while message:
        client.begin_turn(lambda: agent.cancel(session_id=session))
        text = schema.TextContentBlock(type="text", text=as_text(message))
        await agent.prompt(session_id=session, prompt=[text])
        message = await client.end_turn()


class _Transport:
    """Carries the library's messages. Lines that are not JSON-RPC, such as logs, are skipped."""

    def __init__(self, stdin: StdinPipe, lines: ObjectReceiveStream[str]) -> None:
        self._stdin = stdin
        self._lines = lines

    async def send(self, message: dict[str, Any]) -> None:
        await self._stdin.send(json.dumps(message))

    async def receive(self) -> dict[str, Any] | None:
        async for line in self._lines:
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict) and "jsonrpc" in message:
                    return message
        return None

    async def close(self) -> None:
        self._stdin.close()


class _Client:
    """Answers the agent's requests. `acp_events` reads its text and cost from its output."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._interrupt: Callable[[], Awaitable[None]] | None = None
        """Ends the agent's turn. None between turns."""
        self._undelivered: list[Question] = []
        self._answering = anyio.Lock()

    def begin_turn(self, interrupt: Callable[[], Awaitable[None]]) -> None:
        self._interrupt = interrupt
        self._channel.run.output.begin_turn()

    async def end_turn(self) -> str | None:
        self._interrupt = None
        async with self._answering:
            undelivered, self._undelivered = self._undelivered, []
            return await self._channel.end_turn(undelivered)

    async def session_update(self, **_: Any) -> None:
        await self._channel.pass_on_messages()

    async def request_permission(
        self, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        self._channel.run.output.has_answered = True
        wanted = "allow" if self._channel.run.may_use_own_tools else "reject"
        for kind in (f"{wanted}_once", f"{wanted}_always"):
            for option in options:
                if option.kind == kind:
                    chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                    return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def create_elicitation(self, message: str, mode: Any, **_: Any) -> dict[str, Any]:
        """If the replies do not fit the form, or come after the turn, they are the next message.

        An answer after the turn would make some agents work on, outside any turn.
        """
        if not (form := getattr(mode, "requested_schema", None)):
            return {"action": "decline"}
        asked = questions_in(message, form.model_dump(by_alias=True, exclude_none=True))
        async with self._answering:
            self._channel.run.output.end_message()
            filled = [each.values(await self._channel.ask(each.question)) for each in asked]
            if self._interrupt and None not in filled:
                content: dict[str, Value] = {}
                for values in filled:
                    content |= values or {}
                return {"action": "accept", "content": content}
            self._undelivered += [each.question for each in asked]
            if self._interrupt:
                # Otherwise it could finish without the replies that it has paid for.
                await self._interrupt()
            return {"action": "cancel"}

    async def ext_notification(self, *_: Any, **__: Any) -> None:
        """An agent's own extensions say nothing that an episode needs."""

    auth_status_update = quota_status_update = complete_elicitation = ext_notification
