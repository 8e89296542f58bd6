"""OpenAI, and any server that speaks its chat completions."""

import re
from itertools import groupby
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from askfirst.core.calls import Usage
from askfirst.core.models.backend import Completion, Ending, ProviderError, Request, settings_sent
from askfirst.core.models.providers import Endpoint
from askfirst.core.secrets import MASK, SHORTEST_SECRET

_PLAIN_HEADERS = re.compile(r"host|accept(-encoding)?|content-\w+|user-agent")
_ENDINGS: dict[str | None, Ending] = {
    "length": "cut short",
    "model_length": "cut short",
    "abort": "cut short",
    "error": "cut short",
    "content_filter": "blocked",
    "refusal": "blocked",
}


def connect(endpoint: Endpoint) -> "ChatCompletions":
    return ChatCompletions(endpoint)


class ChatCompletions:
    def __init__(self, endpoint: Endpoint) -> None:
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
        # What the SDK is not told, it works out for each call. Its telemetry doubles the headers.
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
        # OpenAI wants the new name. Other servers may ignore it silently, and so have no limit.
        old_name = compatible != ("limit_name" in request.refused)
        limit_name = "max_tokens" if old_name else "max_completion_tokens"
        body: dict[str, Any] = {
            "model": request.model,
            "messages": _alternating(request) if compatible else _cached(request),
            limit_name: request.max_tokens,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
            }
        try:
            # The SDK would walk the whole conversation twice, to convert what is plain already.
            response = await self._client.post(
                self._url, content=to_json(body), cast_to=httpx2.Response, options=self._options
            )
        except openai.APIStatusError as error:
            raise self._error(error.status_code, error.response) from None
        except openai.APIConnectionError as error:
            raise ProviderError(None, f"the connection failed ({error.__cause__})") from None
        try:
            reply = _Reply.model_validate(response.json())
        except (ValidationError, ValueError):
            raise self._error(None, response) from None
        if reply.error:
            code = reply.error.get("code") if isinstance(reply.error, dict) else None
            raise self._error(code if isinstance(code, int) else None, response)
        choice = reply.choices[0] if reply.choices else _Choice()
        return Completion(
            text=choice.message.text or choice.message.refusal or "",
            ending="blocked"
            if choice.message.refusal
            else _ENDINGS.get(choice.finish_reason, "finished"),
            cause="refusal" if choice.message.refusal else choice.finish_reason,
            reasoning=choice.message.thoughts,
            usage=reply.usage.read() if reply.usage else None,
            sent=settings_sent(request, limit_name),
        )

    async def close(self) -> None:
        await self._client.close()

    async def _drop_account_headers(self, request: httpx2.Request) -> None:
        """The SDK adds headers from OPENAI_* variables, which are for OpenAI alone."""
        for name in list(request.headers):
            ours = name == "authorization" and self._endpoint.key
            if not ours and not _PLAIN_HEADERS.fullmatch(name):
                del request.headers[name]

    def _error(self, status: int | None, response: httpx2.Response) -> ProviderError:
        text, key = response.text, self._endpoint.key or ""
        # Servers echo a bad key, and the variable that holds this one can have any name.
        if len(key) >= SHORTEST_SECRET:
            text = text.replace(key, MASK)
        if status is None:
            text = f"the reply is not a chat completion ({text})"
        return ProviderError(status, text, response.headers)


def _alternating(request: Request) -> list[dict[str, Any]]:
    """Many chat templates refuse two messages in a row from the same role."""
    return [
        {"role": role, "content": "\n\n".join(message.content for message in run)}
        for role, run in groupby(request.messages, key=lambda message: message.role)
    ]


def _cached(request: Request) -> list[dict[str, Any]]:
    """From GPT-5.6 on, a prefix is cached up to a breakpoint. Earlier models need none."""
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


# The SDK's own types are not validated, and compatible servers leave out or add what they like.
class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None

    @property
    def text(self) -> str | None:
        if isinstance(self.content, list):
            return "".join(p.get("text", "") for p in self.content if p.get("type") == "text")
        return self.content

    @property
    def thoughts(self) -> str | None:
        parts = self.content if isinstance(self.content, list) else []
        blocks = "\n".join(str(part["thinking"]) for part in parts if "thinking" in part)
        return self.reasoning_content or self.reasoning or blocks or None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: dict[str, Any] | None = None

    def read(self) -> Usage | None:
        if not self.prompt_tokens or self.completion_tokens is None:
            return None
        details = self.prompt_tokens_details or {}
        return Usage(
            input=self.prompt_tokens,
            # Some servers count reasoning in the total only.
            output=max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens),
            cache_read=details.get("cached_tokens") or 0,
            cache_write=details.get("cache_write_tokens") or 0,
        )


class _Reply(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: dict[str, Any] | str | None = None
