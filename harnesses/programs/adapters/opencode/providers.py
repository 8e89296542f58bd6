"""OpenCode's providers: who pays for each, and which levels of effort their models take."""

import re
from pathlib import Path

from askfirst.core.types.call import Effort
from askfirst.harnesses.programs.adapter import (
    Account,
    ModelChoice,
    first_set,
    vertex_account,
    vertex_name,
)
from askfirst.harnesses.programs.efforts import ALL_EFFORTS, claude_efforts, gemini_thinking
from askfirst.harnesses.programs.process.launch import read_variables

REHEARSAL_URL = "ASKFIRST_REHEARSAL_URL"


def account(model: ModelChoice) -> Account:
    if model.provider == "vertex":
        projects = ["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"]
        regions = ["GOOGLE_CLOUD_LOCATION"]
        if model.name.startswith("claude"):
            projects, regions = projects[::-1], ["CLOUD_ML_REGION", *regions]
        location = first_set(*regions) or "global"
        return vertex_account(first_set(*projects), {"GOOGLE_CLOUD_LOCATION": location})
    maker = re.sub(r"\W", "_", model.provider).upper()
    google = maker in ("GEMINI", "GOOGLE")
    names = ["GEMINI_API_KEY", "GOOGLE_API_KEY"] if google else [f"{maker}_API_KEY"]
    for variable, key in read_variables(names).items():
        wanted = "GOOGLE_GENERATIVE_AI_API_KEY" if google else variable
        return Account(
            f"the API key in {variable}", {wanted: key, **read_variables([f"{maker}_BASE_URL"])}
        )
    login = data_folder() / "auth.json"
    hint = "a login or a key: run `opencode auth login`, or give --model PROVIDER/NAME and its key"
    return Account(
        "your OpenCode login",
        links={".local/share/opencode/auth.json": login},
        missing=None if login.exists() else hint,
    )


def data_folder() -> Path:
    return Path(first_set("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode"


def rehearsal(url: str) -> Account:
    return Account("nobody", {REHEARSAL_URL: f"{url}/compatible/v1"})


def provider_id(model: ModelChoice) -> str:
    """OpenCode's own name for the model's provider."""
    return {"gemini": "google", "vertex": "google-vertex"}.get(model.provider, model.provider)


def model_efforts(model: ModelChoice) -> tuple[Effort, ...]:
    if model.name.startswith("claude"):
        return claude_efforts(model.name)
    if model.name.startswith("gemini"):
        return tuple(gemini_thinking(model.name))
    return ALL_EFFORTS if model.name else ()


def on_vertex(model: ModelChoice) -> str | None:
    name = model.name.rpartition("/")[2]
    return vertex_name(name) if name.startswith(("claude", "gemini")) else None
