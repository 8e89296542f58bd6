"""The MCP server that an agent talks to, with the referee, personas and data behind its tools."""
