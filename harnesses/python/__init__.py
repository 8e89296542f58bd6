"""Python agents, ours and users': each an `async def run(brief, tools, model)` in a worker."""
