"""A mock of OpenAI's chat completions API. Under /compatible, OpenAI-only rules are not applied."""

import json
import re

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

ROUTES: tuple[str, ...] = ("/v1/chat/completions", "/{compatible}/v1/chat/completions")

_FIELDS = """
    model messages max_tokens max_completion_tokens temperature top_p stop seed n stream
    stream_options response_format reasoning_effort tools tool_choice parallel_tool_calls user
    metadata store service_tier prompt_cache_key prompt_cache_options
"""
_ROLES = ("system", "developer", "user", "assistant", "tool")
_KEYWORDS = """
    type title description enum const anyOf $ref $defs definitions properties required
    additionalProperties items minItems maxItems minLength maxLength pattern format multipleOf
    minimum maximum exclusiveMinimum exclusiveMaximum
"""
_FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid"
_REASONING = re.compile(r"o\d|gpt-[5-9]")


def check(request: ReceivedRequest) -> None:
    body = request.body
    hosted = "compatible" not in request.path
    require(request.bearer or not hosted, "An API key is required.", 401)
    allow_only(_FIELDS, body, "the request")
    require(body["model"], "A model is required.")
    require(body["messages"], "At least one message is required.")
    for message in body["messages"]:
        require(message["role"] in _ROLES, "Unknown role in messages.")
        require(message.get("tool_calls") or message["content"] is not None, "content is null.")
    require(0 <= body.get("temperature", 1) <= 2, "temperature must be from 0 to 2.")
    support = effort_support("chat_completions", body["model"] if hosted else "")
    effort = body.get("reasoning_effort")
    require(effort in (None, *support.levels), f"This model has no reasoning_effort {effort!r}.")
    if hosted and _REASONING.match(body["model"]):
        require("max_tokens" not in body, "Unsupported: max_tokens. Use max_completion_tokens.")
        off = effort == "none" if effort else support.on_by_default is False
        require(off or body.get("temperature", 1) == 1, "While it reasons, temperature must be 1.")
    if body.get("response_format", {}).get("type") == "json_schema":
        output = body["response_format"]["json_schema"]
        require(re.fullmatch(r"[\w-]{1,64}", output["name"]), "Invalid name in response_format.")
        if output.get("strict"):
            _check_strict(output["schema"])


def tools(request: ReceivedRequest) -> tuple[list[str], int]:
    offered = [tool["function"]["name"] for tool in request.body.get("tools", [])]
    return offered, sum(message["role"] == "tool" for message in request.body["messages"])


def reply(request: ReceivedRequest, text: str, call: ScriptedCall | None = None) -> Json:
    read, written = tokens(request.size), tokens(len(text))
    message: Json = {"role": "assistant", "content": text, "refusal": None}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        made = {"index": 0, "id": call.id, "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [made]}
    ending = "tool_calls" if call else "stop"
    return {
        "id": "chatcmpl-rehearsal",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def stream(reply: Json) -> list[Json]:
    (choice,) = reply["choices"]
    delta = {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
    return [reply | {"object": "chat.completion.chunk", "choices": [delta]}]


def error(rejection: RejectedRequest) -> Json:
    kind = "invalid_request_error"
    return {"error": {"message": str(rejection), "type": kind, "param": None, "code": None}}


def _check_strict(schema: Json) -> None:
    require(schema.get("type") == "object", "The root of a strict schema must be an object.")
    require(_depth(schema) <= 10, "A schema has at most 10 levels.")
    nodes = list(subschemas(schema))
    for keyword, most in (("properties", 5000), ("enum", 1000)):
        count = sum(len(node.get(keyword, ())) for node in nodes)
        require(count <= most, f"A schema has at most {most} entries under {keyword}.")
    for node in nodes:
        allow_only(_KEYWORDS, node, "the schema")
        require(node.keys() & {"type", "anyOf", "$ref"}, "Each part of a schema needs a type.")
        require("$ref" not in node or len(node) == 1, "In a schema, $ref stands alone.")
        require(node.get("format", "date") in _FORMATS.split(), "Unsupported format in the schema.")
        require(node.get("type") != "array" or "items" in node, "An array schema needs items.")
        if node.get("type") == "object":
            closed = node.get("additionalProperties") is False
            require(closed, "In a strict schema, additionalProperties must be false.")
            complete = set(node.get("required", [])) == set(node.get("properties", {}))
            require(complete, "In a strict schema, every property must be required.")


def _depth(node: Json) -> int:
    inner = [*node.get("properties", {}).values(), *node.get("anyOf", []), node.get("items")]
    below = max(map(_depth, filter(None, inner)), default=0)
    return below + (node.get("type") in ("object", "array"))
