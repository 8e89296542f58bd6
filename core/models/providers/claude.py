"""The backend for Claude, from Anthropic or through Vertex AI."""

from dataclasses import replace
from typing import Any

import anthropic
import httpx2
from google.auth.exceptions import GoogleAuthError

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
from askfirst.core.models.effort import effort_support
from askfirst.core.models.providers import ProviderEndpoint
from askfirst.core.models.providers.google_login import login_error
from askfirst.core.types.call import Effort, Usage

_STOP_REASONS: dict[str | None, StopReason] = {
    None: "finished",
    "end_turn": "finished",
    "stop_sequence": "finished",
    "max_tokens": "cut short",
    "model_context_window_exceeded": "cut short",
    "refusal": "blocked",
    "schema_enforcement_failed": "blocked",
}


def connect(endpoint: ProviderEndpoint) -> "Claude":
    options: dict[str, Any] = {
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=30),
        "http_client": anthropic.DefaultAioHttpClient(trust_env=not endpoint.local),
    }
    if endpoint.project is None:
        return Claude(
            anthropic.AsyncAnthropic(api_key=endpoint.key, base_url=endpoint.url, **options)
        )
    return Claude(
        anthropic.AsyncAnthropicVertex(
            project_id=endpoint.project,
            region=endpoint.region,
            access_token=endpoint.key,
            base_url=endpoint.url,
            **options,
        )
    )


class Claude:
    def __init__(self, client: anthropic.AsyncAnthropic | anthropic.AsyncAnthropicVertex) -> None:
        self._client = client

    async def complete(self, request: Request) -> Completion:
        # The API does not accept a temperature since version 2026-10-21.
        request = replace(request, temperature=None)
        body = _body(request)
        sent = settings_sent(request, "max_tokens")
        if "thinking" in body:
            sent["thinking"] = body["thinking"]
        try:
            message = await self._client.messages.create(**body)
        except anthropic.APIStatusError as error:
            response = error.response
            raise ProviderError(error.status_code, response.text, response.headers) from None
        except anthropic.APIConnectionError as error:
            raise disconnected(error) from None
        except GoogleAuthError as error:
            raise login_error(error) from None
        except ValueError as error:
            raise unreadable(error) from None
        if not isinstance(message, anthropic.types.Message):
            raise unreadable(message)
        blocks = message.content or []
        return Completion(
            text="".join(block.text or "" for block in blocks if block.type == "text"),
            ending=_STOP_REASONS.get(message.stop_reason, "interrupted"),
            cause=(message.stop_details and message.stop_details.category) or message.stop_reason,
            reasoning="\n\n".join(b.thinking or "" for b in blocks if b.type == "thinking"),
            usage=_usage(message.usage) if message.usage else None,
            sent=sent,
            answered_by=model_named(message.model),
        )

    async def close(self) -> None:
        await self._client.close()


def _body(request: Request) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = [{"type": "text", "text": m.content} for m in request.messages]
    if len(blocks) > 1 and "cache_marks" not in request.refused:
        # The first message is often shared between episodes, and the rest only within one.
        blocks[0]["cache_control"] = blocks[-2]["cache_control"] = {"type": "ephemeral"}
    turns = [(m.role, block) for m, block in zip(request.messages, blocks, strict=True)]
    body: dict[str, Any] = {
        "model": request.model,
        "max_tokens": request.max_tokens,
        "messages": [{"role": role, "content": [b]} for role, b in turns if role != "system"],
    }
    if system := [block for role, block in turns if role == "system"]:
        body["system"] = system
    if request.schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    if request.effort:
        body["thinking"] = thinking = _thinking(request.model, request.effort)
        # Of the models that take a budget, only Opus 4.5 takes a level too.
        opus_4_5 = "budget_tokens" in thinking and "opus-4-5" in request.model
        if thinking["type"] == "adaptive" or opus_4_5:
            body.setdefault("output_config", {})["effort"] = request.effort
    return body


def _thinking(model: str, effort: Effort) -> dict[str, Any]:
    if effort == "none":
        # Sonnet 5.5 has its own name for this. Without tools, it means no thinking at all.
        return {"type": "between_tools" if "sonnet-5-5" in model else "disabled"}
    if budgets := effort_support("claude", model).budgets:
        return {"type": "enabled", "budget_tokens": budgets[effort]}
    return {"type": "adaptive"}


def _usage(usage: anthropic.types.Usage) -> Usage:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Usage(
        input=usage.input_tokens + read + written,
        output=usage.output_tokens,
        cache_read=read,
        cache_write=written,
    )
