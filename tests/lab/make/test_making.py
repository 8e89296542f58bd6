import json
import re
import signal
import subprocess
import threading
from collections import Counter
from pathlib import Path
from typing import get_args

import anyio
import pytest
from builds import sandbox_flag
from cases import ASKFIRST
from fake_models import Fault, threaded_model

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import Kind
from askfirst.data.areas.quality_filter import DIMENSIONS
from askfirst.data.local.projects.traits import TRAITS
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.lab.make.areas import stand_ins as areas
from askfirst.lab.make.areas.replies import Quote
from askfirst.lab.make.specbench import stand_ins as specbench
from askfirst.lab.make.specbench.traits import assign_traits

QUOTE = Quote(column="patron", value="ZZ-BINDERY")
TASK = areas.assignment(QUOTE, "Overdue notices").model_dump() | {
    "task_requirement": "Write notices. Use violet headings, weekly batches, plain spreadsheets "
    "and formal wording. A loan is lost after 45 days. Skip each `patron` named `ZZ-BINDERY`.",
    "elevator_pitch_summary": "Help me chase overdue books.",
}
QUESTION = {"title": "Access", "question": "Who logs in?", "options": ["Me", "Us", "All", "None"]}


@pytest.fixture(autouse=True)
def material():
    Path("loans.csv").write_text("patron,days\nInes,450\nZZ-BINDERY,3\nTom,12\nAda,7\n")
    Path("rota.md").write_text("I want a watering rota.")


def author(**overrides):
    """Answers each step, which it knows by the first key that is asked for."""

    def reply(request):
        text = "\n".join(message["content"] for message in request["messages"])
        step = re.search(r'nothing else:\n.*?"properties": \{"(\w+)"', text)[1]
        count = (
            int(found[1]) if (found := re.search(r"(?:Invent|Write) exactly (\d+)", text)) else 0
        )
        if step in overrides and (said := overrides[step](text)) is not None:
            return said
        usual = {
            "dataset_metadata": lambda: areas.analysis(QUOTE),
            "features": lambda: areas.features(QUOTE),
            "personas": lambda: (
                areas.personas(count) if "Invent" in text else specbench.characters(0, count)
            ),
            "task_name": lambda: areas.assignment(
                QUOTE, "Medium" if "is Medium" in text else "High"
            ),
            "judgement": lambda: areas.VERDICT,
            "units": lambda: areas.units("Use violet headings."),
            "questions": lambda: specbench.questions(text.count("Rehearsal question"), count),
            "exchanges": lambda: specbench.history(re.search(r"Rehearsal \d+", text)[0]),
            "text": lambda: specbench.PROSE,
            "sections": lambda: specbench.REQUIREMENTS,
        }
        if step == "answers":
            second = "Rehearsal 2" in text
            return {
                "answers": [
                    {"id": id, "reason": 'It is "mine".', "answer": "AB"[second and id != "Q1"]}
                    for id in re.findall(r"^(Q\d+)\.", text, re.MULTILINE)
                ]
            }
        return usual[step]().model_dump()

    return reply


def make_areas(fake, flags=""):
    models = f"--model {fake.name} --validator {fake.name.replace('fake', 'critic')}"
    return f"make areas loans.csv --out made {models} --personas 1 {flags}"


def make_specbench(fake, flags="--personas 2 --questions 2"):
    return f"make specbench rota.md --out made --model {fake.name} {flags}"


def tasks(**selection):
    return load_suite("made", Selection(**selection)).tasks


@pytest.mark.parametrize("kind", get_args(Kind))
def test_an_example_runs_with_the_command_that_is_offered_and_is_never_overwritten(askfirst, kind):
    offered = askfirst(f"make example starter --kind {kind}").err.split("To run it: askfirst ")[1]
    assert "./starter" in offered
    assert askfirst(f"{offered} --limit 1 {sandbox_flag()}").code == 0
    Path("starter/suite.toml").write_text("mine")
    assert askfirst("make example starter").code == 2
    assert Path("starter/suite.toml").read_text() == "mine"


@pytest.mark.parametrize("what", ["areas loans.csv", "specbench rota.md --questions 3"])
def test_a_rehearsed_suite_is_marked_and_runs(askfirst, what):
    assert "REHEARSAL" in askfirst(f"make {what} --personas 2 --out made --rehearse").out
    assert all("rehearsal" in task.id for task in tasks())
    done = askfirst("run --suite made --agent silent --rehearse --limit 1")
    assert done.code == 0
    assert "Warning: This suite was made in a rehearsal." in done.out


