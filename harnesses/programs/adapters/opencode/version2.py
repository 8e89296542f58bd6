"""How to launch OpenCode 2, and how to read what `plugin.js` reports from inside it."""

import json
from contextlib import suppress
from pathlib import Path

from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    Account,
    LaunchOptions,
    ModelChoice,
    as_json,
)
from askfirst.harnesses.programs.adapters.opencode import database, events, providers
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, TOKEN_VARIABLE, Launch
from askfirst.harnesses.programs.process.login_copies import LoginCopy

_OFF = "AUTOUPDATE MODELS_FETCH FILEWATCHER"
_PROJECT_FILES = "PROJECT_CONFIG CLAUDE_CODE"
# These look for a model server on this machine, each at its usual port.
_LOCAL_PROVIDERS = ("ollama", "lmstudio", "vllm")
_REPORT = "askfirst: "


def account(model: ModelChoice) -> Account:
    found = providers.account(model)
    file = providers.data_folder().absolute() / "opencode.db"
    if found.env or not file.exists():
        return found
    copy = LoginCopy(file, database.create, database.update)
    copied = Account(found.payer, copies={".local/share/opencode/opencode.db": copy})
    # OpenCode 2 keeps logins in its database. Use that in place, so that it can refresh them.
    return Account(found.payer, {"OPENCODE_DB": str(file)}, for_builds=copied)


def efforts(model: ModelChoice) -> tuple[Effort, ...]:
    """OpenCode 2 itself refuses any other level that its list lacks, before it calls the model."""
    return () if "#" in model.name else providers.model_efforts(model)


def launch(options: LaunchOptions) -> Launch:
    folder = options.folders.home / ".config/opencode"
    # Without --standalone, OpenCode would start a background service, or join the user's.
    argv = ["run", "--standalone", "--format", "json", "--title", "task", "--print-logs"]
    if options.builds:
        argv += ["--auto"]
    if options.session:
        argv += ["--session", options.session]
    provider = providers.provider_id(options.model)
    name, _, variant = options.model.name.partition("#")
    variant = options.model.effort or variant
    connection: dict[str, object] = {}
    # Declare the model, since OpenCode refuses one that is newer than its list.
    model: dict[str, object] = {}
    if url := options.account.env.get(providers.REHEARSAL_URL):
        provider, name = "rehearsal", name or "rehearsal"
        address = {"baseURL": url, "apiKey": DUMMY_KEY}
        connection = {"package": "@opencode/ai/providers/openai-compatible", "settings": address}
        if variant:
            model = {"variants": [{"id": variant, "settings": {"reasoningEffort": variant}}]}
    else:
        for variable in options.account.env:
            if variable.endswith("_BASE_URL"):
                connection = {"settings": {"baseURL": f"{{env:{variable}}}"}}
    if provider == "google-vertex" and name.startswith(("claude", "gemini")):
        # Otherwise a model that its list lacks is sent to Vertex AI's chat completions.
        api = "messages" if name.startswith("claude") else "gemini"
        model = {"package": f"@opencode/ai/providers/google-vertex/{api}"}
    config = _config(options, provider)
    if name:
        config["providers"] = {provider: connection | {"models": {name: model}}}
        argv += ["-m", f"{provider}/{name}#{variant}" if variant else f"{provider}/{name}"]
    plugin = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    files = {folder / "plugins/askfirst.js": plugin}
    if options.bare:
        files[folder / "system.md"] = options.system
        config["agents"] = {"build": {"system": "{file:./system.md}"}}
    elif options.system:
        files[folder / "AGENTS.md"] = options.system
    files[folder / "opencode.json"] = as_json(config)
    off = _OFF if options.builds else f"{_OFF} {_PROJECT_FILES}"
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in off.split()}
    skills = {folder / "skills" / skill.name: skill for skill in options.skills}
    return Launch(tuple(argv), env | {"OPENCODE_LOG_LEVEL": "warn"}, files, copies=skills)


def _config(options: LaunchOptions, provider: str) -> dict[str, object]:
    unused = [f"-opencode.provider.{local}" for local in _LOCAL_PROVIDERS if local != provider]
    config: dict[str, object] = {
        "update": "disable",
        "share": "disabled",
        "snapshots": False,
        # `opencode run` cancels each call of this tool, and tells the model to do without.
        "plugins": ["-opencode.tool.question", *unused],
    }
    if not options.builds:
        config["permissions"] = [
            {"action": "*", "resource": "*", "effect": "deny"},
            {"action": f"{SERVER}_*", "resource": "*", "effect": "allow"},
        ]
        # The skill tool is offered even if it is denied.
        config["plugins"] = ["-opencode.tool.skill", *unused]
    if options.mcp:
        server = {
            "type": "remote",
            "url": options.mcp.url,
            "oauth": False,
            "headers": {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"},
            "timeout": {"execution": TOOL_TIMEOUT_S * 1000},
            # Otherwise the model could reach our tools only through a script.
            "codemode": False,
        }
        config["mcp"] = {"servers": {SERVER: server}}
    return config


def parse_stderr(line: str, output: ParsedOutput) -> None:
    if not line.startswith(_REPORT):
        return
    with suppress(ValueError, LookupError):
        match json.loads(line.removeprefix(_REPORT)):
            case {"requested": str(model)}:
                output.requested_model = output.requested_model or model
            case {"answered": str(model)}:
                output.add_model(model)
            case {"retrying": error} if not output.finished:
                events.record_error(error, output)
            case {"unreachable": True}:
                output.infra_error = "OpenCode could not reach the MCP server."
                output.finished = True
