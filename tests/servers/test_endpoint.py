import httpx2
import pytest
from cases import Echo, ToolCaller, job
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from askfirst.servers.endpoint import listening
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Referee

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ["legacy", "auto"])
async def test_a_token_reaches_its_own_episode_in_either_protocol_era(era):
    mine, other = Referee(job(), Echo()), Referee(job(), Echo())
    async with (
        listening() as endpoint,
        mcp_server(other) as other_server,
        endpoint.offer(other_server),
        mcp_server(mine) as server,
        endpoint.offer(server) as token,
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(endpoint.url, http_client=http), mode=era) as client,
    ):
        await client.list_tools()
        assert "Reply 1" in await ToolCaller(client)("ask_user", question="A?")
    assert endpoint.url.startswith("http://127.0.0.1:")
    assert [event.type for event in mine.events] == ["listed", "asked"]
    assert other.events == []


async def test_a_missing_wrong_or_spent_token_and_a_foreign_origin_are_turned_away():
    async with listening() as endpoint, httpx2.AsyncClient() as http:

        async def status(**headers):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            return (await http.post(endpoint.url, json=ping, headers=headers)).status_code

        async with mcp_server(Referee(job(), Echo())) as server, endpoint.offer(server) as token:
            bearer = f"Bearer {token}"
            assert await status(authorization=bearer) == 200
            assert await status() == await status(authorization="Bearer wrong") == 401
            assert await status(authorization=bearer, origin="http://elsewhere.test") == 403
        assert await status(authorization=bearer) == 401