def test_an_areas_suite_loads_with_its_rows_and_units_and_names_its_models(askfirst):
    with threaded_model(author()) as fake:
        assert askfirst(make_areas(fake)).code == 0
    suite = load_suite("made", Selection())
    assert [task.tags["difficulty"] for task in suite.tasks] == ["Medium", "High"]
    assert [unit.text for unit in suite.tasks[0].key.units] == ["Use violet headings."]
    assert (len(suite.tasks[0].rows.defining), suite.warnings) == (2, ())
    assert "by openai/fake, and scored by openai/critic." in Path("made/MADE.txt").read_text()


@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [
        ({"data_columns": ["fine"]}, "There is no column 'fine'"),
        ({"data_values": [{"column": "days", "value": "45"}]}, "No row has '45' in 'days'"),
        ({"task_requirement": TASK["task_requirement"] + " Skip `ZZ-LOST`."}, "'ZZ-LOST' in back"),
        ({"elevator_pitch_summary": "Chase books, but not zz-bindery."}, "away 'ZZ-BINDERY'"),
        ({"elevator_pitch_summary": "I like Violet headings."}, "away 'violet headings'"),
        ({"elevator_pitch_summary": "Chase books for 45 days."}, "the figure 45"),
        ({"deep_dive_summary": TASK["task_requirement"]}, "most of the hidden answers"),
    ],
)
def test_a_flawed_task_is_asked_for_again_with_the_complaint(askfirst, flaw, complaint):
    mending = author(task_name=lambda text: TASK if complaint in text else TASK | flaw)
    with threaded_model(mending) as fake:
        assert "2 of 2 tasks kept" in askfirst(make_areas(fake)).out
    assert sum("could not be used" in json.dumps(request) for request in fake.requests) == 2


def test_a_task_that_stays_flawed_is_reported_and_not_paid_for_again_unless_asked(askfirst):
    flawed = TASK | {"data_columns": ["fine"]}
    with threaded_model(author(task_name=lambda t: flawed if "is High" in t else None)) as fake:
        assert re.search("Rejected user_1_task_1.*no column 'fine'", askfirst(make_areas(fake)).out)
        paid = len(fake.requests)
        assert (askfirst(make_areas(fake)).code, len(fake.requests)) == (0, paid)
        askfirst(make_areas(fake, "--retry-rejected"))
    assert (len(tasks()), len(fake.requests)) == (1, paid + 3)


def test_a_task_that_validators_score_low_is_filtered_out(askfirst):
    low = areas.VERDICT.model_dump() | {"scores": dict.fromkeys(DIMENSIONS, 3)}
    with threaded_model(author(judgement=lambda text: low if "High." in text else None)) as fake:
        assert "Filtered out user_1_task_1: its mean score is 3" in askfirst(make_areas(fake)).out
    assert (len(tasks()), len(tasks(min_score=0))) == (1, 2)


def test_a_specbench_suite_loads_as_both_kinds_and_each_model_keeps_its_personas(askfirst):
    with threaded_model(author()) as fake:
        other = fake.name.replace("fake", "other")
        out = askfirst(make_specbench(fake, f"--model {other} --personas 2 --questions 21")).out
    assert "agrees on 1 of 21 questions: Q1" in out
    first, second = tasks()
    assert (len(first.brief.checklist), second.key.answers["Q21"]) == (21, "B")
    assert first.key.reasons["Q1"] == 'It is "mine".'
    assert len({item.options[0][-1] for item in first.brief.checklist}) == 4
    assert tasks(kind="drafting")[0].key.requirement.count("Do not want:") == len(SECTIONS)
    played = [json.dumps(request) for request in fake.requests if request["model"] == "other"]
    assert len(played) == 5 and all(second.key.person.name in request for request in played)
    assert second.seat == 1
    assert "openai/other" in Path("made/suite.toml").read_text()


def test_questions_that_stay_alike_leave_no_suite(askfirst):
    twice = {
        "questions": [QUESTION, QUESTION | {"title": "Logins", "question": "Who logs in now?"}]
    }
    with threaded_model(author(questions=lambda _: twice)) as fake:
        done = askfirst(make_specbench(fake))
    assert (done.code, "'Logins' repeats 'Access'" in done.err) == (1, True)
    assert not Path("made/suite.toml").exists()


