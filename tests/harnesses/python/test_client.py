import pytest
from cases import job

from askfirst.harnesses.agent import EpisodeHandle
from askfirst.harnesses.python.mcp_client import Disconnected, connections
from askfirst.harnesses.python.tools import connect
from askfirst.servers.endpoint import listening

pytestmark = pytest.mark.anyio


async def test_a_server_that_does_not_know_the_episode_or_has_gone_is_an_infra_error():
    async with connections() as http:
        async with listening() as endpoint:
            handle = EpisodeHandle(brief=job().brief, url=endpoint.url, token="unknown")
            with pytest.raises(Disconnected, match="HTTP status 401"):
                await connect(handle, http, print)
        with pytest.raises(Disconnected, match="tools/list failed: "):
            await connect(handle, http, print)
