"""Joins a Ray cluster, or starts one that talks to nothing but this machine."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from unittest.mock import patch

from askfirst.core.errors import UsageError

try:
    import ray
    import ray.util.scheduling_strategies
except ModuleNotFoundError:
    raise UsageError(
        "--ray needs Ray. In askfirst's checkout, run: "
        ".venv/bin/pip install -c constraints.txt -e '.[ray]'"
    ) from None

__all__ = ["loopback_only", "ray", "ray_session"]

# Ray's own signal handler would answer SIGTERM with a stack dump.
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1"}


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    """Connects to Ray.

    It runs in the calling thread, since a local cluster ends with its thread.
    """
    if ray.is_initialized():
        yield
        return
    try:
        with patch.dict(os.environ, _QUIET):
            _connect(address)
        yield
    finally:
        ray.shutdown()


@contextmanager
def loopback_only() -> Iterator[None]:
    """Stops the Ray nodes that are started inside this block from contacting other machines.

    Ray finds its own address by connecting a socket to a public DNS server, unless it is in its
    one-machine mode. Its API server queries three clouds' metadata services, even with the
    dashboard and usage statistics off, and no setting disables that server.
    """
    with (
        patch.dict(os.environ, _QUIET | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _connect(address: str) -> None:
    if address == "default":
        address = os.environ.get("RAY_ADDRESS") or address
    if address == "default":
        with suppress(ConnectionError):
            ray.init("auto", logging_level=logging.ERROR)
            return
    if address in ("default", "local"):
        with loopback_only():
            ray.init("local", logging_level=logging.ERROR, include_dashboard=False)
        return
    try:
        if address != "auto":
            # Ray itself would try a wrong address for minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError, RuntimeError) as error:
        raise UsageError(
            f"Cannot join a Ray cluster at {address}: {error}. Give the HOST:PORT that "
            "`ray start --head` printed, and run askfirst on one of the cluster's machines."
        ) from None
