"""The cost and health of an agent file's program: ASKFIRST_USAGE_FILE and `retry_on`."""

import json
from pathlib import Path

import pytest
from cases import BAKERY, stored
from programs import agent_file

from askfirst.core.types.ending import MAX_REPLAYS
from askfirst.core.types.summary import summarise

TOKENS = {"model": "openai/mine", "input_tokens": 1_000_000, "output_tokens": 500_000}
PRICE = "--price openai/mine=2/4"


def spender(*lines, then='submit("A sheet.")', settings=""):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    write = f'open(os.environ["ASKFIRST_USAGE_FILE"], "a", encoding="utf-8").write({text!r})'
    return agent_file(f"connect()\n{write}\n{then}", settings)


def agent_cost():
    return summarise(stored()[0]).spend["agent"].cost_usd


@pytest.mark.parametrize(
    ("lines", "cost"),
    [
        ([{"cost_usd": 0.25}, "", {"cost_usd": 0.5}], 0.75),
        (['\ufeff{"cost_usd": 1}\r', {"cost_usd": 0}], 1),
        ([TOKENS, TOKENS, {"cost_usd": 0.25}], 8.25),
        ([TOKENS | {"cost_usd": 0.1}], 0.1),
        ([TOKENS | {"model": "openai/gpt-4o"}], 7.5),
    ],
)
def test_reported_spend_is_the_agents_cost(askfirst, lines, cost):
    askfirst(f"run {BAKERY} --agent {spender(*lines)} {PRICE} --out run")
    assert agent_cost() == pytest.approx(cost)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('{"cost_usd": 0.', "Line 2"),
        ('{"cost_usd": NaN}', "Line 2"),
        ({"cost_usd": -1}, "cost_usd"),
        ({"cost": 1}, "give cost_usd"),
        (TOKENS | {"model": "openai/unheard-of"}, "--price openai/unheard-of="),
    ],
)
def test_a_bad_line_makes_the_cost_unknown_and_loses_nothing_else(askfirst, line, advice):
    askfirst(f"run {BAKERY} --agent {spender({'cost_usd': 2}, line)} --out run")
    (episode,) = stored()
    assert episode.status == "scored"
    assert agent_cost() is None
    assert summarise(episode).known_cost == 2
    assert advice in episode.notes[0].text


def test_what_a_program_spent_before_it_was_stopped_is_counted(askfirst, hold_clock):
    hold_clock()
    agent = spender({"cost_usd": 0.25}, then="time.sleep(600)")
    askfirst(f"run {BAKERY} --agent {agent} --time-limit 2 --out run")
    assert agent_cost() == 0.25


def test_reported_spend_counts_towards_the_cap_over_resumes(askfirst):
    line = f"run --suite starter --agent {spender({'cost_usd': 0.25})} --out run --max-cost"
    done = askfirst(f"{line} 0.8")
    assert len(stored()) == 3
    assert "$0.75 is spent" in done.err
    askfirst(f"{line} 1.1")
    assert len(stored()) == 4


def test_a_program_that_reports_nothing_stops_a_capped_run_after_one_episode(askfirst):
    done = askfirst(f"run --suite starter --agent {spender()} --max-cost 5 --out run")
    assert len(stored()) == 1
    assert agent_cost() is None
    assert "ASKFIRST_USAGE_FILE" in done.err


def test_an_outage_fails_the_episode_and_a_resume_plays_it_again(askfirst):
    down = Path("down").absolute()
    down.touch()
    then = f'sys.exit(75) if os.path.exists("{down}") else submit("A sheet.")'
    agent = spender({"cost_usd": 0.25}, then=then, settings="retry_on = [75]")
    line = f"run --suite starter --limit 2 --agent {agent} --max-cost 9 --out run"
    assert askfirst(line).code == 1
    assert [episode.status for episode in stored()] == ["failed", "failed"]
    down.unlink()
    assert askfirst(line).code == 0
    assert [attempt.blamed_provider for attempt in stored()[0].all_attempts] == [True, False]
    assert agent_cost() == 0.5


def test_an_outage_before_the_first_call_does_not_stop_a_capped_run_for_good(askfirst):
    down = Path("down").absolute()
    down.touch()
    write = 'open(os.environ["ASKFIRST_USAGE_FILE"], "a").write(\'{"cost_usd": 0.25}\')'
    body = f'if os.path.exists("{down}"): sys.exit(75)\n{write}\nsubmit("A sheet.")'
    agent = agent_file(body, "retry_on = [75]")
    line = f"run --suite starter --limit 2 --agent {agent} --max-cost 9 --out run"
    askfirst(line)
    down.unlink()
    assert askfirst(line).code == 0
    assert agent_cost() == 0.25


@pytest.mark.parametrize("body", ["sys.exit(75)", "connect(); sys.exit(75)"])
def test_replays_are_limited_and_the_last_try_is_scored(askfirst, body):
    agent = agent_file(body, "retry_on = [75]")
    for _ in range(MAX_REPLAYS + 3):
        askfirst(f"run {BAKERY} --agent {agent} --out run")
    (episode,) = stored()
    assert len(episode.attempts) == MAX_REPLAYS
    assert (episode.status, episode.metrics["recall"]) == ("scored", 0)
    assert f"After {MAX_REPLAYS} replays" in episode.cause


@pytest.mark.parametrize(
    ("body", "ending"),
    [("connect(); sys.exit(1)", "stopped"), ('submit("A sheet."); sys.exit(75)', "submitted")],
)
def test_another_exit_code_or_a_submission_earns_no_replay(askfirst, body, ending):
    askfirst(f"run {BAKERY} --agent {agent_file(body, 'retry_on = [75]')} --out run")
    assert (stored()[0].ending, stored()[0].blamed_provider) == (ending, False)


@pytest.mark.parametrize("setting", ["retry_on = [0]", "retry_on = 75", 'protocol = "a2a"'])
def test_a_wrong_setting_is_refused_with_an_example(askfirst, setting):
    done = askfirst(f"run {BAKERY} --agent {agent_file('', setting)}")
    assert done.code == 2
    assert "Write it like this" in done.err
