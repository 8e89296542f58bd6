"""Parses a model's name: `PROVIDER/NAME`, or `openai/NAME@URL`."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from urllib.parse import urlsplit

from askfirst.core.errors import UsageError
from askfirst.core.models.providers import PROVIDERS, Provider
from askfirst.core.secrets import redact

_PREFIXES = list(dict.fromkeys(provider.prefix for provider in PROVIDERS))
_FORMS = ", ".join(f"{prefix}/NAME" for prefix in _PREFIXES) + " or openai/NAME@URL"


@dataclass(frozen=True)
class ModelName:
    provider: Provider
    model: str
    url: str | None


def read_name(name: str) -> ModelName:
    # An @ does not always start a URL: Vertex AI has names such as claude-haiku-4-5@20251001.
    head, *rest = re.split(r"@(?=\w+://)", name, maxsplit=1)
    url = _read_url(rest[0]) if rest else None
    prefix, _, model = head.partition("/")
    shown = repr(redact(name))
    offered = [provider for provider in PROVIDERS if provider.prefix == prefix]
    if not offered:
        guess = _guess(head, url)
        hint = f"Did you mean {redact(guess)!r}?" if guess else f"Write {_FORMS}."
        raise UsageError(f"The model {shown} names no known provider. {hint}")
    if not re.fullmatch(r"\S(.*\S)?", model) or "://" in model:
        raise UsageError(f"The model {shown} needs a name after the provider. Write {_FORMS}.")
    if url and prefix != "openai":
        raise UsageError(
            f"The model {shown} has a URL, which only OpenAI-compatible servers take. "
            f"Write openai/{model}@{url}."
        )
    if not url and "@" in model and prefix != "vertex":
        raise UsageError(
            f"The model {shown} has no URL after its @. "
            "Write it in full, as in openai/NAME@http://localhost:8000/v1."
        )
    if len(offered) > 1:
        families = " or ".join(provider.families[0] for provider in offered)
        offered = [provider for provider in offered if model.startswith(provider.families)]
        if not offered:
            raise UsageError(f"Unknown model {shown}. After {prefix}/ comes a {families} model.")
    return ModelName(offered[0], model, url)


def _read_url(url: str) -> str:
    # These messages leave the URL out, since it may hold a key.
    if "@" in url or "?" in url:
        raise UsageError(
            "A model's URL may hold no login and no query, since its name is stored with the "
            "results. Put the key in a variable, and name that variable with --key-env."
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s#]", url):
        raise UsageError(
            "A model's URL is not a web address. Write it as in "
            "openai/NAME@http://localhost:8000/v1."
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _guess(head: str, url: str | None) -> str | None:
    prefix, *rest = re.split("[/:]", head, maxsplit=1)
    near = get_close_matches(prefix.lower(), _PREFIXES, n=1, cutoff=0.7) if rest else []
    if url:
        return f"openai/{rest[0] if near else head}@{url}"
    if near:
        return f"{near[0]}/{rest[0]}"
    model = head.rpartition("/")[2]
    makers = (p.prefix for p in PROVIDERS if model.lower().startswith(p.families))
    return next((f"{maker}/{model}" for maker in makers), None)
