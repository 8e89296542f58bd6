"""The built-in Python agents. Like a user's agent, each sees only its brief and the MCP tools."""
