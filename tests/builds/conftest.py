import pytest
from builds import require_sandbox
from programs import dead_proxy, own_path, real_cli


@pytest.fixture
def home(monkeypatch, tmp_path):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def install(monkeypatch, tmp_path, home):
    """Puts a pinned CLI on a PATH that has no other, and returns its adapter's name."""
    require_sandbox()
    folder = own_path(monkeypatch, tmp_path, "bwrap", "git")
    with dead_proxy(monkeypatch):
        yield lambda cli: real_cli(cli, folder)
