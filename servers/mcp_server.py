"""The MCP server over one episode, for any transport and both protocol eras."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from askfirst.core.briefing import briefing
from askfirst.servers.referee import Referee
from askfirst.servers.tools import TOOLS, Refusal, schema

NAME = "askfirst"
Context = ServerRequestContext[Any]


@asynccontextmanager
async def mcp_server(referee: Referee, *, instruct: bool = False) -> AsyncIterator[Server[Any]]:
    """`instruct` puts the brief in the server's instructions, for agents that we do not prompt."""

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        client = context.session.client_params
        referee.listed(client.client_info.name if client else None)
        return types.ListToolsResult(tools=list(tools()))

    async def call_tool(_: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        # In a task of its own, so that a client that hangs up does not waste the persona's reply.
        return await calls.create_task(_result(referee, call.name, call.arguments or {}))

    async def list_prompts(_: Context, __: object) -> types.ListPromptsResult:
        prompt = types.Prompt(name="brief", description="The task, the rules and the budgets.")
        return types.ListPromptsResult(prompts=[prompt])

    async def get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        if asked.name != "brief":
            raise MCPError(types.INVALID_PARAMS, "The only prompt is 'brief'.")
        content = types.TextContent(text=briefing(referee.brief).text)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async with anyio.create_task_group() as calls:
        yield Server(
            NAME,
            version="1",
            instructions=briefing(referee.brief).text if instruct else None,
            get_tool_input_schema=lambda _: {},
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            on_list_prompts=list_prompts,
            on_get_prompt=get_prompt,
        )
        calls.cancel_scope.cancel()


@cache
def tools() -> tuple[types.Tool, ...]:
    return tuple(
        types.Tool(name=name, description=arguments.__doc__, input_schema=schema(name))
        for name, arguments in TOOLS.items()
    )


async def _result(referee: Referee, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
    """Text only: clients disagree on what to show the model of structured content."""
    try:
        text, refused = await referee.call(tool, arguments), False
    except Refusal as refusal:
        text, refused = str(refusal), True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=refused)
