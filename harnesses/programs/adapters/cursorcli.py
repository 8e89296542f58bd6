"""The adapter for Cursor CLI. Written from its documentation, and not tested with the real CLI."""

from pathlib import Path

from askfirst.core.types.call import Effort, Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    Account,
    Adapter,
    CliEvent,
    LaunchOptions,
    ModelChoice,
    as_json,
    first_set,
    key_account,
)
from askfirst.harnesses.programs.efforts import ALL_EFFORTS
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import TOKEN_VARIABLE, Launch

_DENIED = ["Shell(*)", "Read(**)", "Read(/**)", "Write(**)", "Write(/**)", "WebFetch(*)"]
# These tools only fetch our tools' schemas or edit a to-do list, so they do not count as foreign.
_HARMLESS = ("getMcpTools", "listMcpResources", "updateTodos", "readTodos")


def account(_: ModelChoice) -> Account:
    if first_set("CURSOR_API_KEY"):
        return key_account("CURSOR_API_KEY")
    config = Path(first_set("XDG_CONFIG_HOME") or Path.home() / ".config")
    places = {
        ".config/cursor/auth.json": config / "cursor/auth.json",
        ".cursor/auth.json": Path.home() / ".cursor/auth.json",
        "Library/Keychains": Path.home() / "Library/Keychains",
    }
    return Account("your Cursor login", links=places)


def efforts(model: ModelChoice) -> tuple[Effort, ...]:
    """Cursor has no flag for the effort. It lists a model once per level, as NAME-LEVEL."""
    has_level = "[" in model.name or model.name.rpartition("-")[2] in ALL_EFFORTS
    return () if has_level or model.name in ("", "auto") else ALL_EFFORTS


def launch(options: LaunchOptions) -> Launch:
    work = options.folders.work
    argv = ["-p", "--output-format", "stream-json", "--workspace", str(work), "--trust"]
    permissions = {"allow": [f"Mcp({SERVER}:*)"], "deny": _DENIED}
    files = {work / ".cursor/cli.json": as_json({"permissions": permissions})}
    if options.mcp:
        headers = {"Authorization": f"Bearer ${{env:{TOKEN_VARIABLE}}}"}
        servers = {SERVER: {"url": options.mcp.url, "headers": headers}}
        files[work / ".cursor/mcp.json"] = as_json({"mcpServers": servers})
        # Approve our server and each call to it. The deny list still applies.
        argv += ["--approve-mcps", "--force"]
    if options.system:
        files[work / "AGENTS.md"] = options.system
    if name := options.model.name:
        argv += ["--model", f"{name}-{options.model.effort}" if options.model.effort else name]
    return Launch(tuple(argv), files=files)


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"type": "system", "subtype": "init", "model": str(model)}:
            output.add_model(model)
        case {"type": "tool_call", "call_id": id, "tool_call": dict(calls)}:
            output.error = None
            for kind, call in calls.items():
                if kind.endswith("ToolCall") or kind == "function":
                    _parse_call(id, call.get("name") or kind.removesuffix("ToolCall"), call, output)
        case {"type": "result"}:
            _parse_result(event, output)


def _parse_call(id: str, name: str, call: CliEvent, output: ParsedOutput) -> None:
    result = call.get("result") or {}
    if "success" in result or "failure" in result:
        output.executed_ids.add(id)
    if name == "mcp":
        arguments = call.get("args", {})
        server = arguments.get("providerIdentifier", SERVER)
        if server != SERVER:
            output.foreign_calls[id] = f"{server}.{arguments.get('toolName')}"
        elif "rejected" in result:
            output.infra_error = "Cursor CLI rejected a call to our tools. Check its permissions."
    elif name not in _HARMLESS:
        output.foreign_calls[id] = name


def _parse_result(result: CliEvent, output: ParsedOutput) -> None:
    # Cursor CLI does not always exit after its result.
    output.finished, output.error = True, None
    if result.get("is_error"):
        output.record_error(str(result.get("result") or result.get("subtype")))
    else:
        output.add_message(result.get("result") or "")
    if used := result.get("usage"):
        cached, written = used.get("cacheReadTokens", 0), used.get("cacheWriteTokens", 0)
        output.usage[""] = Usage(
            input=used["inputTokens"] + cached + written,
            output=used["outputTokens"],
            cache_read=cached,
            cache_write=written,
        )
        output.usage_complete = True


def parse_stderr(line: str, output: ParsedOutput) -> None:
    """Cursor CLI may report a failure of its service only on stderr."""
    words = ("rate limit", "usage limit", "resource_exhausted", "[unavailable]", "connection lost")
    if not output.finished and any(word in line.lower() for word in words):
        output.record_error(line)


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
    parse_event=parse_event,
    parse_stderr=parse_stderr,
    efforts=efforts,
    effort_advice="Give --model a name that `cursor-agent --list-models` shows, without its level.",
)
