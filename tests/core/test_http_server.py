import signal

import anyio
import httpx2
import pytest
from starlette.responses import PlainTextResponse, StreamingResponse

from askfirst.core.errors import UsageError
from askfirst.core.http_server import serve

pytestmark = pytest.mark.anyio

HELLO = PlainTextResponse("Hello")


def port_of(url):
    return int(url.rpartition(":")[2])


async def test_an_app_is_served_and_ctrl_c_is_left_to_the_caller():
    handler = signal.getsignal(signal.SIGINT)
    async with serve(HELLO) as url, httpx2.AsyncClient() as client:
        assert (await client.get(url)).text == "Hello"
        assert signal.getsignal(signal.SIGINT) is handler


async def test_a_port_in_use_is_named():
    async with serve(HELLO) as url:
        with pytest.raises(UsageError, match=f"port {port_of(url)}: Address already in use"):
            async with serve(HELLO, port=port_of(url)):
                pass


async def test_cancelling_ends_an_open_stream_and_frees_the_port(caplog):
    ended = anyio.Event()

    async def endless():
        try:
            yield b"first"
            await anyio.sleep_forever()
        finally:
            ended.set()

    async with httpx2.AsyncClient() as client:
        with anyio.CancelScope() as scope:
            async with serve(StreamingResponse(endless())) as url:
                response = await client.send(client.build_request("GET", url), stream=True)
                scope.cancel()
                await anyio.sleep_forever()
        assert ended.is_set()
        await response.aclose()
        async with serve(HELLO, port=port_of(url)):
            assert (await client.get(url)).text == "Hello"
    assert not caplog.records
