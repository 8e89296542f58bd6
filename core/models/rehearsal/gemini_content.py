"""A mock of Gemini's generateContent API, direct or through Vertex AI."""

import json
import re

from pydantic.alias_generators import to_snake

from askfirst.core.models import stand_ins
from askfirst.core.models.effort import effort_support
from askfirst.core.models.rehearsal.scripts import ScriptedCall
from askfirst.core.models.rehearsal.wire_format import (
    Json,
    ReceivedRequest,
    RejectedRequest,
    allow_only,
    require,
    subschemas,
    tokens,
)

ROUTES: tuple[str, ...] = (
    "/{version}/models/{model}:generateContent",
    "/{version}/models/{model}:streamGenerateContent",
    "/{version}/projects/{project}/locations/{region}/publishers/google/models/{model}"
    ":generateContent",
)

_FIELDS = """
    contents systemInstruction generationConfig safetySettings tools toolConfig cachedContent
    labels
"""
_SETTINGS = """
    maxOutputTokens temperature topP topK seed stopSequences candidateCount thinkingConfig
    responseMimeType responseSchema responseJsonSchema
"""
_KEYWORDS = """
    $id $defs $ref $anchor type format title description enum items prefixItems minItems
    maxItems minimum maximum anyOf oneOf properties additionalProperties required
    propertyOrdering
"""


def check(request: ReceivedRequest) -> None:
    body = request.body
    if "project" in request.path:
        require(request.bearer, "An access token is required.", 401)
    else:
        require(request.headers.get("x-goog-api-key"), "An API key is required.", 403)
    allow_only(_FIELDS, body, "the request")
    require(body["contents"], "contents cannot be empty.")
    for content in body["contents"]:
        require(content.get("role", "user") in ("user", "model"), "The role is user or model.")
        parts = content["parts"]
        require(parts and all(any(part.values()) for part in parts), "parts cannot be empty.")
    settings = body.get("generationConfig", {})
    allow_only(_SETTINGS, settings, "generationConfig")
    require(0 <= settings.get("temperature", 1) <= 2, "temperature must be from 0 to 2.")
    _check_thinking(settings.get("thinkingConfig", {}), request.path["model"])
    if schema := settings.get("responseJsonSchema"):
        require("responseSchema" not in settings, "Give only one schema.")
        as_json = settings.get("responseMimeType") == "application/json"
        require(as_json, "A schema needs the responseMimeType application/json.")
        _check_schema(schema)


def tools(request: ReceivedRequest) -> tuple[list[str], int]:
    groups = request.body.get("tools", [])
    # This is checked here because streamed requests skip `check`.
    require(all(any(v != [] for v in g.values()) for g in groups), "A tool cannot be empty.")
    offered = [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]
    parts = [part for content in request.body["contents"] for part in content["parts"]]
    return offered, sum("functionResponse" in part for part in parts)


def reply(request: ReceivedRequest, text: str, call: ScriptedCall | None = None) -> Json:
    schema = request.body.get("generationConfig", {}).get("responseJsonSchema")
    if schema and "GeminiCLI" in request.headers.get("user-agent", ""):
        # Gemini CLI first asks which model to route to, and keeps retrying unless it gets JSON.
        standard = json.loads(re.sub(r'"[A-Z]+"', lambda kind: kind[0].lower(), json.dumps(schema)))
        text = json.dumps(stand_ins.example(standard, standard.get("$defs", {})))
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": text}
    read, written = tokens(request.size), tokens(len(text))
    content = {"role": "model", "parts": [part]}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "modelVersion": request.path["model"],
        "usageMetadata": {
            "promptTokenCount": read,
            "candidatesTokenCount": written,
            "totalTokenCount": read + written,
        },
    }


def stream(reply: Json) -> list[Json]:
    return [reply]


def error(rejection: RejectedRequest) -> Json:
    names = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED"}
    status = names.get(rejection.status, "INVALID_ARGUMENT")
    return {"error": {"code": rejection.status, "message": str(rejection), "status": status}}


def _check_thinking(given: Json, model: str) -> None:
    # Google's APIs take each field in both spellings, and the SDK sends these in snake case.
    thinking = {to_snake(name): value for name, value in given.items()}
    allow_only("thinking_level thinking_budget include_thoughts", thinking, "thinkingConfig")
    support = effort_support("gemini", model)
    level, budget = thinking.get("thinking_level"), thinking.get("thinking_budget")
    require(level is None or budget is None, "Give thinking_level or thinking_budget, not both.")
    if level is not None:
        allowed = not support.budgets and level.lower() in support.levels
        require(allowed, f"This model has no thinking_level {level}.")
    if budget is not None:
        most = 32768 if "pro" in model else 24576
        allowed = "none" in support.levels if budget == 0 else -1 <= budget <= most
        require(support.levels and allowed, f"This model has no thinking_budget {budget}.")


def _check_schema(schema: Json) -> None:
    for node in subschemas(schema):
        allow_only(_KEYWORDS, node, "the schema")
        alone = all(keyword.startswith("$") for keyword in node)
        require("$ref" not in node or alone, "In a schema, $ref stands alone.")
        plain = all(type(value) in (str, int, float) for value in node.get("enum", []))
        require(plain, "In a schema, enum holds strings or numbers.")
