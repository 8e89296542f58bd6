"""Parses the events that OpenCode 1 and 2 print."""

from askfirst.core.types.call import Usage
from askfirst.harnesses.programs.adapter import SERVER, CliEvent
from askfirst.harnesses.programs.parsed_output import ParsedOutput, sum_usage


def parse_event(event: CliEvent, output: ParsedOutput) -> None:
    match event:
        case {"type": "step_start"}:
            output.session = output.session or event.get("sessionID")
            output.text, output.usage_complete, output.has_answered = "", False, True
        case {"type": "text", "part": {"text": str(text)}}:
            output.add_chunk(text)
        case {"type": "tool_use", "part": {"tool": str(name), "state": state} as part}:
            output.end_message()
            id = part.get("callID") or part["id"]
            if name == "invalid":
                output.foreign_calls[id] = state["input"].get("tool", name)
            elif not name.startswith(f"{SERVER}_"):
                output.foreign_calls[id] = name
                if state["status"] == "completed":
                    output.executed_ids.add(id)
                    output.omits_usage |= name in ("task", "subagent")
        case {"type": "step_finish", "part": step}:
            _parse_step(step, output)
        case {"type": "error", "error": {"name": name} as error}:  # OpenCode 1
            data = error.get("data", {})
            status = 401 if name == "ProviderAuthError" else data.get("statusCode")
            if name == "ContextOverflowError":
                # It compacts its history and goes on, but exits with 1 even if that worked.
                output.harmless_exit_code = 1
            else:
                output.finished = True
            output.record_error(data.get("message") or name, status)
        case {"type": "error", "error": error}:  # OpenCode 2
            _parse_final_error(error, output)


def record_error(error: CliEvent, output: ParsedOutput) -> None:
    """Record a failed model request, as OpenCode 2 describes it."""
    status = error.get("status") or (401 if error["type"] == "provider.auth" else None)
    # The body holds codes, such as insufficient_quota, that the message leaves out.
    output.record_error(error.get("response", {}).get("body") or error["message"], status)


def _parse_final_error(error: CliEvent, output: ParsedOutput) -> None:
    output.finished, message = True, error["message"]
    if error["type"] == "provider.no-route":
        output.setup_error = (
            f"OpenCode: {message}. Check the model's name, its key or login, and the effort."
        )
    elif error["type"].startswith("provider."):
        record_error(error, output)
    elif error["type"] != "aborted" and not message.startswith("Transport:"):
        # Those two are how OpenCode reports that it was stopped, as at the time limit.
        output.record_error(message)


def _parse_step(step: CliEvent, output: ParsedOutput) -> None:
    output.end_message()
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    used = Usage(
        input=tokens["input"] + cache["read"] + cache["write"],
        output=tokens["output"] + tokens["reasoning"],
        cache_read=cache["read"],
        cache_write=cache["write"],
    )
    output.usage[""] = sum_usage(used, *output.usage.values())
    # OpenCode reports a cost of 0 when it does not know the price.
    if step["cost"]:
        output.cost_usd = (output.cost_usd or 0) + step["cost"]
    # OpenCode 2 may print an earlier step after its final error.
    if not output.finished:
        output.record_answer()
    output.usage_complete = step["reason"] != "tool-calls" and not output.omits_usage
    output.cut_short = step["reason"] == "length"
