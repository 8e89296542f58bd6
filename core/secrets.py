"""Loads API keys from the environment or `.env`, and masks them in stored or displayed text."""

import io
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from dotenv import dotenv_values

from askfirst.core.files import FileError, read_text, warn_once

MASK = "[redacted]"
SECRET_NAMES = (
    *("KEY", "TOKEN", "SECRET", "PASSWORD", "_PAT", "AUTH", "CRED", "CREDENTIAL"),
    *("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "ANTHROPIC_CUSTOM_HEADERS"),
)
# Shorter values are placeholders or ordinary words, and masking those would damage results.
MIN_SECRET_LENGTH = 12
# The minimum for a value known to be a key, such as sk-1234, if it mixes letters and digits.
MIN_KEY_LENGTH = 6
MAX_LOGIN_BYTES = 2**20
_key_variables: set[str] = set()
_login_tokens: set[str] = set()

_URL_LOGIN = re.compile(r"""://(?:[^\s/?#:"'<>\\\[]*:[^\s/?#"<>\\]+|[\w-]{20,})@""")
_URL_QUERY = re.compile(
    r"=(?:(?<=[?&_-]key=)|(?<=[?&]apikey=)|(?<=[?&_-]token=))[\w.~%+-]{20,}", re.IGNORECASE
)
# A value under a name such as accessToken or aws_secret_access_key, or a line of a key in JSON.
_IN_A_LOGIN = re.compile(
    r"""(?:(?:token|secret|key|password|access|refresh)["']?\s*[:=]\s*["']?|\\n)([\w.~+/=-]{20,})""",
    re.IGNORECASE | re.ASCII,
)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def load_dotenv_file(path: Path = Path(".env")) -> None:
    """Read `.env` in the current folder. A variable that is already set keeps its value."""
    if not path.is_file():
        return
    try:
        text = read_text(path, errors="replace")
    except FileError as error:
        warn_once(f"No key was read from {path.absolute()}. {error.problem}")
        return
    for name, value in dotenv_values(stream=io.StringIO(text)).items():
        if "\0" in f"{name}{value}" or "\ufffd" in f"{name}{value}":
            warn_once(f"{path.absolute()}: A line that is not text was skipped. Save it as UTF-8.")
        elif value:
            os.environ.setdefault(name, value)


def read_key(variable: str) -> str:
    """Read a key from any variable. From now on, `redact` masks that variable in this process."""
    _key_variables.add(variable)
    return os.environ.get(variable, "").strip()


def mask_login(file: Path) -> None:
    """From now on, `redact` and `without_keys` mask the tokens in this file, in this process."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_LOGIN_BYTES:
            _login_tokens.update(_IN_A_LOGIN.findall(file.read_text(encoding="latin-1")))


def mask_key(text: str, key: str) -> str:
    for encoded in _encodings(key) if _is_distinctive(key) else ():
        text = text.replace(encoded, MASK)
    return text


def redact(text: str) -> str:
    """Mask the values of secret variables, and credentials in URLs. JSON stays valid."""
    secrets = _secrets()
    masked = _mask(text, secrets)
    if masked == text:
        return text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return masked

    # A match could be a number or begin inside an escape, so JSON is masked string by string.
    def mask_string(literal: re.Match[str]) -> str:
        value = json.loads(literal[0])
        clean = _mask(value, secrets)
        return literal[0] if clean == value else json.dumps(clean)

    return _JSON_STRING.sub(mask_string, text)


def without_keys(content: bytes, is_known: Callable[[bytes], bool]) -> bytes:
    """Masks the values of secret variables in a file, except those that are known there anyway."""
    for secret in map(os.fsencode, _secrets()):
        if secret in content and not is_known(secret):
            content = content.replace(secret, MASK.encode())
    return content


def _secrets() -> list[str]:
    """The strings to mask, longest first, since one may contain another."""
    named = (os.environ[n].strip() for n in os.environ if n.upper().endswith(SECRET_NAMES))
    keys = (os.environ.get(variable, "").strip() for variable in tuple(_key_variables))
    values = {*(v for v in named if len(v) >= MIN_SECRET_LENGTH), *filter(_is_distinctive, keys)}
    values |= _login_tokens
    return sorted({each for value in values for each in _encodings(value)}, key=len, reverse=True)


def _is_distinctive(key: str) -> bool:
    """Whether a key is unlike ordinary text. Placeholders such as `EMPTY` or `ollama` are not."""
    mixed = any(map(str.isdigit, key)) and any(map(str.isalpha, key))
    return len(key) >= (MIN_KEY_LENGTH if mixed else MIN_SECRET_LENGTH)


def _encodings(secret: str) -> set[str]:
    """The secret as plain text, escaped for JSON, and escaped for a URL."""
    in_json = {json.dumps(secret, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    in_url = quote(secret, safe="", errors="replace")
    return {secret, in_url, secret.replace("/", "\\/"), *in_json}


def _mask(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return _URL_QUERY.sub(f"={MASK}", _URL_LOGIN.sub(f"://{MASK}@", text))
