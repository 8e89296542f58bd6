import pytest
from programs import own_path


@pytest.fixture(autouse=True)
def path(monkeypatch, tmp_path):
    """The only folder on PATH."""
    return own_path(monkeypatch, tmp_path)


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder
