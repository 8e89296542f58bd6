"""The adapter for Codex. Where its tools should be off, a few stay on, but no shell or web."""

import re
from pathlib import Path

import tomli_w

from askfirst.core.types.call import Usage
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    Account,
    Adapter,
    CliEvent,
    LaunchOptions,
    ModelChoice,
    first_set,
)
from askfirst.harnesses.programs.efforts import ALL_EFFORTS
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import (
    DUMMY_KEY,
    TOKEN_VARIABLE,
    Launch,
    read_variables,
)

_FEATURES_OFF = """
    apps plugins image_generation goals tool_suggest hooks browser_use computer_use
    unbounded_connection_retries
"""
_BUILD_FEATURES = "shell_tool unified_exec view_image multi_agent sleep_tool"
_OWN_TOOLS = ("command_execution", "file_change", "web_search", "collab_tool_call")
# These tools only list what our own server offers, so they do not count as foreign.
_LISTINGS = ("list_mcp_resources", "list_mcp_resource_templates")


def account(_: ModelChoice) -> Account:
    for variable, key in read_variables(["CODEX_API_KEY", "OPENAI_API_KEY"]).items():
        env = {"CODEX_API_KEY": key, **read_variables(["OPENAI_BASE_URL"])}
        return Account(f"the API key in {variable}", env)
    login = Path(first_set("CODEX_HOME") or Path.home() / ".codex") / "auth.json"
    hint = "a login or a key: run `codex login`, or set OPENAI_API_KEY"
    return Account(
        "your Codex login",
        links={".codex/auth.json": login},
        missing=None if login.exists() else hint,
    )


def rehearsal(url: str) -> Account:
    return Account("nobody", {"OPENAI_BASE_URL": f"{url}/v1", "CODEX_API_KEY": DUMMY_KEY})


def launch(options: LaunchOptions) -> Launch:
    home = options.folders.home / ".codex"
    argv = ["exec", "--json", "--skip-git-repo-check"]
    argv += ["--ignore-rules"] if options.conversation else ["--ephemeral", "--ignore-rules"]
    # On a build task its own sandbox would be a second one inside ours, which fails for root.
    argv += ["-s", "danger-full-access" if options.builds else "read-only"]
    if options.model.name:
        argv += ["-m", options.model.name]
    config, files = _config(options), {}
    if options.bare:
        files[home / "system.md"] = options.system
        config["model_instructions_file"] = str(home / "system.md")
    elif options.system:
        config["developer_instructions"] = options.system
    files[home / "config.toml"] = tomli_w.dumps(config)
    return Launch(
        tuple(argv),
        {"CODEX_HOME": str(home), "RUST_LOG": "error,codex_core::session::session=debug"},
        files,
        copies={home / "skills" / skill.name: skill for skill in options.skills},
    )


def _config(options: LaunchOptions) -> dict[str, object]:
    config: dict[str, object] = {
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "tools": {"experimental_request_user_input": {"enabled": options.conversation}},
        "features": dict.fromkeys(_FEATURES_OFF.split(), False),
    }
    if not options.builds:
        config |= {
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "agents": {"enabled": False},
            "skills": {"include_instructions": False},
            "features": dict.fromkeys(f"{_BUILD_FEATURES} {_FEATURES_OFF}".split(), False),
        }
    if options.model.effort:
        config["model_reasoning_effort"] = options.model.effort
    if options.mcp:
        server = {
            "url": options.mcp.url,
            "bearer_token_env_var": TOKEN_VARIABLE,
            "required": True,
            "default_tools_approval_mode": "approve",
            # Some models would otherwise find our tools only through a search or a script.
            "omit_tools_from": ["deferred", "code_mode"],
            "tool_timeout_sec": TOOL_TIMEOUT_S,
        }
        config["mcp_servers"] = {SERVER: server}
    if url := options.account.env.get("OPENAI_BASE_URL"):
        # Define a provider, since the built-in one first tries a WebSocket for six seconds.
        own = {"name": "own", "wire_api": "responses", "base_url": url, "env_key": "CODEX_API_KEY"}
        config |= {"model_provider": "own", "model_providers": {"own": own}}
    return config


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"type": "thread.started", "thread_id": str(session)}:
            output.session = session
        case {"type": "item.completed", "item": {"type": str(kind)} as item} if kind != "error":
            output.record_answer()
            _parse_item(item, output)
        case {"type": "item.started", "item": item}:
            output.has_answered = True
            output.omits_usage |= item.get("tool") == "spawn_agent"
        case {"type": "item.completed", "item": {"message": str(message)}}:
            # OpenAI's server can give a request to another model, and no setting stops that.
            if rerouted := re.match(r"model rerouted: \S+ -> (\S+)", message):
                output.models = [rerouted[1]]
        case {"type": "error", "message": str(message)}:
            output.record_error(message)
        case {"type": "turn.failed", "error": error}:
            output.finished = True
            output.record_error(error["message"])
        case {"type": "turn.completed", "usage": used}:
            output.finished, output.error, output.has_answered = True, None, True
            output.usage[""] = Usage(
                input=used["input_tokens"],
                output=used["output_tokens"],
                cache_read=used.get("cached_input_tokens", 0),
                cache_write=used.get("cache_write_input_tokens", 0),
            )
            output.usage_complete = not output.omits_usage


def _parse_item(item: CliEvent, output: ParsedOutput) -> None:
    match item:
        case {"type": "agent_message", "text": str(text)}:
            # Its tools for asking return at once, and show as messages that are not commentary.
            output.add_message(text, to_user=item.get("phase") != "commentary")
            return
        case {"type": "mcp_tool_call", "server": server, "tool": tool}:
            if server == SERVER or tool in _LISTINGS:
                return
            name, ran = f"{server}.{tool}", item.get("result") is not None
        case {"type": name} if name in _OWN_TOOLS:
            # A command with a non-zero exit code has the status "failed", although it ran.
            exited = item.get("exit_code") is not None and item.get("status") != "declined"
            ran = exited or item.get("status", "completed") == "completed"
        case _:
            return
    output.foreign_calls[item["id"]] = name
    if ran:
        output.executed_ids.add(item["id"])


def parse_stderr(line: str, output: ParsedOutput) -> None:
    """Codex reports its model, and calls to unknown tools, only in its log."""
    if tried := re.search(
        r"ERROR codex_core::tools::router: error=unsupported.* call: (\S+)", line
    ):
        output.foreign_calls[line] = tried[1]
    elif model := re.search(r"Configuring session: model=([^;\s]+)", line):
        output.requested_model = model[1]
        output.models = output.models or [model[1]]


ADAPTER = Adapter(
    name="codex",
    title="Codex",
    binaries=("codex",),
    tested_version="0.177.3",
    install="npm install -g @openai/codex",
    sign_in="Run `codex login`, or set a valid OPENAI_API_KEY.",
    providers=("openai",),
    account=account,
    rehearsal=rehearsal,
    launch=launch,
    subcommand=lambda options: ("resume", options.session, "-") if options.session else (),
    parse_event=parse_event,
    parse_stderr=parse_stderr,
    # Codex sends any level as it is, and the API refuses one that the model lacks.
    efforts=lambda _model: ALL_EFFORTS,
    price_provider="openai",
    conversation="resumed",
)
