"""Forwards MCP requests from stdio to an episode's HTTP server. `{mcp_command}` starts this."""

import os
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from askfirst.harnesses.programs.process.launch import TOKEN_VARIABLE, URL_VARIABLE


async def main() -> None:
    headers = {"Authorization": f"Bearer {os.environ[TOKEN_VARIABLE]}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as http,
        Client(streamable_http_client(os.environ[URL_VARIABLE], http_client=http)) as episode,
        stdio_server() as (incoming, outgoing),
    ):
        server = _proxy_server(episode)
        await server.run(incoming, outgoing, server.create_initialization_options())


def _proxy_server(episode: Client) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=(await episode.list_tools()).tools)

    async def call_tool(
        ctx: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await episode.call_tool(
            call.name, call.arguments, progress_callback=ctx.session.report_progress
        )
        return types.CallToolResult(content=result.content, is_error=result.is_error)

    async def list_prompts(_: object, __: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=(await episode.list_prompts()).prompts)

    async def get_prompt(_: object, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        return types.GetPromptResult(messages=(await episode.get_prompt(asked.name)).messages)

    return Server(
        "askfirst",
        version="1",
        get_tool_input_schema=lambda _: {},
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


if __name__ == "__main__":
    anyio.run(main)
