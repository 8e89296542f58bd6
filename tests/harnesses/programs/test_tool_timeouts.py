"""A CLI must not give up on a tool call while a slow persona is still answering it."""

import json
import tomllib
from pathlib import Path

import pytest

from askfirst.harnesses.programs.adapter import SERVER, TOOL_TIMEOUT_S
from askfirst.harnesses.programs.process.launch import McpAddress, TempFolders
from askfirst.harnesses.programs.program import LaunchRequest
from askfirst.harnesses.programs.registry import load_program


def launch(cli):
    folders, mcp = TempFolders(Path("/TEMP")), McpAddress("http://127.0.0.1:PORT/mcp", "TOKEN")
    return load_program(cli).launch(folders, LaunchRequest(mcp=mcp, steps=5))


def config_file(cli, name):
    [text] = [text for path, text in launch(cli).files.items() if path.name == name]
    return text


def test_the_timeout_is_over_a_day_and_fits_a_javascript_timer():
    assert 24 * 3600 < TOOL_TIMEOUT_S < 2**31 / 1000


def test_claude_code_gets_the_long_timeout_and_no_idle_timeout():
    env = launch("claudecode").env
    assert env["MCP_TOOL_TIMEOUT"] == str(TOOL_TIMEOUT_S * 1000)
    assert env["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"] == "0"


def test_codex_gets_the_long_timeout_in_seconds():
    config = tomllib.loads(config_file("codex", "config.toml"))
    assert config["mcp_servers"][SERVER]["tool_timeout_sec"] == TOOL_TIMEOUT_S


@pytest.mark.parametrize(
    ("cli", "name", "servers"),
    [("geminicli", "settings.json", "mcpServers"), ("opencode", "opencode.json", "mcp")],
)
def test_gemini_cli_and_opencode_get_the_long_timeout_in_milliseconds(cli, name, servers):
    config = json.loads(config_file(cli, name))
    assert config[servers][SERVER]["timeout"] == TOOL_TIMEOUT_S * 1000
