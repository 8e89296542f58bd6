"""The MCP server that offers an episode's tools, on any transport, with or without sessions."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache, partial
from itertools import count
from typing import Any, Protocol

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult

from askfirst.core.briefing import briefing
from askfirst.core.kinds import KINDS
from askfirst.servers.http_exchange import SCOPE_KEY, HttpExchange
from askfirst.servers.referee import Caller, Referee
from askfirst.servers.tools import (
    ASK_ON_BUILD_TASKS,
    INSPECT_A_REPOSITORY,
    REPOSITORY_ARGUMENTS,
    TOOLS,
    Refusal,
    schema,
)

NAME = "askfirst"
ASK_FOR_GEMINI = "ask_stakeholder"
"""Gemini CLI hides any tool called `ask_user`, taking it for one of its own."""
PROGRESS_EVERY_S = 3.0
"""Shorter than the default read timeout of common clients, such as the 5 s of httpx.

A client that leaves sooner than this did so by choice, and is scored.
"""
NEXT_TASK = types.Tool(
    name="next_task",
    description=(
        "Get your task, its rules and its budgets. Call this first, and again after each final "
        "submission, until it says that no task is left. While a task is open, it repeats that one."
    ),
    input_schema={"type": "object", "properties": {}, "required": []},
)
Context = ServerRequestContext[Any]


class TaskSource(Protocol):
    """Stands in for the referee when the agent, which askfirst did not start, needs its brief."""

    def listed(self, client: str | None) -> None: ...
    async def call(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str: ...
    async def next_task(self, ask_tool: str, caller: Caller) -> str: ...
    def instructions(self, ask_tool: str) -> str: ...
    def prompt(self, ask_tool: str) -> str: ...


class _McpCaller(Caller):
    """An MCP client on stdio or HTTP."""

    def __init__(self, ctx: Context) -> None:
        self._session = ctx.session
        self._http: HttpExchange | None = ctx.request.scope.get(SCOPE_KEY) if ctx.request else None
        self._stopped_waiting = False
        if self._http:
            self._http.watch_connection()

    async def wait_for(self, call: anyio.TaskHandle[types.CallToolResult]) -> types.CallToolResult:
        """Report progress meanwhile, so that the client does not time out."""
        try:
            for progress in count(1):
                with anyio.move_on_after(PROGRESS_EVERY_S):
                    await call.wait()
                    break
                self.waited_long |= not self.has_left()
                await (self._http or self._session).report_progress(progress)
            return call.return_value
        finally:
            # On stdio, the SDK cancels this wait when the client cancels the call or exits.
            self._stopped_waiting = True

    def has_left(self) -> bool:
        return self._stopped_waiting or bool(self._http and self._http.is_abandoned())


@asynccontextmanager
async def mcp_server(
    host: Referee | TaskSource, *, ask_tool: str = "ask_user"
) -> AsyncIterator[Server[Any]]:
    """Builds the MCP server that passes tool calls to the host.

    `ask_tool` is the name under which `ask_user` is offered, except to Gemini CLI. A TaskSource
    adds the tool `next_task`, and the server's instructions.
    """
    source = None if isinstance(host, Referee) else host
    builds = isinstance(host, Referee) and KINDS[host.brief.kind].builds
    has_repository = isinstance(host, Referee) and host.brief.has_repository
    client: str | None = None
    default_ask_tool = ask_tool

    async def identify_client(ctx: Context, call_next: CallNext) -> HandlerResult:
        nonlocal ask_tool, client
        if ctx.method not in ("initialize", "server/discover", "tools/list"):
            return await call_next(ctx)
        client = _client_name(ctx) or client
        ask_tool = ASK_FOR_GEMINI if "gemini-cli" in (client or "") else default_ask_tool
        result = await call_next(ctx)
        if source and isinstance(result, dict) and ctx.method != "tools/list":
            result["instructions"] = source.instructions(ask_tool)
        return result

    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        host.listed(client)
        offered = tools(ask_tool, builds, has_repository)
        return types.ListToolsResult(tools=[*offered, *([NEXT_TASK] if source else [])])

    async def call_tool(ctx: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        tool = "ask_user" if call.name in (ask_tool, ASK_FOR_GEMINI) else call.name
        caller = _McpCaller(ctx)
        if source and tool == NEXT_TASK.name:
            make = partial(source.next_task, ask_tool, caller)
        else:
            make = partial(host.call, tool, call.arguments or {}, caller)
        # In a task of its own, so that a client that hangs up does not waste the persona's reply.
        task = calls.create_task(_result(make))
        try:
            return await caller.wait_for(task)
        except anyio.TaskCancelled:
            raise MCPError(types.INVALID_REQUEST, "The episode is over.") from None

    async def list_prompts(_: Context, __: object) -> types.ListPromptsResult:
        prompt = types.Prompt(name="brief", description="The task, the rules and the budgets.")
        return types.ListPromptsResult(prompts=[prompt])

    async def get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        if asked.name != "brief":
            raise MCPError(types.INVALID_PARAMS, "The only prompt is 'brief'.")
        if isinstance(host, Referee):
            content = types.TextContent(text=briefing(host.brief, ask_tool).text)
        else:
            content = types.TextContent(text=host.prompt(ask_tool))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async with anyio.create_task_group() as calls:
        server: Server[Any] = Server(
            # On a build task, the name "askfirst" would hint that the agent should ask.
            "user" if builds else NAME,
            version="1",
            get_tool_input_schema=lambda _: {},
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            on_list_prompts=list_prompts,
            on_get_prompt=get_prompt,
        )
        server.middleware[:] = [identify_client]
        yield server
        calls.cancel_scope.cancel()


@cache
def tools(
    ask_tool: str, builds: bool = False, has_repository: bool = False
) -> tuple[types.Tool, ...]:
    if builds:
        whole = schema("ask_user")
        asking = {name: whole["properties"][name] for name in ("question", "options")}
        arguments = whole | {"properties": asking}
        return (types.Tool(name=ask_tool, description=ASK_ON_BUILD_TASKS, input_schema=arguments),)
    names = {"ask_user": ask_tool}
    return tuple(
        _repository_tool()
        if has_repository and name == "inspect_data"
        else types.Tool(
            name=names.get(name, name), description=shape.__doc__, input_schema=schema(name)
        )
        for name, shape in TOOLS.items()
    )


def _repository_tool() -> types.Tool:
    """`inspect_data` with its usual arguments, described for a repository."""
    arguments = schema("inspect_data")
    for name, description in REPOSITORY_ARGUMENTS.items():
        arguments["properties"][name]["description"] = description
    return types.Tool(name="inspect_data", description=INSPECT_A_REPOSITORY, input_schema=arguments)


def _client_name(context: Context) -> str | None:
    if known := context.session.client_params:
        return known.client_info.name
    client_info = (context.params or {}).get("clientInfo")
    return str(client_info.get("name")) if isinstance(client_info, dict) else None


async def _result(make: Callable[[], Awaitable[str]]) -> types.CallToolResult:
    """Makes the call.

    The result is plain text, since clients treat structured content differently.
    """
    try:
        text, refused = await make(), False
    except Refusal as refusal:
        text, refused = str(refusal), True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=refused)
