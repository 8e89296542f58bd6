"""The rehearsal API's web app: answers each request with the script or stand-in in its prompt."""

import json
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from askfirst.core.models import stand_ins
from askfirst.core.models.rehearsal import (
    anthropic_messages,
    gemini_content,
    openai_chat,
    openai_responses,
    scripts,
)
from askfirst.core.models.rehearsal.wire_format import (
    Json,
    ReceivedRequest,
    RejectedRequest,
    WireFormat,
)

FORMATS: tuple[WireFormat, ...] = (
    anthropic_messages,
    gemini_content,
    openai_chat,
    openai_responses,
)


def application() -> Starlette:
    routes = [
        Route(path, partial(_answer, wire), methods=["POST"])
        for wire in FORMATS
        for path in wire.ROUTES
    ]
    return Starlette(routes=routes)


async def _answer(wire: WireFormat, http: Request) -> Response:
    raw = await http.body()
    try:
        request = ReceivedRequest(json.loads(raw), http.headers, http.path_params, len(raw))
        streamed = request.body.get("stream") or http.url.path.endswith(":streamGenerateContent")
        # Validate only askfirst's own requests, which never stream. The CLIs stream, and use
        # preview features that the checks would reject.
        if not streamed:
            wire.check(request)
        step = scripts.next_step(raw, *wire.tools(request))
        if isinstance(step, str):
            reply = wire.reply(request, step)
        else:
            reply = wire.reply(request, stand_ins.unpack(raw), step)
        return _events(wire.stream(reply)) if streamed else JSONResponse(reply)
    except RejectedRequest as error:
        rejection = error
    except KeyError as error:
        rejection = RejectedRequest(f"The field {error} is required.")
    except (ValueError, TypeError, AttributeError) as error:
        rejection = RejectedRequest(f"The request is malformed: {error}")
    return JSONResponse(wire.error(rejection), rejection.status)


def _events(events: list[Json]) -> Response:
    named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    lines = (f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(named, events, strict=True))
    return Response("".join(lines), media_type="text/event-stream")
