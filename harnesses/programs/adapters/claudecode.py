"""The adapter for Claude Code."""

import re
import signal

from askfirst.core.types.call import Effort, Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    Adapter,
    CliEvent,
    LaunchOptions,
    ModelChoice,
    as_json,
    vertex_name,
)
from askfirst.harnesses.programs.adapters import claudecode_accounts
from askfirst.harnesses.programs.efforts import claude_efforts
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import TOKEN_VARIABLE, Launch

_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_TOOL_TIMEOUT": str(TOOL_TIMEOUT_S * 1000),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    # Otherwise it switches models after a refusal, or if a model is old or unavailable.
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
}
# Its own sandbox would be a second one inside ours, which fails for root.
_BUILD_FLAGS = ["--settings", '{"sandbox": {"enabled": false}}']
# With these, it may end its turn in order to wait, and the episode would end too soon.
_BUILD_FLAGS += ["--disallowedTools", "Monitor,ScheduleWakeup"]
_BUILD_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
    # Likewise for work in the background.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "CLAUDE_CODE_DISABLE_WORKFLOWS": "1",
}
ASK_TOOL = "AskUserQuestion"
_REFUSALS = ("No such tool available", "has been denied", "haven't granted", "InputValidationError")


def efforts(model: ModelChoice) -> tuple[Effort, ...]:
    return claude_efforts(model.name)


def on_vertex(model: ModelChoice) -> str:
    return vertex_name(model.name or "default")


def launch(options: LaunchOptions) -> Launch:
    root = options.folders.root
    argv = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    # A repository's CLAUDE.md is read only together with its settings.
    argv += ["--setting-sources", "project" if options.builds else "", "--strict-mcp-config"]
    if options.conversation:
        # With these, it offers AskUserQuestion, and sends us each call of it.
        argv += ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
    argv += ["--permission-mode", "default" if options.conversation else "dontAsk"]
    files = {}
    if options.mcp:
        headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
        server = {"type": "http", "url": options.mcp.url, "headers": headers}
        files[root / "mcp.json"] = as_json({"mcpServers": {SERVER: server}})
        argv += ["--mcp-config", str(root / "mcp.json")]
    if options.skills:
        files[root / "plugin/.claude-plugin/plugin.json"] = as_json({"name": "agent"})
        argv += ["--plugin-dir", str(root / "plugin")]
    tool_flags, env = (_BUILD_FLAGS, _BUILD_ENVIRONMENT) if options.builds else _restricted(options)
    argv += tool_flags
    if options.system:
        files[root / "system.md"] = options.system
        flag = "--system-prompt-file" if options.bare else "--append-system-prompt-file"
        argv += [flag, str(root / "system.md")]
    argv += ["--max-turns", str(options.turns)]
    if options.model.name:
        argv += ["--model", options.model.name]
    if options.model.effort:
        argv += ["--effort", options.model.effort]
    env = _ENVIRONMENT | env | {"CLAUDE_CONFIG_DIR": str(options.folders.home / ".claude")}
    if options.bare:
        env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    skills = {root / "plugin/skills" / skill.name: skill for skill in options.skills}
    # Claude Code reports its cost after SIGINT, but not after SIGTERM.
    return Launch(tuple(argv), env, files, copies=skills, stop_signal=signal.SIGINT)


