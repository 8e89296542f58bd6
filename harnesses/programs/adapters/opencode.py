"""OpenCode. Its models go by PROVIDER/NAME, as ours do."""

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
from askfirst.harnesses.programs.parsed_output import ParsedOutput, added
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, TOKEN_VARIABLE, Launch, passed

_OFF = """
    AUTOUPDATE MODELS_FETCH PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS LSP_DOWNLOAD
"""
_REHEARSAL_URL = "ASKFIRST_REHEARSAL_URL"
_LOGIN = ".local/share/opencode/auth.json"


def account(model: Choice) -> Account:
    if model.provider == "vertex":
        project = first_set("GOOGLE_CLOUD_PROJECT")
        location = first_set("GOOGLE_CLOUD_LOCATION") or "global"
        env = {"GOOGLE_CLOUD_PROJECT": project, "GOOGLE_CLOUD_LOCATION": location}
        return on_vertex(project, env)
    maker = re.sub(r"\W", "_", model.provider).upper()
    google = maker in ("GEMINI", "GOOGLE")
    names = ["GEMINI_API_KEY", "GOOGLE_API_KEY"] if google else [f"{maker}_API_KEY"]
    for variable, key in passed(names).items():
        wanted = "GOOGLE_GENERATIVE_AI_API_KEY" if google else variable
        return Account(f"the API key in {variable}", {wanted: key, **passed([f"{maker}_BASE_URL"])})
    login = Path(first_set("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode/auth.json"
    hint = "a login or a key: run `opencode auth login`, or give --model PROVIDER/NAME and its key"
    return Account(
        "your OpenCode login", links={_LOGIN: login}, missing=None if login.exists() else hint
    )


def rehearsal(url: str) -> Account:
    return Account("nobody", {_REHEARSAL_URL: f"{url}/compatible/v1"})


def launch(setting: Setting) -> Launch:
    folder = setting.folders.home / ".config/opencode"
    config: dict[str, object] = {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "permission": {"*": "deny", f"{SERVER}_*": "allow"},
    }
    if setting.mcp:
        server = {
            "type": "remote",
            "url": setting.mcp.url,
            "oauth": False,
            "headers": {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_TIMEOUT_S * 1000,
        }
        config["mcp"] = {SERVER: server}
    model = _model(setting.model)
    if url := setting.account.env.get(_REHEARSAL_URL):
        name = setting.model.name or "rehearsal"
        options = {"baseURL": url, "apiKey": DUMMY_KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {name: {}}}
        config["provider"], model = {"rehearsal": provider}, f"rehearsal/{name}"
    files = {}
    if setting.bare:
        files[folder / "system.md"] = setting.system
        config["agent"] = {"build": {"prompt": "{file:./system.md}"}}
    elif setting.system:
        files[folder / "AGENTS.md"] = setting.system
    files[folder / "opencode.json"] = as_json(config)
    # Without a title, it would ask the model for one.
    argv = ["run", "--pure", "--format", "json", "--title", "task", "--print-logs"]
    argv += ["-m", model] if model else []
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF.split()}
    # In each new config folder it would install a package for plugins, which --pure leaves unused.
    env["npm_config_offline"] = "true"
    return Launch(tuple(argv), env, files)


def _model(model: Choice) -> str:
    vertex = "google-vertex-anthropic" if model.name.startswith("claude") else "google-vertex"
    provider = {"gemini": "google", "vertex": vertex}.get(model.provider, model.provider)
    return f"{provider}/{model.name}" if model.name else ""


def read(event: Event, reading: ParsedOutput) -> None:
    match event:
        case {"type": "step_start"}:
            reading.text, reading.totalled = "", False
        case {"type": "text", "part": {"text": str(text)}}:
            reading.text += text
        case {"type": "tool_use", "part": {"tool": str(name), "callID": id, "state": state}}:
            if name == "invalid":
                reading.foreign[id] = state["input"].get("tool", name)
            elif not name.startswith(f"{SERVER}_"):
                reading.foreign[id] = name
                if state["status"] == "completed":
                    reading.ran.add(id)
        case {"type": "step_finish", "part": step}:
            _read_step(step, reading)
        case {"type": "error", "error": error}:
            data = error.get("data", {})
            status = 401 if error["name"] == "ProviderAuthError" else data.get("statusCode")
            reading.over = True
            reading.fails(data.get("message") or error["name"], status)


def _read_step(step: Event, reading: ParsedOutput) -> None:
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    used = Usage(
        input=tokens["input"] + cache["read"] + cache["write"],
        output=tokens["output"] + tokens["reasoning"],
        cache_read=cache["read"],
        cache_write=cache["write"],
    )
    reading.usage[""] = added(used, *reading.usage.values())
    # It writes 0 where it knows no price.
    if step["cost"]:
        reading.cost_usd = (reading.cost_usd or 0) + step["cost"]
    reading.error, reading.totalled = None, step["reason"] != "tool-calls"
    reading.cut_short = step["reason"] == "length"


def hear(line: str, reading: ParsedOutput) -> None:
    """Its model and its retries are only in its log."""
    if "stream" in line and (model := re.search(r"\bmodelID=(\S+)", line)):
        reading.uses(model[1])
        if "level=ERROR" in line and not reading.over:
            reading.fails(line.partition("error.error=")[2].strip('"\n') or line)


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
    read=read,
    hear=hear,
)
