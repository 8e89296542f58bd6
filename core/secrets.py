"""Keys come from the environment or `.env`, and stay out of what is stored or shown."""

import io
import json
import os
import re
from pathlib import Path

from dotenv import dotenv_values

from askfirst.core.errors import UsageError

MASK = "[redacted]"
SECRET_NAMES = ("KEY", "TOKEN", "SECRET", "PASSWORD", "_PAT", "AUTH")
# Shorter values are placeholders or ordinary words, and masking those would damage results.
SHORTEST_SECRET = 12

_URL_LOGIN = re.compile(r"""://(?:[^\s/?#:"'<>\\\[]*:[^\s/?#"<>\\]+|[\w-]{20,})@""")
_URL_QUERY = re.compile(
    r"=(?:(?<=[?&_-]key=)|(?<=[?&]apikey=)|(?<=[?&_-]token=))[\w.~%+-]{20,}", re.IGNORECASE
)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def load_dotenv_file(path: Path = Path(".env")) -> None:
    """Read `.env` in the current folder. A variable that is already set keeps its value."""
    if not path.is_file():
        return
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    # Notepad may write a byte-order mark, and PowerShell writes UTF-16.
    text = raw.decode(json.detect_encoding(raw), errors="replace")
    for name, value in dotenv_values(stream=io.StringIO(text, newline=None)).items():
        if value:
            os.environ.setdefault(name, value)


def redact(text: str) -> str:
    """Mask the values of secret variables, and credentials in URLs. JSON stays valid."""
    secrets = _secrets()
    masked = _mask(text, secrets)
    if masked == text:
        return text
    try:
        json.loads(text)
    except ValueError:
        return masked

    # A match could be a number or begin inside an escape, so JSON is masked string by string.
    def mask_string(literal: re.Match[str]) -> str:
        value = json.loads(literal[0])
        clean = _mask(value, secrets)
        return literal[0] if clean == value else json.dumps(clean)

    return _JSON_STRING.sub(mask_string, text)


def _secrets() -> list[str]:
    """Each secret, plain and as JSON spells it. Longest first, since one may hold another."""
    values = (os.environ[n].strip() for n in os.environ if n.upper().endswith(SECRET_NAMES))
    spellings = {
        spelling
        for value in values
        if len(value) >= SHORTEST_SECRET
        for spelling in (value, *(json.dumps(value, ensure_ascii=a)[1:-1] for a in (True, False)))
    }
    return sorted(spellings, key=len, reverse=True)


def _mask(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return _URL_QUERY.sub(f"={MASK}", _URL_LOGIN.sub(f"://{MASK}@", text))
