"""Route each request to its wire format, and answer with the stand-in that it carries."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from askfirst.core.loopback import serve
from askfirst.core.models import stand_ins
from askfirst.core.models.rehearsal import anthropic_messages, gemini_content, openai_chat
from askfirst.core.models.rehearsal.wire import Received, Refusal, WireFormat

FORMATS: tuple[WireFormat, ...] = (anthropic_messages, gemini_content, openai_chat)


@asynccontextmanager
async def rehearsal_api() -> AsyncIterator[str]:
    """Yield the URL for `ModelSpec.rehearsal_url`."""
    routes = [
        Route(path, partial(_answer, wire), methods=["POST"])
        for wire in FORMATS
        for path in wire.ROUTES
    ]
    async with serve(Starlette(routes=routes)) as url:
        yield url


async def _answer(wire: WireFormat, http: Request) -> JSONResponse:
    raw = await http.body()
    try:
        request = Received(json.loads(raw), http.headers, http.path_params, len(raw))
        wire.check(request)
        return JSONResponse(wire.reply(request, stand_ins.unpack(raw)))
    except Refusal as error:
        refusal = error
    except KeyError as error:
        refusal = Refusal(f"The field {error} is required.")
    except (ValueError, TypeError, AttributeError) as error:
        refusal = Refusal(f"The request is malformed: {error}")
    return JSONResponse(wire.error(refusal), refusal.status)
