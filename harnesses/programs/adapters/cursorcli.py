"""Cursor CLI. Unverified: written from its documentation, and tested only against a stand-in."""

from pathlib import Path

from askfirst.core.types.call import Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    Account,
    Adapter,
    Choice,
    Event,
    Setting,
    as_json,
    first_set,
    with_key,
)
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import TOKEN_VARIABLE, Launch

_DENIED = ["Shell(*)", "Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "WebFetch(*)"]
# These fetch our tools' schemas and keep the model's own to-do list.
_HARMLESS = ("getMcpTools", "listMcpResources", "updateTodos", "readTodos")


def account(_: Choice) -> Account:
    if first_set("CURSOR_API_KEY"):
        return with_key("CURSOR_API_KEY")
    config = Path(first_set("XDG_CONFIG_HOME") or Path.home() / ".config")
    places = {
        ".config/cursor/auth.json": config / "cursor/auth.json",
        ".cursor/auth.json": Path.home() / ".cursor/auth.json",
        "Library/Keychains": Path.home() / "Library/Keychains",
    }
    return Account("your Cursor login", links=places)


def launch(setting: Setting) -> Launch:
    work = setting.folders.work
    argv = ["-p", "--output-format", "stream-json", "--workspace", str(work), "--trust"]
    permissions = {"allow": [f"Mcp({SERVER}:*)"], "deny": _DENIED}
    files = {work / ".cursor/cli.json": as_json({"permissions": permissions})}
    if setting.mcp:
        headers = {"Authorization": f"Bearer ${{env:{TOKEN_VARIABLE}}}"}
        servers = {SERVER: {"url": setting.mcp.url, "headers": headers}}
        files[work / ".cursor/mcp.json"] = as_json({"mcpServers": servers})
        # The server needs one approval and each call another. What is denied stays denied.
        argv += ["--approve-mcps", "--force"]
    if setting.system:
        files[work / "AGENTS.md"] = setting.system
    if setting.model.name:
        argv += ["--model", setting.model.name]
    return Launch(tuple(argv), files=files)


def read(event: Event, reading: ParsedOutput) -> None:
    match event:
        case {"type": "system", "subtype": "init", "model": str(model)}:
            reading.uses(model)
        case {"type": "tool_call", "call_id": id, "tool_call": dict(calls)}:
            reading.error = None
            for kind, call in calls.items():
                if kind.endswith("ToolCall") or kind == "function":
                    _read_call(id, call.get("name") or kind.removesuffix("ToolCall"), call, reading)
        case {"type": "result"}:
            _read_result(event, reading)


def _read_call(id: str, name: str, call: Event, reading: ParsedOutput) -> None:
    result = call.get("result") or {}
    if "success" in result or "failure" in result:
        reading.ran.add(id)
    if name == "mcp":
        arguments = call.get("args", {})
        server = arguments.get("providerIdentifier", SERVER)
        if server != SERVER:
            reading.foreign[id] = f"{server}.{arguments.get('toolName')}"
        elif "rejected" in result:
            reading.infra_error = "Cursor CLI rejected a call to our tools. Check its permissions."
    elif name not in _HARMLESS:
        reading.foreign[id] = name


def _read_result(result: Event, reading: ParsedOutput) -> None:
    # It does not always exit after this.
    reading.over, reading.error = True, None
    if result.get("is_error"):
        reading.fails(str(result.get("result") or result.get("subtype")))
    else:
        reading.text = result.get("result") or ""
    if used := result.get("usage"):
        cached, written = used.get("cacheReadTokens", 0), used.get("cacheWriteTokens", 0)
        reading.usage[""] = Usage(
            input=used["inputTokens"] + cached + written,
            output=used["outputTokens"],
            cache_read=cached,
            cache_write=written,
        )
        reading.totalled = True


def hear(line: str, reading: ParsedOutput) -> None:
    """A failure of its service may be on stderr alone."""
    words = ("rate limit", "usage limit", "resource_exhausted", "[unavailable]", "connection lost")
    if not reading.over and any(word in line.lower() for word in words):
        reading.fails(line)


ADAPTER = Adapter(
    name="cursorcli",
    title="Cursor CLI",
    binaries=("cursor-agent", "agent"),
    tested_version=None,
    install="see cursor.com/cli",
    sign_in="Run `cursor-agent login`, or set a valid CURSOR_API_KEY.",
    providers=("cursor", "anthropic", "openai", "gemini"),
    account=account,
    rehearsal=None,
    launch=launch,
    read=read,
    hear=hear,
)
