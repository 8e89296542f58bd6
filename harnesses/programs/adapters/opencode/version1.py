"""How to launch OpenCode 1, and how to read its log."""

import re

from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.adapter import (
    SERVER,
    TOOL_TIMEOUT_S,
    LaunchOptions,
    ModelChoice,
    as_json,
)
from askfirst.harnesses.programs.adapters.opencode.providers import (
    REHEARSAL_URL,
    model_efforts,
    provider_id,
)
from askfirst.harnesses.programs.efforts import gemini_thinking
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, TOKEN_VARIABLE, Launch

_OFF = "AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD"
_PROJECT_FILES = "PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS"


def launch(options: LaunchOptions) -> Launch:
    folder = options.folders.home / ".config/opencode"
    config: dict[str, object] = {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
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
    # Without --title, OpenCode makes an extra model call to write one.
    argv = ["run", "--pure", "--format", "json", "--title", "task", "--print-logs"]
    if options.builds:
        argv += ["--auto"]
    else:
        config["permission"] = {"*": "deny", f"{SERVER}_*": "allow"}
    if options.session:
        argv += ["--session", options.session]
    provider, name, effort = _provider(options.model), options.model.name, options.model.effort
    connection: dict[str, object] = {}
    if url := options.account.env.get(REHEARSAL_URL):
        provider, name = "rehearsal", name or "rehearsal"
        address = {"baseURL": url, "apiKey": DUMMY_KEY}
        connection = {"npm": "@ai-sdk/openai-compatible", "options": address}
    if name:
        # Declare the model and the variant. OpenCode refuses a model that is newer than its list
        # or deprecated in it, and ignores a variant that the list lacks.
        model: dict[str, object] = {"status": "active"}
        if effort:
            model |= {"reasoning": True, "variants": {effort: _variant(provider, name, effort)}}
            argv += ["--variant", effort]
        config["provider"] = {provider: connection | {"models": {name: model}}}
        argv += ["-m", f"{provider}/{name}"]
    files = {}
    if options.bare:
        files[folder / "system.md"] = options.system
        config["agent"] = {"build": {"prompt": "{file:./system.md}"}}
    elif options.system:
        files[folder / "AGENTS.md"] = options.system
    files[folder / "opencode.json"] = as_json(config)
    off = _OFF if options.builds else f"{_OFF} {_PROJECT_FILES}"
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in off.split()}
    # Otherwise OpenCode downloads a plugin package on each launch, which --pure never uses.
    if options.builds:
        # The variable would reach its shell too, where npm must work.
        files[folder / ".npmrc"] = "offline=true"
    else:
        env["npm_config_offline"] = "true"
    skills = {folder / "skills" / skill.name: skill for skill in options.skills}
    return Launch(tuple(argv), env, files, copies=skills)


def efforts(model: ModelChoice) -> tuple[Effort, ...]:
    """No level, unless the provider's field for it is known."""
    known = _variant(_provider(model), "", "high")
    return model_efforts(model) if known else ()


def _provider(model: ModelChoice) -> str:
    claude_on_vertex = model.provider == "vertex" and model.name.startswith("claude")
    return "google-vertex-anthropic" if claude_on_vertex else provider_id(model)


def _variant(provider: str, name: str, effort: Effort) -> dict[str, object] | None:
    match provider:
        case "anthropic" | "google-vertex-anthropic":
            return {"effort": effort}
        case "google" | "google-vertex":
            return {"thinkingConfig": gemini_thinking(name).get(effort, {"thinkingLevel": effort})}
        case "openai":
            return {"reasoningEffort": effort, "forceReasoning": True}
        case "openrouter":
            return {"reasoning": {"effort": effort}}
        case "rehearsal":
            return {"reasoningEffort": effort}
    return None


def parse_stderr(line: str, output: ParsedOutput) -> None:
    """OpenCode 1 reports its model and its retries only in its log."""
    if "stream" in line and (model := re.search(r"\bmodelID=(\S+)", line)):
        if "small=true" not in line:
            output.requested_model = output.requested_model or model[1]
            output.add_model(model[1])
        if "level=ERROR" in line and not output.finished:
            output.record_error(line.partition("error.error=")[2].strip('"\n') or line)
    elif unknown := re.search(
        r'error="ProviderModelNotFoundError: (Model not found: [^\s"]+)', line
    ):
        output.setup_error = (
            f"OpenCode: {unknown[1].rstrip('.')}. Check the provider's name, and its key or login."
        )