def test_a_persona_whose_proposal_gives_an_answer_away_loses_that_task(askfirst):
    telling = "print one sheet for the shed door"
    asked = {"questions": [QUESTION | {"options": [telling, "Us", "All", "None"]}]}

    def prose(text):
        return {"text": f"Please {telling}."} if "now yours" in text and "sal 2" in text else None

    with threaded_model(author(questions=lambda _: asked, text=prose)) as fake:
        out = askfirst(make_specbench(fake, "--personas 2 --questions 1")).out
    assert re.search("Rejected rota/p02_rehearsal.*gives away", out)
    assert [task.id for task in tasks()] == ["rota/p01_rehearsal"]


@pytest.mark.parametrize("count", [7, 48, 99])
def test_traits_are_spread_evenly_and_no_model_gets_one_sort_of_persona(count):
    dealt = assign_traits(count, 3)
    assert len({tuple(hand.values()) for hand in dealt}) == count
    for trait, values in TRAITS.items():
        seen = Counter(hand[trait] for hand in dealt)
        assert max(seen.values()) - min(seen[value] for value in values) <= 1
        assert count < 48 or {hand[trait] for hand in dealt[::3]} == set(values)


def test_a_killed_command_resumes_without_paying_twice(askfirst):
    reached = threading.Event()

    async def hang_once(request):
        if len(fake.requests) == 4:
            reached.set()
            await anyio.sleep_forever()
        return author()(request)

    with threaded_model(hang_once) as fake:
        line = make_areas(fake, "--parallel 1")
        with subprocess.Popen([*ASKFIRST, *line.split()]) as first:
            assert reached.wait(60)
            assert "Another command is making" in askfirst(line).err
            first.send_signal(signal.SIGKILL)
        assert askfirst(line).code == 0
    assert len(fake.requests) == 9 + 1


def test_an_outage_writes_no_partial_suite_and_keeps_what_was_paid_for(askfirst):
    faults = [Fault(401)]
    with threaded_model(author(sections=lambda _: faults.pop() if faults else None)) as fake:
        line = make_specbench(fake, "--personas 2 --questions 2 --parallel 1")
        assert (askfirst(line).code, Path("made/suite.toml").exists()) == (1, False)
        assert askfirst(line).code == 0
    assert len(fake.requests) == 12 + 1


def test_the_cap_needs_a_price_and_does_not_restart_on_resume(askfirst):
    with threaded_model(author()) as fake:
        assert askfirst(make_specbench(fake, "--max-cost 5")).code == 2
        assert not Path("made").exists()
        line = f"{make_specbench(fake)} --price {fake.name}=10000/0"
        for _ in range(2):
            done = askfirst(f"{line} --max-cost 5")
            assert (done.code, "--max-cost 5" in done.err, len(fake.requests)) == (1, True, 5)
        assert "$12.00 spent" in askfirst(f"{line} --max-cost 12").err


def test_a_dry_run_counts_the_calls_that_are_left_and_writes_nothing(askfirst):
    with threaded_model(author()) as fake:
        line = f"{make_specbench(fake)} --price {fake.name}=3/15"
        out = askfirst(f"{line} --dry-run").out
        assert re.search(r"about 12 \(0 already made\)\ncost: about \$0\.[1-9]", out)
        assert (fake.requests, Path("made").exists()) == ([], False)
        askfirst(line)
        assert "about 0 (12 already made)" in askfirst(f"{line} --dry-run").out


def test_a_rehearsal_neither_feeds_nor_replaces_a_real_suite(askfirst):
    with threaded_model(author()) as fake:
        assert askfirst(make_areas(fake, "--rehearse")).code == 0
        assert (askfirst(make_areas(fake)).code, len(fake.requests)) == (0, 9)
        assert askfirst(make_areas(fake, "--rehearse")).code == 2
    assert {task.tags["dataset"] for task in tasks()} == {"local/loans"}


def test_neither_a_foreign_folder_nor_an_edited_file_is_overwritten(askfirst):
    line = "make specbench rota.md --rehearse --personas 1 --questions 1 --out"
    assert "already holds files" in askfirst(f"{line} .").err
    askfirst(f"{line} made")
    Path("made/suite.toml").write_text("mine")
    assert "has been edited" in askfirst(f"{line} made").err
    assert Path("made/suite.toml").read_text() == "mine"


@pytest.mark.parametrize(("model", "unpriced"), [("claudecode", False), ("codex/unheard-of", True)])
def test_a_cli_needs_a_price_for_the_cap_unless_it_tells_its_cost(askfirst, model, unpriced):
    done = askfirst(f"make specbench rota.md --out made --model cli/{model} --max-cost 1 --dry-run")
    assert (done.code, "--max-cost needs a price" in done.out) == (0, unpriced)
