"""Carries the MCP client's requests over aiohttp, which takes half the CPU of its own transport."""

import aiohttp
import httpx2


class LoopbackTransport(httpx2.AsyncBaseTransport):
    """For our own server only, whose replies are whole JSON documents and never streams."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            async with self._session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=request.content,
            ) as reply:
                return httpx2.Response(
                    reply.status, headers=reply.raw_headers, content=await reply.read()
                )
        except aiohttp.ClientError as error:
            raise httpx2.NetworkError(str(error)) from error

    async def aclose(self) -> None:
        await self._session.close()