def _restricted(options: LaunchOptions) -> tuple[list[str], dict[str, str]]:
    """The flags and variables that leave it only our tools, its skills and its way of asking."""
    skill = ["Skill"] if options.skills else []
    # Otherwise an @path in a request, a plan or a spec would pull that file into the prompt.
    argv = ["--disallowedTools", "Read(//**)"]
    if options.mcp:
        argv += ["--allowedTools", f"mcp__{SERVER}", *skill]
    argv += ["--tools", ",".join([*skill, ASK_TOOL] if options.conversation else skill)]
    env = {"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1"}
    if options.skills:
        argv += ["--settings", '{"enabledPlugins": {"cc-plugin-plugin-authoring@builtin": false}}']
        # Attachments must stay on, since the skill list is an attachment.
        return argv, env
    return [*argv, "--disable-slash-commands"], env | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"subtype": "init", "mcp_servers": servers}:
            output.requested_model = _plain_name(event.get("model", ""))
            if any(s["name"] == SERVER and s["status"] == "failed" for s in servers):
                output.infra_error = "Claude Code could not reach the MCP server."
                output.finished = True
        case {"subtype": "api_retry", "attempt": attempt}:
            output.record_error(str(event.get("error")), event.get("error_status"))
            # Claude Code retries a bad key for three minutes. Stop early, but allow for a login
            # refresh.
            output.finished |= event.get("error_status") == 401 and attempt > 2
        case {"type": "assistant", "message": message} if message["model"] != "<synthetic>":
            output.record_answer()
            if not event.get("parent_tool_use_id"):  # That would be a sub-agent's reply.
                output.add_model(message["model"])
                output.add_message("".join(block.get("text", "") for block in message["content"]))
            for block in message["content"]:
                if block["type"] == "tool_use" and not block["name"].startswith(f"mcp__{SERVER}__"):
                    output.foreign_calls[block["id"]] = block["name"]
        case {"type": "user", "message": {"content": list(blocks)}}:
            for block in blocks:
                error_text = str(block.get("content"))[:300] if block.get("is_error") else ""
                if block["type"] == "tool_result" and not any(r in error_text for r in _REFUSALS):
                    output.executed_ids.add(block["tool_use_id"])
        case {"type": "result"}:
            _parse_result(event, output)


def _plain_name(model: str) -> str | None:
    """Anthropic's name for a model, without what a cloud adds. None for an account's own name."""
    found = re.search(r"claude-[a-z\d@-]+", model)
    return re.sub(r"-v\d+$", "", found[0]).replace("@", "-") if found else None


def _parse_result(result: CliEvent, output: ParsedOutput) -> None:
    retrying, output.error, output.finished = output.error, None, True
    output.executed_ids -= {
        denial["tool_use_id"] for denial in result.get("permission_denials", [])
    }
    if str(result.get("terminal_reason")).startswith("aborted"):
        output.error = retrying
    elif result.get("stop_reason") == "refusal":
        output.agent_error, output.blocked = "The model declined to answer.", True
    elif result.get("is_error") and result["subtype"] == "success":  # The model's API failed.
        output.record_error(result["result"], result.get("api_error_status"))
    elif result.get("is_error"):
        output.agent_error = (
            f"Claude Code stopped: {' '.join(result.get('errors') or [result['subtype']])}"
        )
    else:
        output.text = result.get("result") or ""
        output.cut_short = result.get("stop_reason") == "max_tokens"
    for model, used in result.get("modelUsage", {}).items():
        cached, written = used["cacheReadInputTokens"], used["cacheCreationInputTokens"]
        output.usage[model] = Usage(
            input=used["inputTokens"] + cached + written,
            output=used["outputTokens"],
            cache_read=cached,
            cache_write=written,
        )
    output.cost_usd, output.usage_complete = float(result["total_cost_usd"]), True


ADAPTER = Adapter(
    name="claudecode",
    title="Claude Code",
    binaries=("claude",),
    tested_version="2.1.358",
    install="npm install -g @anthropic-ai/claude-code",
    sign_in="Run `claude` and log in, or set a valid ANTHROPIC_API_KEY.",
    providers=("anthropic", "vertex"),
    account=claudecode_accounts.account,
    rehearsal=claudecode_accounts.rehearsal,
    launch=launch,
    parse_event=parse_event,
    efforts=efforts,
    on_vertex=on_vertex,
    cloud_prefixes=claudecode_accounts.CLOUD_PREFIXES,
    reports_cost=True,
    skill_tool="Skill",
    persona_model="sonnet",
    conversation="claude_stream",
    own_ask_tool=ASK_TOOL,
)
