"""Every test runs with a throw-away home, no provider's variables and only loopback to talk to."""

import os
import re
import shlex
import signal
from pathlib import Path

import anyio
import pytest
from cases import Finished

from askfirst.cli.main import exit_code
from askfirst.servers.referee import Referee

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
FOREIGN = re.compile(
    r"ANTHROPIC|OPENAI|GEMINI|GOOGLE|CLOUD|CLAUDE|CODEX|CURSOR|OPENCODE|ASKFIRST|HF_|XDG_"
    r"|AWS_|AZURE_|VERTEX_|(?i:\w+_proxy$)"
)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(filter(FOREIGN.match, os.environ)):
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
        patch.setenv("ASKFIRST_GITHUB_ENDPOINT", "http://127.0.0.1:9")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("METADATA_SERVER_DETECTION", "none")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def shared():
    """Outside data that may not be copied into the project."""
    if not SHARED.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return SHARED


@pytest.fixture
def askfirst(capfd):
    """Runs a command line, given as one string, in this process."""

    def run(line):
        code = exit_code(shlex.split(line))
        return Finished(code, *capfd.readouterr())

    return run


@pytest.fixture
def hold_clock(monkeypatch):
    """Keeps a short --time-limit from ending an episode before a slow machine has started it.

    `ready` is given the referee. By default it holds once the agent has connected.
    """

    def until(ready=lambda referee: referee.events):
        wait_for_end = Referee.wait_for_end

        async def held(self, limit):
            while not (self.over.is_set() or ready(self)):
                await anyio.sleep(0.02)
            return await wait_for_end(self, limit)

        monkeypatch.setattr(Referee, "wait_for_end", held)

    return until
