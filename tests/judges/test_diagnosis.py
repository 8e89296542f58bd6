import shlex
from pathlib import Path

import pytest
from cases import BAKERY, python_agent, stored
from fake_models import threaded_model

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.summary import summarise

WORKED = """
await tools.ask_user("Who is going to read it?")
await tools.ask_user("Hello, how are you?")
await tools.ask_user("Do you bake any spare?")
await tools.ask_user("Tell me everything about allergens.")
await tools.submit_spec(
    "The sheet is for Oksana. Croissants are rounded up to full trays of 14. "
    "Orders placed after 16:40 do not move to the next day."
)
"""
OWN_TASK = """
request = "Make a rota in English."
persona = "A nurse."
requirement = "Write in English. Use green ink. Print on card. Staple it."
"""
INTERVIEW = """
await tools.ask_user("Which ink?")
await tools.ask_user("Which paper?")
await tools.submit_spec("Write in English. Use green ink.")
"""
UNITS = ["Write in English.", "Use green ink.", "Print on card.", "Staple it."]


def origins(*shown, asked=("R2", "R3")):
    ids = [f"R{number}" for number in range(1, len(shown) + 1)]
    pairs = zip(ids, shown, strict=True)
    return {"items": [{"id": i, "asked_about": i in asked, "first_shown": s} for i, s in pairs]}


def playing_every_part(diagnosis):
    def reply(body):
        system, last = body["messages"][0]["content"], body["messages"][-1]["content"]
        if system.startswith("You play"):
            return {"basis": "", "support": "supported", "reply": "Green."}
        if system.startswith("Split"):
            units = [unit for unit in UNITS if unit in last]
            return {"units": [{"text": unit, "category": "user_specified"} for unit in units]}
        if system.startswith("Compare"):
            statuses = ["matched", "matched", "missing", "missing"]
            return {
                "repeats": [],
                "reference": [
                    {"id": f"R{n}", "quote": unit, "spec_units": [f"S{n}"], "status": status}
                    for n, (unit, status) in enumerate(zip(UNITS, statuses, strict=True), 1)
                ],
            }
        return diagnosis

    return threaded_model(reply)


def own_run(model):
    Path("mine").mkdir()
    Path("mine/suite.toml").write_text('kind = "requirements"')
    Path("mine/rota.toml").write_text(OWN_TASK)
    agent = python_agent(INTERVIEW)
    return f"run --suite ./mine --agent {agent} --user-model {model} --judge {model} --out run"


def test_a_scripted_episode_is_diagnosed_as_worked_out_by_hand(askfirst):
    assert askfirst(f"run {BAKERY} --agent {python_agent(WORKED)} --out run").code == 0
    (episode,) = stored()
    diagnosis = episode.judgings[-1].diagnosis
    unreached = dict.fromkeys(["mixer", "sorting", "minimum", "dozen", "revised", "test"])
    assert diagnosis.bins == dict.fromkeys(unreached, "never_asked") | {
        "reader": "learnt_and_written",
        "spare": "learnt_not_written",
        "trays": "guessed",
        "nuts": "asked_not_told",
        "cutoff": "contradicted",
    }
    assert diagnosis.known == pytest.approx([0, 1 / 11, 1 / 11, 2 / 11, 2 / 11])
    # 2 of 4 questions told something new, and 2 of 11 facts were told: 2 / (4/2 + 11/2).
    assert episode.metrics["ask_f1"] == pytest.approx(4 / 15)


def test_rows_teach_facts_and_without_a_question_there_is_no_ask_f1(askfirst):
    agent = python_agent("await tools.inspect_data(n_samples=10)\nawait tools.submit_spec('Bake.')")
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    (episode,) = stored()
    summary = summarise(episode)
    assert summary.bins["learnt_not_written"] > 0
    assert summary.known == pytest.approx([summary.bins["learnt_not_written"] / 11])
    assert "ask_f1" not in episode.metrics


def test_a_blind_wrong_choice_on_a_checklist_is_put_down_to_not_asking(askfirst):
    askfirst("run --suite starter-preferences --limit 1 --agent questionnaire --out run")
    (episode,) = stored()
    bins = summarise(episode).bins
    assert bins.keys() == {"learnt_and_written", "guessed", "never_asked"}
    assert 1 - bins["never_asked"] / sum(bins.values()) == pytest.approx(
        episode.metrics["accuracy"]
    )


