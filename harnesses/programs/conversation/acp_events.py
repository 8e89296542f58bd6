"""Parses an ACP agent's output: its messages, its cost and why a turn ended."""

import json
import math

from askfirst.harnesses.programs.adapter import CliEvent
from askfirst.harnesses.programs.parsed_output import ParsedOutput

_NOT_SIGNED_IN, _QUOTA_EXCEEDED, _OVERLOADED = -32000, -32003, -32004
_FROM_THE_MODEL = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "plan")


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"method": "session/update", "params": {"update": dict(update)}}:
            _parse_update(update, output)
        case {"result": {"stopReason": reason}}:
            output.end_message()
            output.finished, output.error, output.has_answered = True, None, True
            output.usage_complete = output.cost_usd is not None
            if reason == "refusal":
                output.agent_error, output.blocked = "The model declined to answer.", True


def _parse_update(update: CliEvent, output: ParsedOutput) -> None:
    if update.get("sessionUpdate") in _FROM_THE_MODEL:
        output.record_answer()
    match update:
        case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
            if output.finished:  # Text after the turn's end could replace its last message.
                return
            if (update.get("_meta") or {}).get("reset"):  # Gemini CLI starts the message again.
                output.drop_chunks()
            output.add_chunk(text, update.get("messageId"))
        case {"sessionUpdate": "tool_call"}:
            output.end_message()
        case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}}:
            # Some agents report 0 when they do not know the price.
            if math.isfinite(amount) and amount > 0:
                output.cost_usd, output.usage_complete = float(amount), output.finished


def record_error(code: int, message: str, data: object, output: ParsedOutput) -> None:
    """Records an error. It may be the provider's, since agents pass those on in any wording."""
    text = f"{message} {json.dumps(data)}" if data else message
    statuses = {_NOT_SIGNED_IN: 401, _QUOTA_EXCEEDED: 429, _OVERLOADED: 503}
    status = code if 400 <= code < 600 else statuses.get(code)
    output.record_error(text, status)
