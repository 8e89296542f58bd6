"""Serves an ASGI app over HTTP from the running event loop."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import uvicorn
from starlette.types import ASGIApp

from askfirst.core.errors import UsageError

# Longer than any client's idle timeout, so the server never closes a connection about to be reused.
KEEP_ALIVE_S = 24 * 3600
GRACE_S = 0.25


@asynccontextmanager
async def serve(app: ASGIApp, host: str = "127.0.0.1", port: int = 0) -> AsyncIterator[str]:
    """Yield the app's address, `http://host:port`. Port 0 picks a free one."""
    config = uvicorn.Config(
        app,
        http="httptools",
        ws="none",
        interface="asgi3",
        lifespan="off",
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=KEEP_ALIVE_S,
    )
    config.load()
    # Server.serve() would take over the signal handlers and poll for its own exit.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    with _listen(host, port) as listener:
        address = f"[{host}]" if listener.family == socket.AF_INET6 else host
        url = f"http://{address}:{listener.getsockname()[1]}"
        try:
            with anyio.CancelScope(shield=True):
                await server.startup([listener])
            yield url
        finally:
            if server.started:
                with anyio.CancelScope(shield=True):
                    await _stop(server)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"{port} is not a port. Choose one from 1024 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _stop(server: uvicorn.Server) -> None:
    """Wait briefly for responses in progress, then close all remaining connections."""
    state = server.server_state
    for listening in server.servers:
        listening.close()
    try:
        if state.tasks:
            await asyncio.wait(state.tasks, timeout=GRACE_S)
    finally:
        for connection in list(state.connections):
            connection.transport.abort()
        for task in state.tasks:
            task.cancel()
    if state.tasks:
        await asyncio.wait(state.tasks, timeout=GRACE_S)
    await asyncio.sleep(0)  # Aborted sockets close on the loop's next turn.