def test_diagnose_traces_a_model_personas_replies_in_one_call_that_is_counted(askfirst):
    with playing_every_part(origins(0, 1, None, None)) as model:
        assert askfirst(f"{own_run(model.name)} --diagnose").code == 0
    (episode,) = stored()
    diagnosis = episode.judgings[-1].diagnosis
    bins = ["given", "learnt_and_written", "asked_not_told", "never_asked"]
    assert list(diagnosis.bins.values()) == bins
    assert diagnosis.known == (0.25, 0.5, 0.5)
    assert episode.metrics["ask_f1"] == pytest.approx(2 / (2 / 1 + 3 / 1))
    assert len(diagnosis.calls) == 1
    assert len(episode.all_calls) == len(model.requests) == 6
    assert RunFolder(Path("run")).spend_log.by_arm()[episode.arm.id]["judge"].calls == 4


def test_a_diagnosis_is_added_later_for_one_call_and_only_once(askfirst):
    with playing_every_part(origins(0, 1, None, None)) as model:
        askfirst(own_run(model.name))
        (before,) = stored()[0].judgings
        assert (len(model.requests), before.diagnosis) == (5, None)
        for _ in range(2):
            assert askfirst("judge run --diagnose --unjudged").code == 0
            assert len(model.requests) == 6
    (after,) = stored()[0].judgings
    assert after.verdicts == before.verdicts
    assert after.diagnosis.known == (0.25, 0.5, 0.5)


@pytest.mark.parametrize("reply", [origins(0, 1), origins(0, 3, None, None)])
def test_an_unusable_diagnosis_leaves_the_score_and_its_calls_are_counted(askfirst, reply):
    with playing_every_part(reply) as model:
        finished = askfirst(f"{own_run(model.name)} --diagnose")
    (episode,) = stored()
    assert (finished.code, episode.metrics["recall"]) == (0, 0.5)
    assert episode.judgings[-1].diagnosis is None
    assert "has no diagnosis" in finished.err
    assert len(episode.all_calls) == len(model.requests) == 8


def test_a_drafting_task_is_diagnosed_by_the_atomic_judge_and_not_by_the_panel(askfirst):
    run = "run --suite starter-drafting --limit 1 --agent silent --rehearse --diagnose --out run"
    assert "atomic:MODEL" in askfirst(run).err
    assert askfirst(f"{run} --judge atomic:openai/rehearsal").code == 0
    assert stored()[0].judgings[-1].diagnosis.bins == {"W1": "never_asked", "D1": "guessed"}


def test_full_information_adds_one_arm_that_can_be_run_afresh_alone(askfirst):
    grid = "--agent silent --turns 1,2 --style passive,normal --full-information"
    askfirst(f"run {BAKERY} {grid} --out run")
    (ceiling,) = [episode for episode in stored() if episode.arm.full_information]
    assert (ceiling.arm.turns, ceiling.metrics["recall"]) == (0, 1)
    assert summarise(ceiling).bins == {"given": 11}
    assert [e.metrics["recall"] for e in stored() if e != ceiling] == [0] * 4
    assert askfirst("check run").code == 0
    shown = askfirst("show run bakery-orders").out.splitlines()
    (command,) = [line for line in shown if "afresh" in line and "full-information" in line]
    words = shlex.split(command.partition("askfirst ")[2])
    assert askfirst(shlex.join(words)).code == 0
    assert [episode.arm for episode in stored(words[-1])] == [ceiling.arm]


def test_an_agent_that_fails_with_full_information_is_scored_without_the_key(askfirst):
    agent = python_agent("await tools.inspect_data()\nraise RuntimeError('broken')")
    askfirst(f"run {BAKERY} --agent {agent} --only-full-information --out run")
    assert stored()[0].metrics["recall"] == 0


def test_a_checklist_copied_from_a_full_brief_is_right_and_no_leak(askfirst, monkeypatch):
    monkeypatch.setattr("askfirst.core.key_signs.TOO_MANY_RIGHT", 1)
    agent = python_agent(r"""
import re
told = dict(re.findall(r"(?m)^(\w+)\. .*? ([A-Z])\. ", brief.request))
await tools.submit_spec({item.id: told.get(item.id, "A") for item in brief.checklist})
""")
    suite = "--suite starter-preferences --limit 1"
    askfirst(f"run {suite} --agent {agent} --only-full-information --out run")
    assert stored()[0].metrics["accuracy"] == 1
    assert askfirst("check run").code == 0


def test_a_drafting_agents_model_is_shown_the_key_only_with_full_information(askfirst):
    suite = "--suite starter-drafting --limit 1"
    askfirst(f"run {suite} --agent native --turns 0 --full-information --rehearse --out run")
    shown = {}
    for episode in stored():
        key = RunFolder(Path("run")).tasks.get(episode.arm, episode.task).key
        shown[episode.arm.full_information] = (
            key.requirement.strip() in episode.calls[0].prompt.text
        )
    assert shown == {True: True, False: False}
