"""One episode's rules, its persona and its rows, and the MCP server over them."""
