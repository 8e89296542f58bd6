"""An OpenAI-compatible server that plays agent, persona and judge: model.py SECONDS_A_CALL

It prints its URL. GET /span says how many calls it has answered since the last such request, and
over how many seconds, which leaves the start-up of any harness out.
"""

import asyncio
import json
import sys
import time

import uvloop
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import JSONResponse

from askfirst.core.http_server import serve
from askfirst.core.spec_sections import SECTIONS

QUESTIONS = 5
SPEC = "\n".join(f"## {name}\n{'A sentence about it. ' * 12}" for name in SECTIONS)
DIMENSIONS = ("coverage", "precision", "consistency", "insight", "readability")
FIXED = {
    "persona": {"basis": "By my notes.", "options": ["B"], "remark": "That one suits me."},
    "judge": {name: {"reason": "Good enough.", "score": 4} for name in DIMENSIONS},
}
times = []


def message(body):
    if body["model"] in FIXED:
        return {"content": json.dumps(FIXED[body["model"]])}
    turn = sum(said["role"] == "assistant" for said in body["messages"])
    asking = {"question": f"Question {turn}?", "options": ["One", "Two", "Three", "Four"]}
    tool, given = ("ask_user", asking) if turn < QUESTIONS else ("submit_spec", {"spec": SPEC})
    if not body.get("tools"):
        return {"content": json.dumps({"tool": tool, **given})}
    function = {"name": tool, "arguments": json.dumps(given)}
    return {"tool_calls": [{"id": f"call{turn}", "type": "function", "function": function}]}


async def app(scope, receive, send):
    if scope["path"] == "/span":
        reply = {"calls": len(times) // 2, "seconds": times[-1] - times[0] if times else 0}
        times.clear()
    else:
        times.append(time.monotonic())
        sent = await Request(scope, receive).body()
        body, tokens = from_json(sent), len(sent) // 4
        await asyncio.sleep(float(sys.argv[1]))
        said = {"role": "assistant", "content": None, **message(body)}
        reply = {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": said, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": tokens,
                "completion_tokens": 50,
                "total_tokens": tokens + 50,
            },
        }
        times.append(time.monotonic())
    await JSONResponse(reply)(scope, receive, send)


async def main():
    async with serve(app) as url:
        print(url, flush=True)
        await asyncio.Event().wait()


uvloop.run(main())
