"""The backend for OpenAI, and for any server with an OpenAI-compatible chat completions API."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import httpx2
import openai
from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, ValidationError
from pydantic_core import to_json

from askfirst.core.models.backend import (
    Completion,
    ProviderError,
    Request,
    StopReason,
    disconnected,
    model_named,
    settings_sent,
    unreadable,
)
from askfirst.core.models.providers import ProviderEndpoint
from askfirst.core.secrets import mask_key
from askfirst.core.types.call import Usage

_PLAIN_HEADERS = re.compile(r"host|accept(-encoding)?|content-\w+|user-agent")
_STOP_REASONS: dict[str, StopReason] = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence"), "finished"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut short"),
    **dict.fromkeys(("content_filter", "refusal"), "blocked"),
}


def connect(endpoint: ProviderEndpoint) -> "ChatCompletions":
    return ChatCompletions(endpoint)


class ChatCompletions:
    def __init__(self, endpoint: ProviderEndpoint) -> None:
        self._endpoint = endpoint
        self._client = openai.AsyncOpenAI(
            # Given no key, the SDK would read OPENAI_API_KEY.
            api_key=endpoint.key or "none",
            base_url=endpoint.url,
            default_headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else None,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=30),
            http_client=openai.DefaultAioHttpClient(
                trust_env=not endpoint.local,
                event_hooks={"request": [self._drop_account_headers] if endpoint.url else []},
            ),
        )
        # Compute the URL and options once, or the SDK does so on every call. Omit its telemetry
        # headers, which would double the number of headers.
        base = self._client.base_url
        self._url = str(base.copy_with(raw_path=base.raw_path + b"chat/completions"))
        telemetry = [name for name in self._client.default_headers if "stainless" in name.lower()]
        self._options = openai.RequestOptions(
            headers=dict.fromkeys([*telemetry, "x-stainless-retry-count"], openai.omit),
            max_retries=0,
            timeout=self._client.timeout,
        )

    async def complete(self, request: Request) -> Completion:
        compatible = self._endpoint.compatible
        # OpenAI requires max_completion_tokens. Other servers may silently ignore it, so they get
        # max_tokens. If a server rejects one name, use the other.
        old_name = compatible != ("limit_name" in request.refused)
        limit_name = "max_tokens" if old_name else "max_completion_tokens"
        body: dict[str, Any] = {
            "model": request.model,
            "messages": _merge_same_role(request) if compatible else _with_cache_marks(request),
            limit_name: request.max_tokens,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.effort:
            body["reasoning_effort"] = request.effort
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
            }
        try:
            # Post the JSON directly: the SDK's typed method would needlessly convert every message.
            response = await self._client.post(
                self._url, content=to_json(body), cast_to=httpx2.Response, options=self._options
            )
        except openai.APIStatusError as error:
            text = self._without_key(error.response.text)
            usage = _usage_in_error(text)
            billed = Completion("", usage=usage) if usage else None
            raise ProviderError(error.status_code, text, error.response.headers, billed) from None
        except openai.APIConnectionError as error:
            raise disconnected(error) from None
        completion = _read(self._without_key(response.text), response.headers)
        return replace(
            completion,
            # Mask again after decoding, since JSON escapes could have hidden the key.
            text=self._without_key(completion.text),
            reasoning=self._without_key(completion.reasoning or ""),
            answered_by=self._without_key(completion.answered_by or "") or None,
            sent=settings_sent(request, limit_name),
        )

    async def close(self) -> None:
        await self._client.close()

    async def _drop_account_headers(self, request: httpx2.Request) -> None:
        """Remove the headers that the SDK adds from OPENAI_* variables, meant only for OpenAI."""
        for name in list(request.headers):
            own_key = name == "authorization" and self._endpoint.key
            if not own_key and not _PLAIN_HEADERS.fullmatch(name):
                del request.headers[name]

    def _without_key(self, text: str) -> str:
        """Mask the key. A server may echo it, and replies are stored and shown to other models."""
        return mask_key(text, self._endpoint.key or "")


def _read(text: str, headers: Mapping[str, str]) -> Completion:
    """Parse a response. Usage is parsed separately, since an invalid reply is still billed."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        raise unreadable(text, None, headers) from None
    usage = _usage(body)
    try:
        reply = _Reply.model_validate(body)
    except ValidationError:
        raise unreadable(text, usage, headers) from None
    choice = reply.choices[0] if reply.choices else _Choice()
    if error := reply.error or choice.error:
        code = error.get("code") if isinstance(error, dict) else None
        billed = Completion("", usage=usage) if usage or choice.message.text else None
        message = json.dumps({"error": error})
        raise ProviderError(code if isinstance(code, int) else None, message, headers, billed)
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    return Completion(
        text=choice.message.text or choice.message.refusal or "",
        ending=_STOP_REASONS.get((reason or "").lower(), "interrupted"),
        cause=reason,
        reasoning=choice.message.thoughts,
        usage=usage,
        answered_by=model_named(reply.model),
    )


def _usage(body: Any) -> Usage | None:
    try:
        return _Usage.model_validate(body["usage"]).read()
    except (ValidationError, LookupError, TypeError):
        return None


def _usage_in_error(text: str) -> Usage | None:
    try:
        return _usage(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _merge_same_role(request: Request) -> list[dict[str, Any]]:
    """Merge consecutive messages from the same role, which many chat templates reject."""
    return [
        {"role": role, "content": "\n\n".join(message.content for message in run)}
        for role, run in groupby(request.messages, key=lambda message: message.role)
    ]


def _with_cache_marks(request: Request) -> list[dict[str, Any]]:
    """The messages, with the cache breakpoints that GPT-5.6 and later need."""
    messages = [message.model_dump() for message in request.messages]
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", request.model)
    recent = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
    if recent and len(messages) > 1 and "cache_marks" not in request.refused:
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        for index in {0, len(messages) - 2}:
            messages[index]["content"] = [
                {"type": "text", "text": messages[index]["content"], **mark}
            ]
    return messages


# Our own response types: the SDK does not validate its own, and compatible servers vary in their
# fields.
class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    thinking: Any = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None

    @property
    def text(self) -> str:
        return "".join(p.text or "" for p in self._parts if p.type in ("text", "output_text"))

    @property
    def thoughts(self) -> str:
        given = [self.reasoning_content or self.reasoning, *(p.thinking for p in self._parts)]
        return "\n".join(it if isinstance(it, str) else json.dumps(it) for it in given if it)

    @property
    def _parts(self) -> list[_Part]:
        parts = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=part) if isinstance(part, str) else part for part in parts]


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: dict[str, Any] | str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt = Field(
        validation_alias=AliasChoices("prompt_tokens", "input_tokens")
    )
    completion_tokens: NonNegativeInt = Field(
        validation_alias=AliasChoices("completion_tokens", "output_tokens")
    )
    total_tokens: int | None = None
    prompt_tokens_details: Any = None

    def read(self) -> Usage | None:
        if not self.prompt_tokens:
            return None
        details = self.prompt_tokens_details if isinstance(self.prompt_tokens_details, dict) else {}
        return Usage(
            input=self.prompt_tokens,
            # Some servers count reasoning in the total only.
            output=max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens),
            cache_read=details.get("cached_tokens") or 0,
            cache_write=details.get("cache_write_tokens") or 0,
        )


class _Reply(BaseModel):
    model: Any = None
    choices: list[_Choice] | None = None
    error: dict[str, Any] | str | None = None
