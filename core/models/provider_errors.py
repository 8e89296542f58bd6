"""Classifies a provider's error: is it fatal, fixable by changing the request, or worth a retry?"""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum

from askfirst.core.models.backend import Feature, ProviderError, Request
from askfirst.core.secrets import redact

MAX_WAIT_S = 900
MIN_OUTPUT_LIMIT = 256


class FatalCause(StrEnum):
    """Why no later call can succeed. Each value is the message for the user."""

    BAD_KEY = "The key or login was refused. Check it; a server at a URL takes --key-env."
    NO_MODEL = "The provider has no such model at this address. Check the name, URL and region."
    NO_QUOTA = "The quota or credit is spent. Raise it or wait, then run the same command again."
    NO_CREDIT = (
        "The prepaid credit is spent, and waiting will not help. "
        "Add credit with the provider, then run the same command again."
    )
    NO_CHAT = (
        "The model has no chat completions, and askfirst does not call the Responses API. "
        "Name another model, or reach this one through Codex, as cli/codex/NAME."
    )


MODERATION_ADVICE = (
    "The provider's moderation blocked this one prompt, and the key is fine. "
    "If it is blocked again, use another model or provider for this task."
)


_FATAL_STATUS = {
    401: FatalCause.BAD_KEY,
    402: FatalCause.NO_CREDIT,
    403: FatalCause.BAD_KEY,
    404: FatalCause.NO_MODEL,
    405: FatalCause.NO_MODEL,
}
_NO_CHAT = r"only supported in v1/responses|not a chat model|unsupported_api_for_model"
# Providers report these fatal errors with statuses that usually mean a bad request or a rate limit.
_FATAL_PATTERNS = [
    (400, _NO_CHAT, FatalCause.NO_CHAT),
    (404, _NO_CHAT, FatalCause.NO_CHAT),
    (400, r"API_KEY_INVALID|API key (not valid|expired)|incorrect API key", FatalCause.BAD_KEY),
    (
        400,
        r"model_not_found|invalid model|not a valid model|unexpected model name",
        FatalCause.NO_MODEL,
    ),
    (400, r"credit balance", FatalCause.NO_CREDIT),
    (400, r"billing_hard_limit|API usage limits", FatalCause.NO_QUOTA),
    (429, r"prepay(ment)? credit|credits are depleted", FatalCause.NO_CREDIT),
    (
        429,
        r"insufficient_quota|per[ _-]?day|daily|spend(ing)?[ _](limit|cap)|limit: 0\b",
        FatalCause.NO_QUOTA,
    ),
]
_OVERFLOW = re.compile(
    r"context.(length|size|window)|prompt is too long|exceed context limit|output token maximum"
    r"|input token count( \(?\d+\)?)? exceeds",
    re.IGNORECASE,
)
_OUTPUT_LIMIT = re.compile(
    r"\bmax_?(completion_?|new_?|output_?)?tokens|(completion|output) tokens"
    r"|(in|for) the (completion|output)",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(r"context.(?:length|size|window)\D{1,20}(\d+)", re.IGNORECASE)
_PROMPT_SIZE = re.compile(
    r"(\d+) (?:input tokens|of text input"
    r"|(?:tokens )?(?:in|from) (?:the|your) (?:mess|input|prompt))"
)
_PROMPT_AND_CONTEXT = (
    re.compile(r"(?P<prompt>\d+) \+ \d+ > (?P<context>\d+)"),  # Anthropic
    re.compile(r"must be <= (?P<context>\d+)\. Given: (?P<prompt>\d+) `inputs`"),  # TGI
)
_ABOUT_THIS_REQUEST = re.compile(r"\d|input|prompt|request|message|conversation|maximum", re.I)
"""An overflow error without these words may be about a cache shared by all requests to the server.
"""
_MODERATED = re.compile(
    r"moderation|flagged_input|(input|prompt|content|request).{0,20}flagged"
    r"|content.(policy|filter)",
    re.IGNORECASE,
)
_EFFORT = re.compile(
    r"reasoning.?effort|output_config\.effort|effort (parameter|level)|budget_tokens"
    r"|thinking.?(level|budget|config|type)|(reasoning|think) value|reasoning is mandatory"
    r"|not support (thinking|reasoning)|(thinking|reasoning) is not (supported|enabled)",
    re.IGNORECASE,
)
_LOWER_BOUND = re.compile(r"at least [\d,]+")
"""vLLM stops counting once a prompt does not fit, so "at least N" is not the prompt's real size."""
_INVALID_REQUEST = (400, 413, 422, 500, 501)
"""Some local servers answer 500 to a request that fails their validation."""
_REFUSALS: dict[Feature, str] = {
    "limit_name": r"(unsupported|unrecognized|unknown|extra).{0,80}max_(completion_)?tokens"
    r"|max_(completion_)?tokens.{0,80}(not supported|not permitted|unsupported)",
    "cache_marks": r"prompt_cache|cache_control",
    "schema": r"response_format|output_config|schema|structured.output|json mode|grammar",
    "temperature": r"temperature",
}


def is_context_overflow(text: str) -> bool:
    """Whether an error says that the prompt itself is too long for the model's context.

    Servers use similar words when only the requested output limit does not fit.
    """
    if (tokens_left := _tokens_left_for_output(text)) is not None:
        return tokens_left < MIN_OUTPUT_LIMIT
    # A leading status code must not be mistaken for a token count.
    words = re.sub(r"^HTTP \d+:", "", text)
    about_prompt = _ABOUT_THIS_REQUEST.search(words) and not _OUTPUT_LIMIT.search(words)
    return bool(about_prompt and _OVERFLOW.search(words))


def overflows_at_any_limit(error: ProviderError) -> bool:
    """Whether the prompt is too long, for an error that no lower output limit has cured."""
    return "context_length_exceeded" in error.text or is_context_overflow(describe(error))


def lower_output_limit(error: ProviderError, limit: int, refusals: int) -> int | None:
    """A lower output limit to try, or None if the error is not about `limit`.

    `refusals` is the number of limits that the server has already rejected for this request.
    """
    text = _LOWER_BOUND.sub("", _message(error))
    if error.status not in _INVALID_REQUEST:
        return None
    if not (_OVERFLOW.search(text) or _OUTPUT_LIMIT.search(text) or str(limit) in text):
        return None
    lower = _tokens_left_for_output(text)
    if lower is None or lower >= limit:
        named = map(int, re.findall(r"\b\d{3,9}\b", text))
        lower = max([limit // 2, *(number for number in named if number < limit)])
    if refusals >= 2:
        # Two limits have failed already, so at least halve this one.
        lower = min(lower, limit // 2)
    return lower if lower >= MIN_OUTPUT_LIMIT else None


def _tokens_left_for_output(text: str) -> int | None:
    """The context size minus the prompt size, if the error gives both."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", _LOWER_BOUND.sub("", text))
    for pattern in _PROMPT_AND_CONTEXT:
        if sizes := pattern.search(text):
            return int(sizes["context"]) - int(sizes["prompt"])
    context, prompt = _CONTEXT_SIZE.search(text), _PROMPT_SIZE.search(text)
    return int(context[1]) - int(prompt[1]) if context and prompt else None


def fatal_cause(error: ProviderError) -> FatalCause | None:
    """The cause, if every later call would fail too. Otherwise None."""
    for status, words, cause in _FATAL_PATTERNS:
        if error.status == status and re.search(words, error.text, re.IGNORECASE):
            return cause
    if error.status == 429 and (retry_after(error) or 0) > MAX_WAIT_S:
        return FatalCause.NO_QUOTA
    return None if is_moderated(error) else _FATAL_STATUS.get(error.status or 0)


def is_moderated(error: ProviderError) -> bool:
    """Whether the provider refused this one prompt for its content."""
    return error.status in (400, 403) and bool(_MODERATED.search(error.text))


def refuses_effort(error: ProviderError, request: Request) -> bool:
    """Whether the provider rejected the request's reasoning effort."""
    return bool(request.effort and error.status in _INVALID_REQUEST and _EFFORT.search(error.text))


def refused_feature(error: ProviderError, request: Request) -> Feature | None:
    """The optional feature of the request that the provider rejected, if any."""
    if error.status not in _INVALID_REQUEST:
        return None
    unused = {"temperature": request.temperature is None, "schema": request.schema is None}
    for feature, words in _REFUSALS.items():
        in_use = feature not in request.refused and not unused.get(feature)
        if in_use and re.search(words, error.text, re.IGNORECASE):
            return feature
    return None


def is_transient(error: ProviderError) -> bool:
    """Whether sending the same request again could succeed."""
    # OpenAI answers 429 to a request that is larger than a whole minute's allowance.
    if error.status == 429 and "Request too large" in error.text:
        return False
    if error.status and (should_retry := error.headers.get("x-should-retry")) in ("true", "false"):
        return should_retry == "true"
    return error.status is None or error.status in (408, 409, 429, 499) or error.status >= 500


def retry_after(error: ProviderError) -> float | None:
    """The seconds that the provider asks us to wait. Google puts them in the body."""
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if number := re.fullmatch(r"\d+(\.\d+)?", error.headers.get(header, "").strip()):
            return float(number[0]) / per_second
    with suppress(ValueError, TypeError):
        date = parsedate_to_datetime(error.headers.get("retry-after", ""))
        return max(0, (date - datetime.now(UTC)).total_seconds())
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', error.text)
    return float(delay[1]) if delay else None


def describe(error: ProviderError) -> str:
    """The HTTP status and the provider's message, for the user to read."""
    return f"HTTP {error.status}: {_message(error)}" if error.status else _message(error)


def _message(error: ProviderError) -> str:
    """The provider's message on one line, shortened, with secrets masked."""
    words = error.text
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        details = json.loads(words)["error"]
        words = str(details["message"])
        # OpenRouter includes the message of the upstream provider.
        words += f": {details['metadata']['raw']}"
    return " ".join(redact(words).split())[:400].rstrip(".")
