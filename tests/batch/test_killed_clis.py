"""An agent CLI tells its cost as it ends, so a kill before then loses the figure."""

import json
import signal
import subprocess
import time

import pytest
from cases import ASKFIRST, stored
from programs import own_path, stand_in

pytestmark = pytest.mark.slow

LINE = "run --suite starter --limit 1 --agent claudecode --parallel 1 --out run"
RESULT = {"type": "result", "subtype": "success", "result": "Done.", "total_cost_usd": 2}


@pytest.fixture
def claude(monkeypatch, tmp_path):
    """Each episode costs $2. While the file `hold` exists, it hangs where that says."""
    hold = tmp_path / "hold"
    body = f"""
        def reach(point, hold=pathlib.Path({str(hold)!r})):
            if hold.exists() and hold.read_text() == point:
                hold.unlink()
                time.sleep(600)

        if "--mcp-config" in sys.argv:
            config = json.load(open(sys.argv[sys.argv.index("--mcp-config") + 1]))
            os.environ["ASKFIRST_MCP_URL"] = next(iter(config["mcpServers"].values()))["url"]
            connect()
            reach("before submitting")
            submit("A spec.")
            reach("after submitting")
        print({json.dumps(RESULT)!r})
    """
    stand_in(own_path(monkeypatch, tmp_path) / "claude", body)
    return hold


def killed(hold, point, line, stop=signal.SIGKILL):
    hold.write_text(point)
    with subprocess.Popen([*ASKFIRST, *line.split()]) as process:
        while hold.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_episode_counts_against_the_cap_and_makes_the_cost_unknown(askfirst, claude, stop):
    askfirst(LINE)
    report = askfirst("report run --json").json
    assert (report["arms"][0]["cost_usd"], report["warnings"]) == (2, [])
    killed(claude, "before submitting", f"{LINE} --repeats 2", stop)

    done = askfirst("run --out run --max-cost 5")
    assert (done.code, [episode.status for episode in stored()].count("scored")) == (1, 1)
    assert "$2.00 is spent, and perhaps $2.00 that was never reported" in done.err

    assert askfirst("run --out run --max-cost 6").code == 0
    report = askfirst("report run --json").json
    assert report["arms"][0]["cost_usd"] is None
    assert "running (1). Without them it is $4.00." in report["warnings"][0]["text"]


def test_a_submission_outlives_the_kill_and_is_not_taken_to_have_been_free(askfirst, claude):
    killed(claude, "after submitting", LINE)
    done = askfirst(f"{LINE} --repeats 12 --parallel 8 --max-cost 5".replace("--parallel 1 ", ""))
    first, *later = stored()
    assert (first.status, first.attempts, first.metered) == ("scored", (), False)
    assert (done.code, len(later)) == (1, 1)
