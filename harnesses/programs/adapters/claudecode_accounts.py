"""Who pays for Claude Code: a cloud that it is set to use, an API key, or the user's login."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from askfirst.harnesses.programs.adapter import (
    Account,
    ModelChoice,
    cloud_login_only,
    first_set,
    google_login,
    is_on,
    key_account,
    vertex_account,
)
from askfirst.harnesses.programs.adapters import claudecode_login
from askfirst.harnesses.programs.process.launch import DUMMY_KEY, read_variables
from askfirst.harnesses.programs.process.login_copies import LoginCopy


@dataclass(frozen=True)
class _Cloud:
    title: str
    prefixes: tuple[str, ...]
    """The prefixes of its environment variables."""
    credentials: tuple[str, ...]
    """The variables that may say whose account pays. The first one set is named to the user."""
    login_only: Callable[[Account], Account]


def _aws_login_only(account: Account) -> Account:
    def files(names: str) -> dict[str, Path]:
        return {f".aws/{name}": Path.home() / ".aws" / name for name in names.split()}

    return cloud_login_only(account, files("config credentials"), files("sso/cache login/cache"))


def _azure_login_only(account: Account) -> Account:
    def files(names: str) -> dict[str, Path]:
        return {f".azure/{name}": folder / name for name in names.split()}

    folder = Path(account.env.get("AZURE_CONFIG_DIR") or Path.home() / ".azure")
    settings = files("azureProfile.json service_principal_entries.json")
    return cloud_login_only(account, settings, files("msal_token_cache.json"))


_AWS_LOGIN = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID")
_BEDROCK = _Cloud(
    "Amazon Bedrock",
    ("AWS_", "ANTHROPIC_BEDROCK_"),
    ("AWS_BEARER_TOKEN_BEDROCK", *_AWS_LOGIN),
    _aws_login_only,
)
# Keyed by the environment variable that selects each cloud.
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": _BEDROCK,
    "CLAUDE_CODE_USE_FOUNDRY": _Cloud(
        "Microsoft Foundry",
        ("ANTHROPIC_FOUNDRY_", "AZURE_"),
        ("ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AZURE_CLIENT_ID"),
        _azure_login_only,
    ),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": _Cloud(
        "Claude Platform on AWS",
        ("AWS_", "ANTHROPIC_AWS_"),
        ("ANTHROPIC_AWS_API_KEY", *_AWS_LOGIN),
        _aws_login_only,
    ),
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": _Cloud(
        "Claude Platform on Google Cloud",
        ("ANTHROPIC_GOOGLE_CLOUD_", "GOOGLE_CLOUD_", "GOOGLE_APPLICATION_", "CLOUDSDK_"),
        ("GOOGLE_APPLICATION_CREDENTIALS",),
        lambda account: cloud_login_only(account, google_login()),
    ),
    "CLAUDE_CODE_USE_MANTLE": _BEDROCK,
}
_VERTEX = ("ANTHROPIC_VERTEX_", "VERTEX_REGION_")
# On any cloud: the account's own names for the models, and the settings for a gateway.
_ANY_CLOUD = (
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "ANTHROPIC_CUSTOM_HEADERS",
)
_SKIP_AUTH = re.compile(r"CLAUDE_CODE_SKIP_\w+_AUTH")
_PATH_SUFFIXES = ("_FILE", "_PATH", "_DIR", "_BUNDLE", "_CREDENTIALS", "CLOUDSDK_CONFIG")

CLOUD_PREFIXES = (
    *_CLOUDS,
    "CLAUDE_CODE_USE_VERTEX",
    *_VERTEX,
    *(prefix for cloud in _CLOUDS.values() for prefix in cloud.prefixes),
)


def account(model: ModelChoice) -> Account:
    key = next(iter(read_variables(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])), None)
    if model.provider == "vertex":
        return _vertex()
    # As in Claude Code itself, a cloud comes before a key. But anthropic/NAME asks for the key.
    if not (key and model.provider):
        if switches := list(filter(is_on, _CLOUDS)):
            return _cloud(switches)
        if is_on("CLAUDE_CODE_USE_VERTEX"):
            return _vertex()
    if key:
        return key_account(key, "ANTHROPIC_BASE_URL")
    return _login()


def rehearsal(url: str) -> Account:
    return Account("nobody", {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY})


def _login() -> Account:
    payer, folder = "your Claude Code login", first_set("CLAUDE_CONFIG_DIR")
    env = read_variables(["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"])
    file = Path(folder or Path.home() / ".claude").absolute() / ".credentials.json"
    copy = LoginCopy(file, claudecode_login.create, claudecode_login.update)
    copied = Account(payer, env, copies={".claude/.credentials.json": copy})
    # Use the login in place, so that Claude Code can refresh it. The macOS keychain needs HOME.
    in_place = {"HOME": str(Path.home()), "CLAUDE_SECURESTORAGE_CONFIG_DIR": folder}
    in_keychain = sys.platform == "darwin" and not file.exists()
    return Account(payer, env | in_place, for_builds=None if in_keychain else copied)


def _cloud(switches: list[str]) -> Account:
    cloud = _CLOUDS[switches[0]]
    given = next(iter(read_variables(cloud.credentials)), "your default login for it")
    # A cloud's own login files and the programs that refresh them are found through HOME.
    env = {**_settings(cloud.prefixes), **read_variables(switches), "HOME": str(Path.home())}
    account = Account(
        f"{cloud.title}, with {given}",
        env,
        sign_in=f"{switches[0]} is set, so check {given} and its access to the model.",
    )
    return replace(account, for_builds=cloud.login_only(account))


def _vertex() -> Account:
    project = first_set("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
    env = {
        **_settings(_VERTEX),
        "CLAUDE_CODE_USE_VERTEX": "1",
        "ANTHROPIC_VERTEX_PROJECT_ID": project,
        "CLOUD_ML_REGION": first_set("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION") or "global",
    }
    return vertex_account(project, env)


def _settings(prefixes: tuple[str, ...]) -> dict[str, str]:
    """The user's variables for one cloud, with paths made absolute."""
    names = [name for name in os.environ if name.startswith(prefixes + _ANY_CLOUD)]
    if skipped := list(filter(is_on, filter(_SKIP_AUTH.fullmatch, os.environ))):
        # A gateway logs in to the cloud, and takes a token of its own.
        names += [*skipped, "ANTHROPIC_AUTH_TOKEN"]
    return {
        name: str(Path(value).expanduser().absolute()) if name.endswith(_PATH_SUFFIXES) else value
        for name, value in read_variables(names).items()
    }
