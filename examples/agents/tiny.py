"""A whole MCP agent, with no model: it asks stock questions and submits the replies."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

QUESTIONS = (
    "What format should the output have?",
    "How often should it run?",
    "What should happen to rows with missing values?",
)


async def interview(client: Client) -> None:
    await client.list_tools()  # An episode counts only if the agent has listed the tools.
    await client.call_tool("inspect_data", {})
    notes = ["The user said:"]
    for question in QUESTIONS:
        reply = await client.call_tool("ask_user", {"question": question})
        if not reply.is_error:
            notes.append(reply.content[0].text)
    await client.call_tool("submit_spec", {"spec": "\n".join(notes)})


async def over_http() -> None:
    headers = {"Authorization": f"Bearer {os.environ['ASKFIRST_MCP_TOKEN']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=None) as http:
        transport = streamable_http_client(os.environ["ASKFIRST_MCP_URL"], http_client=http)
        async with Client(transport) as client:
            await interview(client)


async def over_stdio(server: str) -> None:
    async with Client(StdioServerParameters(command=server)) as client:
        await interview(client)


if __name__ == "__main__":
    prompt = sys.stdin.read()  # An agent with a model would start from this.
    asyncio.run(over_stdio(sys.argv[1]) if sys.argv[1:] else over_http())
