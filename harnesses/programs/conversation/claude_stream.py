"""Talks to one Claude Code process in its stream of JSON, and answers its AskUserQuestion."""

import json
from contextlib import closing, suppress
from typing import Any

from askfirst.core.types.event import Question
from askfirst.harnesses.programs.adapters.claudecode import ASK_TOOL
from askfirst.harnesses.programs.conversation.channel import Channel, as_text
from askfirst.harnesses.programs.process.stdin_pipe import StdinPipe


async def converse(channel: Channel, prompt: str) -> None:
    run = channel.run
    with closing(StdinPipe()) as stdin:

        async def begin_turn(text: str) -> None:
            run.output.begin_turn()
            message = {"role": "user", "content": as_text(text)}
            await stdin.send(json.dumps({"type": "user", "message": message}))

        async with run.started(channel.launch(), channel.folders, stdin) as lines:
            await begin_turn(prompt)
            async for line in lines:
                await channel.pass_on_messages()
                match _event(line):
                    case {"type": "control_request", "request_id": id, "request": dict(request)}:
                        await stdin.send(_response(id, await _decide(request, channel)))
                    case _ if run.output.finished:
                        if not (reply := await channel.end_turn()):
                            return
                        await begin_turn(reply)


def _event(line: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


async def _decide(request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    """Answers a request for permission to run a tool, with the replies to any questions in it."""
    given = request.get("input", {})
    if request.get("tool_name") != ASK_TOOL:
        if channel.run.may_use_own_tools:
            return {"behavior": "allow", "updatedInput": given}
        return {"behavior": "deny", "message": "Permission to use this tool has been denied."}
    answers = {each["question"]: await channel.ask(_question(each)) for each in given["questions"]}
    return {"behavior": "allow", "updatedInput": given | {"answers": answers}}


def _question(given: dict[str, Any]) -> Question:
    options = (
        ": ".join(filter(None, [option["label"], option.get("description")]))
        for option in given.get("options", ())
    )
    return Question(text=given["question"], options=tuple(options))


def _response(id: object, decision: dict[str, Any]) -> str:
    response = {"subtype": "success", "request_id": id, "response": decision}
    return json.dumps({"type": "control_response", "response": response})
