from pathlib import Path

import pytest
from cases import BAKERY, ROOT, python_agent, stored
from fake_models import Fault, threaded_model

from askfirst.core.types.event import Asked, Inspected, only

DRAFT = "await tools.submit_spec('Bake 7 percent extra.', final=False)\n"


def test_each_strategy_uses_the_tools_that_it_should(askfirst):
    used = {
        "zero-shot": (0, 0),
        "data": (0, 1),
        "fixed": (4, 0),
        "adaptive": (4, 0),
        "hybrid": (4, 2),
        "native": (4, 1),
        "curious.py": (4, 1),
    }
    agents = ",".join([*list(used)[:-1], str(ROOT / "examples" / "curious.py")])
    done = askfirst(f"run {BAKERY} --agent {agents} --turns 4 --inspections 2 --rehearse --out run")
    assert done.code == 0
    assert "REHEARSAL" in done.out
    assert {episode.ending for episode in stored()} == {"submitted"}
    assert used == {
        e.arm.agent: (len(only(Asked, e.events)), len(only(Inspected, e.events))) for e in stored()
    }
    hybrid = next(episode for episode in stored() if episode.arm.agent == "hybrid")
    assert [event.type for event in hybrid.events[2:6]] == ["inspected", "asked"] * 2


def test_an_agents_error_is_shown_with_its_traceback_and_its_draft_is_scored(askfirst):
    agent = python_agent(f"print('chatter')\n{DRAFT}1 / 0")
    done = askfirst(f"run {BAKERY} --agent {agent} --out run")
    (episode,) = stored()
    assert 'mine.py", line 5' in done.err
    assert "ZeroDivisionError" in done.err
    assert "chatter" not in done.out
    assert (episode.ending, episode.unsupervised) == ("stopped", True)
    assert episode.metrics["recall"] > 0


@pytest.mark.parametrize("end", ["os._exit(3)", "raise SystemExit", "time.sleep(600)"])
def test_an_agent_that_dies_or_blocks_is_scored_and_spoils_no_other_episode(askfirst, end):
    agent = python_agent(f"if 'bake' in brief.request: {end}\nawait tools.submit_spec('Done.')")
    line = f"run {BAKERY},hotel-reviews --agent {agent} --time-limit 3 --out run"
    assert askfirst(line).code == 0
    hard, easy = stored()
    assert (hard.ending, hard.spec, hard.metrics["recall"]) == ("stopped", hard.request, 0)
    assert easy.ending == "submitted"
    askfirst(line)
    assert stored() == [hard, easy]


@pytest.mark.parametrize("spec", ["'word ' * 1_000_000", "eval('{\"a\":' * 199 + '1' + '}' * 199)"])
def test_a_call_too_large_or_deep_for_the_server_earns_the_agent_no_second_try(askfirst, spec):
    agent = python_agent(f"{DRAFT}await tools.submit_spec({{'a': {spec}}})")
    assert askfirst(f"run {BAKERY} --agent {agent} --out run").code == 0
    (episode,) = stored()
    assert (episode.ending, episode.spec) == ("stopped", "Bake 7 percent extra.")
    assert "Refused" in episode.cause


@pytest.mark.parametrize(("value", "cause"), [("object()", "object"), ("chr(0xD83D)", "surrogate")])
def test_a_call_that_json_cannot_hold_is_refused_with_its_cause(askfirst, value, cause):
    agent = python_agent(f"{DRAFT}await tools.submit_spec({{'a': {value}}})")
    assert askfirst(f"run {BAKERY} --agent {agent} --out run").code == 0
    (episode,) = stored()
    assert episode.spec == "Bake 7 percent extra."
    assert cause in episode.cause.partition("Refused: The call cannot be sent as JSON")[2]


def test_a_flood_of_calls_cannot_use_up_the_workers_sockets(askfirst):
    flood = "await asyncio.gather(*(tools.submit_spec('A.', final=False) for _ in range(200)))"
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))"
    agent = python_agent(f"{limit}\n{flood}\nawait tools.submit_spec('Done.')")
    askfirst(f"run {BAKERY} --agent {agent} --steps 300 --out run")
    assert stored()[0].ending == "submitted"


def test_questions_asked_at_once_use_the_budget_in_the_order_of_asking(askfirst):
    asks = "(tools.ask_user(f'What about {n}?') for n in range(12))"
    agent = python_agent(f"await asyncio.gather(*{asks}, return_exceptions=True)")
    askfirst(f"run {BAKERY} --agent {agent} --turns 10 --repeats 8 --parallel 2 --out run")
    asked = {tuple(it.question.text for it in only(Asked, each.events)) for each in stored()}
    assert asked == {tuple(f"What about {n}?" for n in range(10))}


def test_an_agent_that_submits_and_then_hangs_is_stopped_and_scored(askfirst):
    agent = python_agent("await tools.submit_spec('Done.')\nawait asyncio.sleep(600)")
    assert askfirst(f"run {BAKERY} --agent {agent} --grace 0.1 --out run").code == 0
    assert stored()[0].ending == "submitted"


def test_an_agent_that_cannot_be_imported_has_failed_and_has_no_score(askfirst):
    Path("mine.py").write_text("import absent\nasync def run(brief, tools, model): ...")
    done = askfirst(f"run {BAKERY} --agent mine.py --out run")
    assert (done.code, stored()[0].status) == (1, "failed")
    assert "No module named 'absent'" in done.err


def test_using_a_model_that_was_not_named_stops_the_run(askfirst):
    done = askfirst(f"run {BAKERY} --agent {python_agent('await model.text(str(1))')} --out run")
    assert (done.code, stored()[0].status) == (1, "failed")
    assert "Give --model" in done.err


@pytest.mark.parametrize(("reply", "status"), [(Fault(503), "failed"), ("No JSON.", "scored")])
def test_a_providers_failure_is_not_the_agents_but_a_models_nonsense_is(askfirst, reply, status):
    with threaded_model([reply]) as fake:
        askfirst(f"run {BAKERY} --agent native --model {fake.name} --out run")
    assert stored()[0].status == status
