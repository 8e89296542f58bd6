"""Compares the name of the model that was asked for with the name of the one that answered."""

import re
from typing import NamedTuple

_LOCAL_FILE = re.compile(r"^([/~.]|[a-z]:[\\/])|\.(gguf|safetensors|bin)$", re.IGNORECASE)
_CLI_ALONE = re.compile(r"cli/[^/]+")
"""A name that leaves the model to the CLI. The CLI's name (`codex`) is not a model's."""
_DATE = re.compile(r"(?<!\d)20\d\d-?\d\d-?\d\d(?!\d)")
_SIZE = re.compile(r"(?<![a-z\d.])\d+(?:\.\d+)?b\b")
_DETAILS = re.compile(
    r"\[.*\]|\(.*\)|\b\d+[km]\b"  # the size of the context, or a remark
    r"|@.*|-v\d(:\d)?$|^([a-z-]+\.)+(?=claude|gpt)"  # what Vertex AI and Bedrock add
    r"|-\d\d-(\d\d|20\d\d)\b|-\d{3,4}\b"  # a snapshot's short date or number
    r"|\b(i?q\d\w*|(nv|mx)?fp\d+|b?f16|int\d|\dbit|a\d+b)\b"  # how the weights are stored
)
_SETTINGS = frozenset(
    """
    latest preview exp instruct it free nitro floor online thinking customtools fast
    none minimal low medium high xhigh v
    """.split()  # noqa: SIM905
)
"""Words that say how a model is served or set up, and not which model it is."""
_TIERS = frozenset(
    """
    nano mini lite small large flash pro turbo codex o haiku sonnet opus fable mythos
    luna terra astra
    """.split()  # noqa: SIM905
)
"""Words that tell the models of one generation apart."""


class _Parts(NamedTuple):
    words: frozenset[str]
    version: list[str]
    size: list[str]
    date: list[str]

    @property
    def tiers(self) -> frozenset[str]:
        return self.words & _TIERS


def bare_name(name: str) -> str:
    """A model's name in lower case, without its provider, CLI, vendor or URL."""
    return re.sub(r"@\w+://.*", "", name).rpartition("/")[2].lower()


def is_other_model(asked: str, answered: str | None) -> bool:
    """Whether the names show that another model answered. If they leave it open, False.

    `asked` may be in any form that askfirst or an agent CLI takes. A snapshot of the model, the
    model behind an alias and the file that a local server has loaded are not other models.
    """
    if not answered or _LOCAL_FILE.search(answered) or _CLI_ALONE.fullmatch(asked):
        return False
    wanted, got = _parts(asked), _parts(answered)
    if "auto" in wanted.words or not (got.version or got.tiers or got.size):
        return False
    if not (wanted.version or wanted.size):
        # An alias, such as `opus` or `gemini-flash-latest`, fixes at most the tier.
        return bool(wanted.tiers) and wanted.tiers != got.tiers
    numbers = ((wanted.version, got.version), (wanted.size, got.size), (wanted.date, got.date))
    return (
        any(one and other and one != other for one, other in numbers)
        or wanted.tiers != got.tiers
        or not (wanted.words <= got.words or got.words <= wanted.words)
    )


def _parts(name: str) -> _Parts:
    name = bare_name(name)
    date = [found.replace("-", "") for found in _DATE.findall(name)]
    name = _DETAILS.sub(" ", _DATE.sub("", name))
    size = _SIZE.findall(name)
    name = _SIZE.sub(" ", name)
    version = re.findall(r"\d+", name)
    if version[1:] == ["0"]:
        version.pop()
    return _Parts(frozenset(re.findall(r"[a-z]+", name)) - _SETTINGS, version, size, date)
