"""Our own agents. Each has the same form as a user's, and knows only what MCP tells it."""
