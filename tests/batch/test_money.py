import signal
import subprocess
import threading
from pathlib import Path

import anyio
import pytest
from cases import ASKFIRST, BAKERY, stored
from fake_models import Fault, cut_short, threaded_model


def a_dollar_a_call(fake):
    return f"--model {fake.name} --price {fake.name}=10000/0 --out run"


def test_the_cap_holds_with_many_at_once_and_does_not_restart_on_resume(askfirst):
    with threaded_model(["A spec."]) as fake:
        line = f"run --suite starter --agent fixed {a_dollar_a_call(fake)} --parallel 12"
        done = askfirst(f"{line} --max-cost 7")
        assert (done.code, len(fake.requests), "--max-cost 7" in done.err) == (1, 6, True)
        assert (askfirst("run --out run").code, askfirst(line).code) == (1, 1)
        assert len(fake.requests) == 6
        assert "cost: about $18.00" in askfirst(f"{line} --dry-run").out
        assert askfirst("run --out run --max-cost 24").code == 0
    assert len(fake.requests) == 24


def test_a_cap_refuses_to_start_without_a_price(askfirst):
    done = askfirst(f"run {BAKERY} --agent native --model openai/x@http://127.0.0.1:9 --max-cost 1")
    assert (done.code, "--price" in done.err, Path("runs").exists()) == (2, True, False)


def test_a_dry_run_counts_calls_and_prices_them(askfirst):
    out = askfirst("run --suite starter --agent adaptive --model openai/gpt-4o --dry-run").out
    assert "model calls: about 84" in out
    assert 0.5 < float(out.split("cost: about $")[1].split()[0]) < 2


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_what_a_stopped_run_spent_still_counts(askfirst, stop, code):
    second_call = threading.Event()

    async def reply(request):
        if len(fake.requests) == 2:
            second_call.set()
            await anyio.sleep_forever()
        return "A spec."

    with threaded_model(reply) as fake:
        line = f"run {BAKERY} --agent fixed {a_dollar_a_call(fake)}"
        with subprocess.Popen([*ASKFIRST, *line.split()]) as first:
            assert second_call.wait(60)
            first.send_signal(stop)
        assert (first.returncode, askfirst("run --out run").code) == (code, 0)
    assert askfirst("report run --json").json["arms"][0]["cost_usd"] == pytest.approx(3)


def test_waiting_out_a_rate_limit_is_not_the_agents_time(askfirst):
    with threaded_model([Fault(429, headers={"retry-after": "7"}), "A spec."]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --time-limit 6 --out run")
    assert stored()[0].ending == "submitted"


@pytest.mark.parametrize("reply", [cut_short("On and"), Fault(400, "maximum context length is 8")])
def test_an_agent_that_outgrows_its_model_does_not_drop_out_of_the_mean(askfirst, reply):
    with threaded_model([reply]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --out run")
    assert (stored()[0].ending, stored()[0].metrics["recall"]) == ("stopped", 0)
