"""Takes an openai-agents agent through a suite. Its arguments are a model and the server's command.

python agent.py MODEL /path/to/askfirst serve --suite starter --out runs/openai-agents
"""

import asyncio
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio, create_static_tool_filter
from openai import AsyncOpenAI


async def main(model: str, command: str, *args: str) -> None:
    async with MCPServerStdio(
        # The server needs the environment for the keys of the persona and the judges.
        {"command": command, "args": list(args), "env": dict(os.environ)},
        # The default of 5 s is too short for a model as persona or judge.
        client_session_timeout_seconds=1800,
        tool_filter=create_static_tool_filter(blocked_tool_names=["next_task"]),
    ) as server:
        chat = OpenAIChatCompletionsModel(model, AsyncOpenAI())
        agent = Agent(name="Analyst", model=chat, mcp_servers=[server])

        async def next_task() -> str:
            return (await server.call_tool("next_task", {})).content[0].text

        while not (brief := await next_task()).startswith("No task is left."):
            # A new conversation for each task, so that the agent remembers none of the others.
            result = await Runner.run(agent, brief, max_turns=100)
            # If the agent has submitted, no task is open, and this is refused.
            await server.call_tool("submit_spec", {"spec": result.final_output})
        print(brief)


set_tracing_disabled(True)
asyncio.run(main(*sys.argv[1:]))
