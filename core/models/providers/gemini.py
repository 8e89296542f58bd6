"""The backend for Gemini, from Google's developer API or through Vertex AI."""

import json

import aiohttp
from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types
from google.oauth2.credentials import Credentials

from askfirst.core.models.backend import (
    Completion,
    ProviderError,
    Request,
    StopReason,
    disconnected,
    settings_sent,
    unreadable,
)
from askfirst.core.models.effort import effort_support
from askfirst.core.models.providers import ProviderEndpoint
from askfirst.core.models.providers.google_login import login_error
from askfirst.core.types.call import Effort, Usage

_STOP_REASONS: dict[types.FinishReason | None, StopReason] = {
    None: "finished",
    types.FinishReason.STOP: "finished",
    types.FinishReason.MAX_TOKENS: "cut short",
}


def connect(endpoint: ProviderEndpoint) -> "Gemini":
    return Gemini(endpoint)


class Gemini:
    def __init__(self, endpoint: ProviderEndpoint) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), trust_env=not endpoint.local
        )
        options = types.HttpOptions(
            base_url=endpoint.url,
            aiohttp_client=self._session,
            # Without explicit retry options, the SDK retries after a dropped connection.
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        if endpoint.project is None:
            self._client = genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)
        else:
            self._client = genai.Client(
                vertexai=True,
                project=endpoint.project,
                location=endpoint.region,
                credentials=Credentials(endpoint.key) if endpoint.key else None,  # type: ignore[no-untyped-call]
                http_options=options,
            )

    async def complete(self, request: Request) -> Completion:
        contents, config = _contents(request), _config(request)
        sent = settings_sent(request, "max_output_tokens")
        if config.thinking_config:
            sent |= config.thinking_config.model_dump(mode="json", exclude_none=True)
        try:
            response = await self._client.aio.models.generate_content(
                model=request.model, contents=contents, config=config
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", None)
            raise ProviderError(error.code, json.dumps(error.details), headers) from None
        except aiohttp.ClientError as error:
            raise disconnected(error) from None
        except GoogleAuthError as error:
            raise login_error(error) from None
        except ValueError as error:
            raise unreadable(error) from None
        candidate = response.candidates[0] if response.candidates else types.Candidate()
        parts = (candidate.content.parts if candidate.content else None) or []
        blocked = response.prompt_feedback and response.prompt_feedback.block_reason
        cause = blocked or candidate.finish_reason
        return Completion(
            text="".join(part.text or "" for part in parts if not part.thought),
            ending="blocked" if blocked else _STOP_REASONS.get(candidate.finish_reason, "blocked"),
            cause=cause.value if cause else None,
            reasoning="\n\n".join(part.text or "" for part in parts if part.thought),
            usage=_usage(response.usage_metadata),
            sent=sent,
            answered_by=response.model_version or None,
        )

    async def close(self) -> None:
        await self._client.aio.aclose()
        self._client.close()
        await self._session.close()


def _contents(request: Request) -> list[types.ContentUnion]:
    return [
        types.Content(
            role="user" if message.role == "user" else "model",
            parts=[types.Part(text=message.content)],
        )
        for message in request.messages
        if message.role != "system"
    ]


def _config(request: Request) -> types.GenerateContentConfig:
    system = "\n\n".join(m.content for m in request.messages if m.role == "system")
    return types.GenerateContentConfig(
        system_instruction=system or None,
        max_output_tokens=request.max_tokens,
        temperature=request.temperature,
        thinking_config=_thinking(request.model, request.effort) if request.effort else None,
        response_mime_type="application/json" if request.schema else None,
        response_json_schema=request.schema,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )


def _thinking(model: str, effort: Effort) -> types.ThinkingConfig:
    if budgets := effort_support("gemini", model).budgets:
        return types.ThinkingConfig(thinking_budget=budgets[effort])
    return types.ThinkingConfig(thinking_level=types.ThinkingLevel(effort.upper()))


def _usage(usage: types.GenerateContentResponseUsageMetadata | None) -> Usage | None:
    if usage is None or usage.prompt_token_count is None:
        return None
    return Usage(
        input=usage.prompt_token_count,
        output=(usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
        cache_read=usage.cached_content_token_count or 0,
    )
