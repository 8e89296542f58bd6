"""Takes a LangGraph agent through a suite. Its arguments are a model and the server's command.

python agent.py MODEL /path/to/askfirst serve --suite starter --out runs/langgraph
"""

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from langsmith import tracing_context


async def main(model: str, command: str, *args: str) -> None:
    # The server needs the environment for the keys of the persona and the judges.
    server = {"transport": "stdio", "command": command, "args": list(args), "env": dict(os.environ)}
    tools = {it.name: it for it in await MultiServerMCPClient({"askfirst": server}).get_tools()}
    next_task = tools.pop("next_task")
    agent = create_agent(ChatOpenAI(model=model), list(tools.values()))

    while not (brief := (await next_task.ainvoke({}))[0]["text"]).startswith("No task is left."):
        # A new conversation for each task, so that the agent remembers none of the others.
        messages = (await agent.ainvoke({"messages": brief}))["messages"]
        if not any(it.type == "tool" and it.text.startswith("Submitted.") for it in messages):
            await tools["submit_spec"].ainvoke({"spec": messages[-1].text})
    print(brief)


with tracing_context(enabled=False):
    asyncio.run(main(*sys.argv[1:]))
