import json
import resource
import runpy
import subprocess
import threading
from pathlib import Path

import anyio
import pytest
from cases import ASKFIRST, BAKERY, ROOT, stored
from fake_models import threaded_model

pytestmark = pytest.mark.slow


def test_a_run_killed_at_random_moments_ends_as_a_clean_one_does(tmp_path):
    figures = runpy.run_path(str(ROOT / "benchmarks/kills.py"))["trial"](tmp_path, kills=3, seed=1)
    assert figures["kills"] > 0
    assert (figures["results that differ"], figures["stored episodes played again"]) == (0, 0)


def test_two_processes_on_one_folder_share_the_episodes(askfirst):
    both_at_work = threading.Event()

    async def reply(request):
        # Each process plays two at a time, so a third request comes from the other.
        if len(fake.requests) > 2:
            both_at_work.set()
        while not both_at_work.is_set():
            await anyio.sleep(0.01)
        return "A spec."

    with threaded_model(reply) as fake:
        model = f"--model {fake.name} --price {fake.name}=10000/0"
        line = f"run --suite starter --limit 6 --repeats 4 --agent zero-shot {model} --parallel 2"
        command = [*ASKFIRST, *line.split(), "--out", "run"]
        both = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
        assert [process.wait() for process in both] == [0, 0]
    assert len(fake.requests) == 24
    assert [(e.status, len(e.judgings)) for e in stored()] == [("scored", 1)] * 24
    assert askfirst("report run --json").json["arms"][0]["cost_usd"] == pytest.approx(24)


def test_a_full_disk_stops_the_run_with_one_message_and_it_resumes(askfirst):
    askfirst(f"run {BAKERY} --agent questionnaire --out run")
    (first,) = stored()
    size_limit = Path("run/run.json").stat().st_size + 200
    line = f"run {BAKERY} --agent questionnaire --repeats 3 --out run"
    full = subprocess.run(
        [*ASKFIRST, *line.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "run/episodes" in full.stderr
    assert "resumes" in full.stderr
    assert [file.suffix for file in Path("run/episodes").iterdir()] == [".json"]
    assert askfirst("run --out run").code == 0
    assert [(e.ending, e.metrics) for e in stored()] == [("submitted", first.metrics)] * 3


def test_another_parallel_runs_nothing_again(askfirst):
    line = "run --suite starter --limit 3 --agent silent --out run"
    askfirst(f"{line} --parallel 1")
    before = stored()
    assert askfirst(f"{line} --parallel 5").code == 0
    assert (len(before), stored()) == (3, before)


def test_the_cap_does_not_restart_after_a_kill(askfirst):
    second_call = threading.Event()

    async def reply(request):
        if len(fake.requests) == 2:
            second_call.set()
            await anyio.sleep_forever()
        return "A spec."

    with threaded_model(reply) as fake:
        model = f"--model {fake.name} --price {fake.name}=10000/0"
        line = f"run {BAKERY} --agent fixed {model} --max-cost 1 --out run"
        with subprocess.Popen([*ASKFIRST, *line.split()]) as first:
            assert second_call.wait(60)
            first.kill()
        done = askfirst("run --out run")
    assert (done.code, "$1.00 is spent" in done.err, len(fake.requests)) == (1, True, 2)


def test_a_failed_episode_is_left_out_of_the_mean_and_shown_as_missing(askfirst):
    def reply(request):
        return "" if "bake" in json.dumps(request) else "A spec."

    with threaded_model(reply) as fake:
        two = "--suite starter --task bakery-orders,hotel-reviews"
        done = askfirst(f"run {two} --agent fixed --turns 1 --model {fake.name} --out run")
    (scored,) = [episode for episode in stored() if episode.status == "scored"]
    (arm,) = askfirst("report run --json").json["arms"]
    assert (done.code, "1/2" in done.out) == (1, True)
    assert arm["metrics"]["questions"]["mean"] == scored.metrics["questions"] == 1
