"""The adapter for OpenCode, which names models PROVIDER/NAME as askfirst does."""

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
    vertex_account,
)
from askfirst.harnesses.programs.parsed_output import ParsedOutput, sum_usage
from askfirst.harnesses.programs.process.launch import (
    DUMMY_KEY,
    TOKEN_VARIABLE,
    Launch,
    read_variables,
)

_OFF = """
    AUTOUPDATE MODELS_FETCH PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS LSP_DOWNLOAD
"""
_REHEARSAL_URL = "ASKFIRST_REHEARSAL_URL"
_LOGIN = ".local/share/opencode/auth.json"


def account(model: ModelChoice) -> Account:
    if model.provider == "vertex":
        project = first_set("GOOGLE_CLOUD_PROJECT")
        location = first_set("GOOGLE_CLOUD_LOCATION") or "global"
        env = {"GOOGLE_CLOUD_PROJECT": project, "GOOGLE_CLOUD_LOCATION": location}
        return vertex_account(project, env)
    maker = re.sub(r"\W", "_", model.provider).upper()
    google = maker in ("GEMINI", "GOOGLE")
    names = ["GEMINI_API_KEY", "GOOGLE_API_KEY"] if google else [f"{maker}_API_KEY"]
    for variable, key in read_variables(names).items():
        wanted = "GOOGLE_GENERATIVE_AI_API_KEY" if google else variable
        return Account(
            f"the API key in {variable}", {wanted: key, **read_variables([f"{maker}_BASE_URL"])}
        )
    login = Path(first_set("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode/auth.json"
    hint = "a login or a key: run `opencode auth login`, or give --model PROVIDER/NAME and its key"
    return Account(
        "your OpenCode login", links={_LOGIN: login}, missing=None if login.exists() else hint
    )


def rehearsal(url: str) -> Account:
    return Account("nobody", {_REHEARSAL_URL: f"{url}/compatible/v1"})


def launch(options: LaunchOptions) -> Launch:
    folder = options.folders.home / ".config/opencode"
    config: dict[str, object] = {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "permission": {"*": "deny", f"{SERVER}_*": "allow"},
    }
    if options.mcp:
        server = {
            "type": "remote",
            "url": options.mcp.url,
            "oauth": False,
            "headers": {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_TIMEOUT_S * 1000,
        }
        config["mcp"] = {SERVER: server}
    model = _model(options.model)
    if url := options.account.env.get(_REHEARSAL_URL):
        name = options.model.name or "rehearsal"
        connection = {"baseURL": url, "apiKey": DUMMY_KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": connection, "models": {name: {}}}
        config["provider"], model = {"rehearsal": provider}, f"rehearsal/{name}"
    files = {}
    if options.bare:
        files[folder / "system.md"] = options.system
        config["agent"] = {"build": {"prompt": "{file:./system.md}"}}
    elif options.system:
        files[folder / "AGENTS.md"] = options.system
    files[folder / "opencode.json"] = as_json(config)
    # Without --title, OpenCode makes an extra model call to write one.
    argv = ["run", "--pure", "--format", "json", "--title", "task", "--print-logs"]
    argv += ["-m", model] if model else []
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF.split()}
    # Otherwise OpenCode downloads a plugin package on each launch, which --pure never uses.
    env["npm_config_offline"] = "true"
    return Launch(tuple(argv), env, files)


def _model(model: ModelChoice) -> str:
    vertex = "google-vertex-anthropic" if model.name.startswith("claude") else "google-vertex"
    provider = {"gemini": "google", "vertex": vertex}.get(model.provider, model.provider)
    return f"{provider}/{model.name}" if model.name else ""


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"type": "step_start"}:
            output.text, output.usage_complete = "", False
        case {"type": "text", "part": {"text": str(text)}}:
            output.text += text
        case {"type": "tool_use", "part": {"tool": str(name), "callID": id, "state": state}}:
            if name == "invalid":
                output.foreign_calls[id] = state["input"].get("tool", name)
            elif not name.startswith(f"{SERVER}_"):
                output.foreign_calls[id] = name
                if state["status"] == "completed":
                    output.executed_ids.add(id)
        case {"type": "step_finish", "part": step}:
            _parse_step(step, output)
        case {"type": "error", "error": error}:
            data = error.get("data", {})
            status = 401 if error["name"] == "ProviderAuthError" else data.get("statusCode")
            output.finished = True
            output.record_error(data.get("message") or error["name"], status)


def _parse_step(step: CliEvent, output: ParsedOutput) -> None:
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    used = Usage(
        input=tokens["input"] + cache["read"] + cache["write"],
        output=tokens["output"] + tokens["reasoning"],
        cache_read=cache["read"],
        cache_write=cache["write"],
    )
    output.usage[""] = sum_usage(used, *output.usage.values())
    # OpenCode reports a cost of 0 when it does not know the price.
    if step["cost"]:
        output.cost_usd = (output.cost_usd or 0) + step["cost"]
    output.error, output.usage_complete = None, step["reason"] != "tool-calls"
    output.cut_short = step["reason"] == "length"


def parse_stderr(line: str, output: ParsedOutput) -> None:
    """OpenCode reports its model and its retries only in its log."""
    if "stream" in line and (model := re.search(r"\bmodelID=(\S+)", line)):
        output.add_model(model[1])
        if "level=ERROR" in line and not output.finished:
            output.record_error(line.partition("error.error=")[2].strip('"\n') or line)


ADAPTER = Adapter(
    name="opencode",
    title="OpenCode",
    binaries=("opencode",),
    tested_version="1.19.5",
    install="npm install -g opencode-ai",
    sign_in="Run `opencode auth login`, or set a valid key for the model's provider.",
    providers=None,
    account=account,
    rehearsal=rehearsal,
    launch=launch,
    parse_event=parse_event,
    parse_stderr=parse_stderr,
)
