"""The adapter for Gemini CLI."""

import re
from pathlib import Path

from askfirst.core.types.call import Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    Account,
    Adapter,
    CliEvent,
    LaunchOptions,
    ModelChoice,
    as_json,
    first_set,
    is_on,
    vertex_account,
)
from askfirst.harnesses.programs.conversation import acp_events
from askfirst.harnesses.programs.efforts import gemini_thinking
from askfirst.harnesses.programs.parsed_output import ParsedOutput, sum_usage
from askfirst.harnesses.programs.process.launch import (
    DUMMY_KEY,
    TOKEN_VARIABLE,
    Launch,
    read_variables,
)

# Deny tools with a policy, since the setting `tools.core = []` would remove our tools too.
_POLICY = f"""\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
mcpName = "{SERVER}"
toolName = "*"
decision = "allow"
priority = 950
"""
_ALLOW = """
[[rule]]
toolName = "{}"
decision = "allow"
priority = 950
"""
# Under --acp, a rule for a whole server does not match, so each of our tools is allowed by name.
_OUR_TOOLS = [f"mcp_{SERVER}_{tool}" for tool in ("ask_stakeholder", "inspect_data", "submit_spec")]
# With no tools, Gemini CLI sends an empty tool declaration, which Google may reject. This tool is
# safe to leave on: it lists the processes of the shell, and the shell is off.
_IDLE_TOOL = "list_background_processes"
_BUNDLED_SKILLS = ("skill-creator", "antigravity-support")
_REFUSALS = ("tool_not_registered", "policy_violation", "invalid_tool_params")
# Gemini CLI's lists of models to fall back on, as from Pro to Flash after a rate limit.
_FALLBACK_CHAINS = ("preview", "auto-preview", "default", "auto-default", "lite")
_LOGIN_ENDED = "Google has ended personal logins for Gemini CLI"


