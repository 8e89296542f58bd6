"""Ready-to-paste configuration that connects common MCP clients to `askfirst serve`."""

import json
import shlex

START = """\
Then tell the agent: "Follow the instructions of the askfirst server."
If its client drops those: "Call next_task and do what it says, until no task is left.\""""
OWN_TOKEN = "$ASKFIRST_MCP_TOKEN"
"""Stands in for a token that the user chose."""


def on_stdio(command: list[str]) -> str:
    entry = {"command": command[0], "args": command[1:]}
    return _sections(
        claude=f"claude mcp add askfirst -- {shlex.join(command)}",
        common=entry,
        codex=f"command = {json.dumps(command[0])}\nargs = {json.dumps(command[1:])}",
        opencode={"type": "local", "command": command},
    )


def on_http(url: str, token: str | None) -> str:
    """With no `token`, the user has chosen one."""
    note = "" if token else f"# In a file, put your token in place of {OWN_TOKEN}.\n\n"
    bearer = f"Bearer {token or OWN_TOKEN}"
    entry = {"url": url, "headers": {"Authorization": bearer}}
    return note + _sections(
        claude=f'claude mcp add --transport http askfirst {url} --header "Authorization: {bearer}"',
        common={"type": "http", **entry},
        codex=f'url = "{url}"\nhttp_headers = {{ Authorization = "{bearer}" }}',
        opencode={"type": "remote", "oauth": False, **entry},
    )


def _sections(*, claude: str, common: object, codex: str, opencode: object) -> str:
    return f"""\
# Claude Code
{claude}

# Gemini CLI (.gemini/settings.json), Cursor (.cursor/mcp.json) and most others
{json.dumps({"mcpServers": {"askfirst": common}})}

# Codex (config.toml)
[mcp_servers.askfirst]
{codex}

# OpenCode (opencode.json)
{json.dumps({"mcp": {"askfirst": opencode}})}

{START}"""
