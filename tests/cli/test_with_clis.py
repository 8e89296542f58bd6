import pytest
from cases import stored
from programs import own_path, real_cli

from askfirst.batch.planning.config import PRESETS


@pytest.fixture(autouse=True)
def path(monkeypatch, tmp_path):
    return own_path(monkeypatch, tmp_path)


@pytest.fixture
def claude(path):
    real_cli("claudecode", path)


def test_doctor_gives_a_hint_for_each_problem_and_shows_no_key(askfirst, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key-0123456789")
    out = askfirst("doctor").out
    for expected in ("To install it", "unverified", "openai/NAME is set up", "ANTHROPIC_API_KEY"):
        assert expected in out
    assert "sk-not" not in out


def test_doctor_rehearses_an_installed_cli(askfirst, claude):
    done = askfirst("doctor --rehearse")
    assert (done.code, done.out.count("it used all three tools")) == (0, 1)


def test_the_tour_plays_three_tasks_with_and_without_questions(askfirst, claude):
    assert askfirst("demo --agent claudecode --rehearse --out run").code == 0
    assert sorted(episode.metrics["questions"] for episode in stored()) == [0, 0, 0, 5, 5, 5]
    assert all(episode.arm.version and episode.processes[0].stream for episode in stored())
    assert askfirst("check run").code == 0


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_can_be_previewed_with_no_data_key_or_cli(askfirst, preset):
    done = askfirst(f"run --preset {preset} --dry-run")
    assert (done.code, "OPENAI_API_KEY" in done.out) == (0, True)


def test_the_authors_flags_work(askfirst):
    flags = "--persona maya_chen --project personal-website --turns 5 --dry-run"
    done = askfirst(f"run --suite task1 --agent claudecode {flags}")
    assert (done.code, "--strict-mcp-config" in done.out) == (0, True)
