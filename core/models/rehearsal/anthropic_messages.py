"""A mock of Anthropic's Messages API, direct or through Vertex AI."""

import json
import re

from askfirst.core.models.effort import effort_support
from askfirst.core.models.rehearsal.scripts import ScriptedCall
from askfirst.core.models.rehearsal.wire_format import (
    Json,
    ReceivedRequest,
    RejectedRequest,
    allow_only,
    is_recursive,
    require,
    subschemas,
    tokens,
)

ROUTES: tuple[str, ...] = (
    "/v1/messages",
    "/v1/projects/{project}/locations/{region}/publishers/anthropic/models/{model}:rawPredict",
)

_FIELDS = """
    max_tokens messages system temperature top_k top_p stop_sequences stream metadata
    output_config thinking tools tool_choice cache_control service_tier
"""
_KEYWORDS = """
    type title description default enum const anyOf allOf $ref $defs definitions properties
    required additionalProperties items minItems format pattern
"""
_FORMATS = "date-time time date duration email hostname uri ipv4 ipv6 uuid"
_OLD_VERSIONS = ("2023-06-01", "vertex-2023-10-16")


def check(request: ReceivedRequest) -> None:
    body = request.body
    if "project" in request.path:
        require(request.bearer, "An access token is required.", 401)
        dashed = re.search(r"-\d{8}$", request.path["model"])
        require(not dashed, "On Vertex AI, a model's date comes after an @.", 404)
        version = body["anthropic_version"]
        allow_only(f"{_FIELDS} anthropic_version", body, "the request")
    else:
        require(request.headers.get("x-api-key") or request.bearer, "An API key is required.", 401)
        version = request.headers["anthropic-version"]
        allow_only(f"{_FIELDS} model", body, "the request")
        require(body["model"], "A model is required.")
    require(body["max_tokens"] >= 0, "max_tokens cannot be negative.")
    sampling = body.keys() & {"temperature", "top_k", "top_p"}
    require(version in _OLD_VERSIONS or not sampling, "temperature, top_k and top_p are removed.")
    _check_messages(body)
    _check_thinking(body, request.path.get("model") or body["model"])
    if output := body.get("output_config", {}).get("format"):
        require(output["type"] == "json_schema", "output_config.format must be json_schema.")
        require(body["messages"][-1]["role"] != "assistant", "JSON output allows no prefill.")
        _check_schema(output["schema"])


def tools(request: ReceivedRequest) -> tuple[list[str], int]:
    blocks = [block for m in request.body["messages"] for block in _blocks(m["content"])]
    offered = [tool["name"] for tool in request.body.get("tools", [])]
    return offered, sum(block["type"] == "tool_result" for block in blocks)


def reply(request: ReceivedRequest, text: str, call: ScriptedCall | None = None) -> Json:
    block: Json = {"type": "text", "text": text}
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
    return {
        "id": f"msg_{call.id}" if call else "msg_rehearsal",
        "type": "message",
        "role": "assistant",
        "model": request.path.get("model") or request.body["model"],
        "content": [block],
        "stop_reason": "tool_use" if call else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": tokens(request.size), "output_tokens": tokens(len(text))},
    }


def stream(reply: Json) -> list[Json]:
    (block,) = reply["content"]
    if block["type"] == "text":
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    return [
        {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": reply["usage"]},
        {"type": "message_stop"},
    ]


def error(rejection: RejectedRequest) -> Json:
    kind = "authentication_error" if rejection.status == 401 else "invalid_request_error"
    return {"type": "error", "error": {"type": kind, "message": str(rejection)}}


def _check_messages(body: Json) -> None:
    messages = body["messages"]
    require(messages, "At least one message is required.")
    require(messages[0]["role"] != "system", "The system prompt belongs in the system field.")
    blocks = _blocks(body.get("system") or [])
    for message in messages:
        require(message["role"] in ("user", "assistant", "system"), "Unknown role in messages.")
        blocks += _blocks(message["content"])
    texts = (block["text"] for block in blocks if block["type"] == "text")
    require(all(text.strip() for text in texts), "Text blocks cannot be empty.")
    marks = sum("cache_control" in block for block in blocks)
    require(marks <= 4, "At most 4 blocks may have cache_control.")


def _check_thinking(body: Json, model: str) -> None:
    support, output = effort_support("claude", model), body.get("output_config", {})
    allow_only("format effort", output, "output_config")
    if effort := output.get("effort"):
        takes_levels = not support.budgets or "opus-4-5" in model
        allowed = takes_levels and effort != "none" and effort in support.levels
        require(allowed, f"This model has no output_config.effort {effort!r}.")
    if not (thinking := body.get("thinking")):
        return
    kind = thinking["type"]
    kinds = {
        "adaptive": support.levels and not support.budgets,
        "enabled": support.budgets or re.search(r"-4-6\b", model),
        "between_tools" if "sonnet-5-5" in model else "disabled": "none" in support.levels,
    }
    require(kinds.get(kind), f"This model has no thinking.type {kind!r}.")
    if kind == "enabled":
        fits = 1024 <= thinking["budget_tokens"] < body["max_tokens"]
        require(fits, "budget_tokens must be at least 1024, and less than max_tokens.")


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _check_schema(schema: Json) -> None:
    require(not is_recursive(schema), "A schema cannot be recursive.")
    nodes = list(subschemas(schema))
    optional = sum(len(n.get("properties", {}).keys() - n.get("required", [])) for n in nodes)
    require(optional <= 24, "A schema has at most 24 optional properties.")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    require(unions <= 16, "A schema has at most 16 unions.")
    for node in nodes:
        allow_only(_KEYWORDS, node, "the schema")
        require(node.get("minItems", 0) <= 1, "In a schema, minItems is 0 or 1.")
        require(node.get("format", "date") in _FORMATS.split(), "Unsupported format in the schema.")
        require(node.get("$ref", "#").startswith("#"), "A schema cannot refer to another.")
        require(not {"anyOf", "type"} <= node.keys(), "In a schema, anyOf stands without type.")
        if node.get("type") == "object":
            closed = node.get("additionalProperties") is False
            require(closed, "In a schema, additionalProperties must be false.")