def account(model: ModelChoice) -> Account:
    if model.provider == "vertex" or (not model.provider and is_on("GOOGLE_GENAI_USE_VERTEXAI")):
        project = first_set("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
        env = {
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            **read_variables(["GOOGLE_VERTEX_BASE_URL"]),
            "GOOGLE_CLOUD_LOCATION": first_set("GOOGLE_CLOUD_LOCATION") or "global",
        }
        return vertex_account(project, env)
    for variable, key in read_variables(["GEMINI_API_KEY", "GOOGLE_API_KEY"]).items():
        env = {"GEMINI_API_KEY": key, **read_variables(["GOOGLE_GEMINI_BASE_URL"])}
        return Account(f"the API key in {variable}", env)
    home = Path(first_set("GEMINI_CLI_HOME") or Path.home())
    login = (".gemini/oauth_creds.json", ".gemini/google_accounts.json")
    hint = f"GEMINI_API_KEY: set it or put it in .env. {_LOGIN_ENDED}"
    return Account(
        f"your Gemini CLI login. {_LOGIN_ENDED}: if yours is one, set GEMINI_API_KEY",
        read_variables(["GOOGLE_CLOUD_PROJECT"]),
        {name: home / name for name in login},
        missing=None if (home / login[0]).exists() else hint,
    )


def rehearsal(url: str) -> Account:
    return Account("nobody", {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY})


def launch(options: LaunchOptions) -> Launch:
    root, config = options.folders.root, options.folders.home / ".gemini"
    # Without --acp, its system prompt tells the model not to ask questions.
    argv = ["--acp"] if options.conversation else ["-o", "stream-json"]
    argv += ["--allowed-mcp-server-names", SERVER, "-e", "none"]
    if options.model.name:
        argv += ["-m", options.model.name]
    env = {
        "GEMINI_CLI_HOME": str(options.folders.home),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    files = {
        config / "settings.json": as_json(_settings(options)),
        # Gemini CLI loads the nearest .env above its working folder, so give it an empty one.
        root / ".env": "",
    }
    if options.builds:
        # Each use of a tool is allowed over ACP. Its yolo mode would tell the model not to ask.
        # No policy allows its sub-agents, which would hang: ACP does not carry their requests.
        env["GEMINI_SANDBOX"] = "false"
    else:
        files[root / "policy.toml"] = _policy(options)
        argv += ["--policy", str(root / "policy.toml")]
    if options.bare:
        files[root / "system.md"] = options.system
        env["GEMINI_SYSTEM_MD"] = str(root / "system.md")
    elif options.system:
        files[config / "GEMINI.md"] = options.system
    skills = {config / "skills" / skill.name: skill for skill in options.skills}
    return Launch(tuple(argv), env, files, copies=skills)


def _policy(options: LaunchOptions) -> str:
    own = {"activate_skill": bool(options.skills), _IDLE_TOOL: not options.mcp}
    tools = own | dict.fromkeys(_OUR_TOOLS, options.conversation)
    return _POLICY + "".join(_ALLOW.format(tool) for tool, allowed in tools.items() if allowed)


def _settings(options: LaunchOptions) -> dict[str, object]:
    ways = {"GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai", "GEMINI_API_KEY": "gemini-api-key"}
    auth = next((ways[name] for name in ways if name in options.account.env), "oauth-personal")
    servers = {}
    if options.mcp:
        servers[SERVER] = {
            "type": "http",
            "url": options.mcp.url,
            "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_TIMEOUT_S * 1000,
            "trust": True,
        }
    updates = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    return {
        "mcpServers": servers,
        "security": {"auth": {"selectedType": auth}},
        "model": {"maxSessionTurns": options.turns},
        "general": updates | ({"maxAttempts": 1} if options.bare else {}),
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "context": {"includeDirectoryTree": options.builds},
        "skills": {"enabled": options.builds or bool(options.skills), "disabled": _BUNDLED_SKILLS},
        "hooksConfig": {"enabled": False},
        "experimental": {"dynamicModelConfiguration": True},
        "modelConfigs": _model_settings(options.model),
    }


def _model_settings(model: ModelChoice) -> dict[str, object]:
    settings: dict[str, object] = {"modelChains": {name: [] for name in _FALLBACK_CHAINS}}
    if model.name.startswith("gemini-"):
        # Otherwise Gemini CLI replaces some named models with their successors.
        settings["modelIdResolutions"] = {model.name: {"default": model.name, "contexts": []}}
    if model.effort:
        thinking = {"thinkingConfig": gemini_thinking(model.name)[model.effort]}
        override = {
            "match": {"isChatModel": True},
            "modelConfig": {"generateContentConfig": thinking},
        }
        settings["customOverrides"] = [override]
    return settings


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"type": "init", "model": str(model)} if model.startswith("gemini-"):
            output.requested_model = model
        case {"type": "message", "role": "assistant", "content": str(text)}:
            output.add_chunk(text)
            output.error = None
        case {"type": "tool_use", "tool_name": str(name), "tool_id": id}:
            output.end_message()
            output.text, output.error = "", None
            if not name.startswith(f"mcp_{SERVER}_") and name != _IDLE_TOOL:
                output.foreign_calls[id] = name
        case {"type": "tool_result", "tool_id": id}:
            if (event.get("error") or {}).get("type") not in _REFUSALS:
                output.executed_ids.add(id)
        case {"type": "result"}:
            output.end_message()
            _parse_result(event, output)
        case {"jsonrpc": _}:
            acp_events.parse_event(event, output)
            _parse_acp_event(event, output)


def _parse_acp_event(event: CliEvent, output: ParsedOutput) -> None:
    """Reads what ACP itself does not say: a tool's name, and the usage of each model."""
    match event:
        case {"params": {"update": {"toolCallId": str(id)} as update}}:
            if not id.startswith(f"mcp_{SERVER}_"):
                output.foreign_calls[id] = id.partition("__")[0]
            if update.get("status") == "completed":
                output.executed_ids.add(id)
        case {"result": {"usage": total, "_meta": {"quota": {"model_usage": list(models)}}}}:
            # These two are given only for the whole turn, so they go to the most used model.
            cached, thought = total.get("cachedReadTokens", 0), total.get("thoughtTokens", 0)
            for used in sorted(models, key=lambda it: -it["token_count"]["input_tokens"]):
                model, tokens = used["model"], used["token_count"]
                read, written = tokens["input_tokens"], tokens["output_tokens"] + thought
                usage = Usage(input=read, output=written, cache_read=min(cached, read))
                output.usage[model] = sum_usage(usage, output.usage.get(model, Usage()))
                cached, thought = cached - usage.cache_read, 0
                if model.startswith("gemini-"):
                    output.add_model(model)
            output.usage_complete = True


def _parse_result(result: CliEvent, output: ParsedOutput) -> None:
    stderr_error, output.error, output.finished = output.error, None, True
    if result["status"] != "success":
        message = (result.get("error") or {}).get("message", "no reason given")
        if "API Error" in message:
            output.record_error(message, stderr_error.status if stderr_error else None)
        elif stderr_error and "cancelled" in message:
            output.error = stderr_error
        else:
            output.agent_error = f"Gemini CLI stopped: {message}"
    models = sorted(result["stats"]["models"].items(), key=lambda it: -it[1]["total_tokens"])
    for model, used in models:
        if used["total_tokens"] and not _is_side_call(model, used, models[0][1]):
            output.add_model(model)
        # `output_tokens` leaves out thinking tokens, which are billed too.
        written = used["total_tokens"] - used["input_tokens"]
        output.usage[model] = Usage(
            input=used["input_tokens"], output=written, cache_read=used["cached"]
        )
    output.usage_complete = True


def _is_side_call(model: str, used: CliEvent, most_used: CliEvent) -> bool:
    """Whether a model only routed the request, or checked for a loop.

    Gemini CLI reports tokens by model, not by purpose. Flash-Lite routes, and checks are small.
    """
    small = used["total_tokens"] < most_used["total_tokens"] / 10
    return used is not most_used and ("flash-lite" in model or small)


def parse_stderr(line: str, output: ParsedOutput) -> None:
    """Gemini CLI reports its retries, and the status of a failed request, only on stderr."""
    status = re.match(r"\s+status: ([45]\d\d)", line)
    if re.match(r"Attempt \d+ failed", line) and not output.finished:
        output.record_error(line)
    elif status and (output.error or not output.finished):
        output.record_error(output.error.text if output.error else line, int(status[1]))


ADAPTER = Adapter(
    name="geminicli",
    title="Gemini CLI",
    binaries=("gemini",),
    tested_version="0.72.0",
    install="npm install -g @google/gemini-cli",
    sign_in=f"Set a valid GEMINI_API_KEY. {_LOGIN_ENDED}.",
    providers=("gemini", "google", "vertex"),
    account=account,
    rehearsal=rehearsal,
    launch=launch,
    parse_event=parse_event,
    parse_stderr=parse_stderr,
    efforts=lambda model: tuple(gemini_thinking(model.name)),
    on_vertex=lambda model: model.name or "auto",
    price_provider="google",
    # In headless mode, Gemini CLI hides every tool named ask_user, even from our server.
    ask_tool="ask_stakeholder",
    skill_tool="activate_skill",
    conversation="acp_client",
)
