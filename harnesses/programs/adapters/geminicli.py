"""Gemini CLI."""

import re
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
)
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, TOKEN_VARIABLE, Launch, passed

# `tools.core = []` would remove our tools too.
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
# With no tool at all it sends an empty declaration, which Google can refuse. This one lists what
# its shell has started, and it has no shell.
_IDLE_TOOL = "list_background_processes"
_BUNDLED_SKILLS = ("skill-creator", "antigravity-support")
_REFUSALS = ("tool_not_registered", "policy_violation", "invalid_tool_params")


def account(model: Choice) -> Account:
    by_default = first_set("GOOGLE_GENAI_USE_VERTEXAI").lower() in ("1", "true")
    if model.provider == "vertex" or (not model.provider and by_default):
        project = first_set("GOOGLE_CLOUD_PROJECT")
        env = {
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            "GOOGLE_CLOUD_PROJECT": project,
            "GOOGLE_CLOUD_LOCATION": first_set("GOOGLE_CLOUD_LOCATION") or "global",
        }
        return on_vertex(project, env)
    for variable, key in passed(["GEMINI_API_KEY", "GOOGLE_API_KEY"]).items():
        env = {"GEMINI_API_KEY": key, **passed(["GOOGLE_GEMINI_BASE_URL"])}
        return Account(f"the API key in {variable}", env)
    home = Path(first_set("GEMINI_CLI_HOME") or Path.home())
    login = (".gemini/oauth_creds.json", ".gemini/google_accounts.json")
    hint = "a login or a key: run `gemini` and sign in, or set GEMINI_API_KEY"
    return Account(
        "your Gemini CLI login",
        passed(["GOOGLE_CLOUD_PROJECT"]),
        {name: home / name for name in login},
        missing=None if (home / login[0]).exists() else hint,
    )


def rehearsal(url: str) -> Account:
    return Account("nobody", {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY})


def launch(setting: Setting) -> Launch:
    root, config = setting.folders.root, setting.folders.home / ".gemini"
    argv = ["-o", "stream-json", "--allowed-mcp-server-names", SERVER, "-e", "none"]
    argv += ["--policy", str(root / "policy.toml")]
    if setting.model.name:
        argv += ["-m", setting.model.name]
    env = {
        "GEMINI_CLI_HOME": str(setting.folders.home),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    files = {
        config / "settings.json": as_json(_settings(setting)),
        root / "policy.toml": _policy(setting),
        # It loads the nearest .env above its working folder.
        root / ".env": "",
    }
    if setting.bare:
        files[root / "system.md"] = setting.system
        env["GEMINI_SYSTEM_MD"] = str(root / "system.md")
    elif setting.system:
        files[config / "GEMINI.md"] = setting.system
    skills = {config / "skills" / skill.name: skill for skill in setting.skills}
    return Launch(tuple(argv), env, files, copies=skills)


def _policy(setting: Setting) -> str:
    own = {"activate_skill": bool(setting.skills), _IDLE_TOOL: not setting.mcp}
    return _POLICY + "".join(_ALLOW.format(tool) for tool, allowed in own.items() if allowed)


def _settings(setting: Setting) -> dict[str, object]:
    ways = {"GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai", "GEMINI_API_KEY": "gemini-api-key"}
    auth = next((ways[name] for name in ways if name in setting.account.env), "oauth-personal")
    servers = {}
    if setting.mcp:
        servers[SERVER] = {
            "type": "http",
            "url": setting.mcp.url,
            "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_TIMEOUT_S * 1000,
            "trust": True,
        }
    updates = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    return {
        "mcpServers": servers,
        "security": {"auth": {"selectedType": auth}},
        "model": {"maxSessionTurns": setting.turns},
        "general": updates | ({"maxAttempts": 1} if setting.bare else {}),
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "context": {"includeDirectoryTree": False},
        "skills": {"enabled": bool(setting.skills), "disabled": _BUNDLED_SKILLS},
        "hooksConfig": {"enabled": False},
    }


def read(event: Event, reading: ParsedOutput) -> None:
    match event:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            reading.text, reading.error = reading.text + text, None
        case {"type": "tool_use", "tool_name": str(name), "tool_id": id}:
            reading.text, reading.error = "", None
            if not name.startswith(f"mcp_{SERVER}_") and name != _IDLE_TOOL:
                reading.foreign[id] = name
        case {"type": "tool_result", "tool_id": id}:
            if (event.get("error") or {}).get("type") not in _REFUSALS:
                reading.ran.add(id)
        case {"type": "result"}:
            _read_result(event, reading)


def _read_result(result: Event, reading: ParsedOutput) -> None:
    heard, reading.error, reading.over = reading.error, None, True
    if result["status"] != "success":
        message = (result.get("error") or {}).get("message", "no reason given")
        if "API Error" in message:
            reading.fails(message, heard.status if heard else None)
        elif heard and "cancelled" in message:
            reading.error = heard
        else:
            reading.agent_error = f"Gemini CLI stopped: {message}"
    # The busiest first: a small model may have been asked only where to route the request.
    models = sorted(result["stats"]["models"].items(), key=lambda it: -it[1]["total_tokens"])
    for model, used in models:
        if used["total_tokens"]:
            reading.uses(model)
        # Its output_tokens leave out the thinking, which is paid for too.
        output = used["total_tokens"] - used["input_tokens"]
        reading.usage[model] = Usage(
            input=used["input_tokens"], output=output, cache_read=used["cached"]
        )
    reading.totalled = True


def hear(line: str, reading: ParsedOutput) -> None:
    """Its retries, and the status of a failed request, are only on stderr."""
    status = re.match(r"\s+status: ([45]\d\d)", line)
    if re.match(r"Attempt \d+ failed", line) and not reading.over:
        reading.fails(line)
    elif status and (reading.error or not reading.over):
        reading.fails(reading.error.text if reading.error else line, int(status[1]))


ADAPTER = Adapter(
    name="geminicli",
    title="Gemini CLI",
    binaries=("gemini",),
    tested_version="0.72.0",
    install="npm install -g @google/gemini-cli",
    sign_in="Run `gemini` and sign in, or set a valid GEMINI_API_KEY.",
    providers=("gemini", "google", "vertex"),
    account=account,
    rehearsal=rehearsal,
    launch=launch,
    read=read,
    hear=hear,
    price_provider="google",
    # Headless, it hides every tool that is called ask_user, ours as well as its own.
    ask_tool="ask_stakeholder",
    skill_tool="activate_skill",
)
