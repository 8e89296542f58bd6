"""The official MCP conformance scenarios that apply to a server with only tools and prompts.

    python tests/conformance.py COMMAND...    such as: npx @modelcontextprotocol/conformance

The suite needs Node 22, and cannot send a token, so one is added in front of the real endpoint.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

sys.path.insert(0, str(Path(__file__).parent / "support"))
from cases import Echo, job

from askfirst.core.http_server import serve
from askfirst.servers.endpoint import listening
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Referee

SCENARIOS = ("server-initialize", "ping", "tools-list", "prompts-list", "dns-rebinding-protection")


async def main(command):
    async def with_token(scope, receive, send):
        headers = [*scope["headers"], (b"authorization", f"Bearer {token}".encode())]
        await endpoint(scope | {"headers": headers}, receive, send)

    failed = 0
    async with (
        listening() as endpoint,
        mcp_server(Referee(job(), Echo())) as server,
        endpoint.offer(server) as token,
        serve(with_token) as url,
    ):
        for scenario in SCENARIOS:
            arguments = [*command, "server", "--url", f"{url}/mcp", "--scenario", scenario]
            with TemporaryDirectory() as folder:
                ran = await anyio.run_process(arguments, check=False, cwd=folder)
            print(scenario, "passed" if ran.returncode == 0 else (ran.stdout + ran.stderr).decode())
            failed += ran.returncode != 0
    print(f"{len(SCENARIOS) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    sys.exit(anyio.run(main, sys.argv[1:]))
