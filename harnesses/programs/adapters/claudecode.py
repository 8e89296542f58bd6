"""Claude Code."""

import signal
from pathlib import Path

from askfirst.core.types.call import Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    Account,
    Adapter,
    Choice,
    Event,
    Setting,
    as_json,
    first_set,
    on_vertex,
    with_key,
)
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, TOKEN_VARIABLE, Launch, passed

_SWITCHES = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_TOOL_TIMEOUT": str(TOOL_TIMEOUT_S * 1000),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
}
_REFUSALS = ("No such tool available", "has been denied", "haven't granted", "InputValidationError")


def account(model: Choice) -> Account:
    if model.provider == "vertex" or (not model.provider and _vertex_is_default()):
        project = first_set("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
        env = {
            "CLAUDE_CODE_USE_VERTEX": "1",
            "ANTHROPIC_VERTEX_PROJECT_ID": project,
            "CLOUD_ML_REGION": first_set("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION") or "global",
        }
        return on_vertex(project, env)
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        if first_set(variable):
            return with_key(variable, "ANTHROPIC_BASE_URL")
    # The login stays where it is, so that it can be refreshed. The macOS keychain needs HOME.
    login = {
        "HOME": str(Path.home()),
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": first_set("CLAUDE_CONFIG_DIR"),
        **passed(["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"]),
    }
    return Account("your Claude Code login", login)


def _vertex_is_default() -> bool:
    return first_set("CLAUDE_CODE_USE_VERTEX").lower() in ("1", "true")


def rehearsal(url: str) -> Account:
    return Account("nobody", {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY})


def launch(setting: Setting) -> Launch:
    root = setting.folders.root
    argv = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    argv += ["--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk"]
    # Otherwise an @path in a request, a plan or a spec would pull that file into the prompt.
    argv += ["--disallowedTools", "Read(//**)"]
    files = {}
    if setting.mcp:
        headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
        server = {"type": "http", "url": setting.mcp.url, "headers": headers}
        files[root / "mcp.json"] = as_json({"mcpServers": {SERVER: server}})
        argv += ["--mcp-config", str(root / "mcp.json"), "--allowedTools", f"mcp__{SERVER}"]
    if setting.skills:
        files[root / "plugin/.claude-plugin/plugin.json"] = as_json({"name": "agent"})
        argv += ["Skill", "--tools", "Skill", "--plugin-dir", str(root / "plugin")]
        argv += ["--settings", '{"enabledPlugins": {"cc-plugin-plugin-authoring@builtin": false}}']
    else:
        argv += ["--tools", "", "--disable-slash-commands"]
    if setting.system:
        files[root / "system.md"] = setting.system
        flag = "--system-prompt-file" if setting.bare else "--append-system-prompt-file"
        argv += [flag, str(root / "system.md")]
    argv += ["--max-turns", str(setting.turns)]
    if setting.model.name:
        argv += ["--model", setting.model.name]
    env = _SWITCHES | {"CLAUDE_CONFIG_DIR": str(setting.folders.home / ".claude")}
    if setting.bare:
        env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    if not setting.skills:
        # The list of skills is an attachment too.
        env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    skills = {root / "plugin/skills" / skill.name: skill for skill in setting.skills}
    # Interrupted, it still reports what it has spent. Terminated, it does not.
    return Launch(tuple(argv), env, files, copies=skills, stop_signal=signal.SIGINT)


def read(event: Event, reading: ParsedOutput) -> None:
    match event:
        case {"subtype": "init", "mcp_servers": servers}:
            if any(s["name"] == SERVER and s["status"] == "failed" for s in servers):
                reading.infra_error, reading.over = (
                    "Claude Code could not reach the MCP server.",
                    True,
                )
        case {"subtype": "api_retry", "attempt": attempt}:
            reading.fails(str(event.get("error")), event.get("error_status"))
            # It would try a bad key for three minutes. One retry may be a login's refresh.
            reading.over |= event.get("error_status") == 401 and attempt > 2
        case {"type": "assistant", "message": message} if message["model"] != "<synthetic>":
            reading.error = None
            reading.uses(message["model"])
            for block in message["content"]:
                if block["type"] == "tool_use" and not block["name"].startswith(f"mcp__{SERVER}__"):
                    reading.foreign[block["id"]] = block["name"]
        case {"type": "user", "message": {"content": list(blocks)}}:
            for block in blocks:
                said = str(block.get("content"))[:300] if block.get("is_error") else ""
                if block["type"] == "tool_result" and not any(r in said for r in _REFUSALS):
                    reading.ran.add(block["tool_use_id"])
        case {"type": "result"}:
            _read_result(event, reading)


def _read_result(result: Event, reading: ParsedOutput) -> None:
    retrying, reading.error, reading.over = reading.error, None, True
    reading.ran -= {denial["tool_use_id"] for denial in result.get("permission_denials", [])}
    if str(result.get("terminal_reason")).startswith("aborted"):
        reading.error = retrying
    elif result.get("is_error") and result["subtype"] == "success":  # A failure of the API.
        reading.fails(result["result"], result.get("api_error_status"))
    elif result.get("is_error"):
        reading.agent_error = (
            f"Claude Code stopped: {' '.join(result.get('errors') or [result['subtype']])}"
        )
    else:
        reading.text = result.get("result") or ""
        reading.cut_short = result.get("stop_reason") == "max_tokens"
    for model, used in result.get("modelUsage", {}).items():
        cached, written = used["cacheReadInputTokens"], used["cacheCreationInputTokens"]
        reading.usage[model] = Usage(
            input=used["inputTokens"] + cached + written,
            output=used["outputTokens"],
            cache_read=cached,
            cache_write=written,
        )
    reading.cost_usd, reading.totalled = float(result["total_cost_usd"]), True


ADAPTER = Adapter(
    name="claudecode",
    title="Claude Code",
    binaries=("claude",),
    tested_version="2.1.358",
    install="npm install -g @anthropic-ai/claude-code",
    sign_in="Run `claude` and log in, or set a valid ANTHROPIC_API_KEY.",
    providers=("anthropic", "vertex"),
    account=account,
    rehearsal=rehearsal,
    launch=launch,
    read=read,
    tells_cost=True,
    skill_tool="Skill",
)
