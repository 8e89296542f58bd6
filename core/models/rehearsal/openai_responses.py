"""A mock of the parts of OpenAI's Responses API that agent CLIs use."""

import json

from askfirst.core.models.rehearsal import openai_chat
from askfirst.core.models.rehearsal.scripts import ScriptedCall
from askfirst.core.models.rehearsal.wire_format import Json, ReceivedRequest, require, tokens

ROUTES: tuple[str, ...] = ("/v1/responses",)
_RESULTS = ("function_call_output", "custom_tool_call_output")

error = openai_chat.error


def check(request: ReceivedRequest) -> None:
    require(request.bearer, "An API key is required.", 401)
    require(request.body["model"], "A model is required.")
    require(request.body["input"], "input cannot be empty.")


def tools(request: ReceivedRequest) -> tuple[list[str], int]:
    """The offered tools' names, and the number of tool results so far.

    A tool in a namespace is named NAMESPACE.TOOL. For some models, the tools are listed in the
    input.
    """
    return list(_tool_types(request)), sum(item.get("type") in _RESULTS for item in _items(request))


def _items(request: ReceivedRequest) -> list[Json]:
    given = request.body["input"]
    return given if isinstance(given, list) else []


def _tool_types(request: ReceivedRequest) -> dict[str, str]:
    holders = (request.body, *_items(request))
    return {
        f"{group['name']}.{tool['name']}"
        if tool is not group
        else tool.get("name", tool["type"]): tool["type"]
        for holder in holders
        for group in holder.get("tools") or []
        for tool in group.get("tools", [group])
    }


def reply(request: ReceivedRequest, text: str, call: ScriptedCall | None = None) -> Json:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item: Json = {"type": "message", "id": "msg_rehearsal", "role": "assistant", "content": content}
    if call:
        namespace, _, name = call.name.rpartition(".")
        item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": name}
        if _tool_types(request).get(call.name) == "custom":
            # Such a tool takes plain text, which a script gives as the argument `input`.
            item |= {"type": "custom_tool_call", "input": call.arguments["input"]}
        else:
            item["arguments"] = json.dumps(call.arguments)
        item |= {"namespace": namespace} if namespace else {}
    read, written = tokens(request.size), tokens(len(text))
    return {
        "id": "resp_rehearsal",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": request.body["model"],
        "output": [item | {"status": "completed"}],
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def stream(reply: Json) -> list[Json]:
    (item,) = reply["output"]
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    empty = {name: type(item[name])() for name in ("content", "arguments", "input") if name in item}
    texts = (part["text"] for part in item.get("content", ()))
    return [
        {"type": "response.created", "response": reply | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty},
        *({"type": "response.output_text.delta", **place, "delta": text} for text in texts),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": reply},
    ]
