import json
import shlex
import subprocess
from pathlib import Path
from statistics import fmean

import anyio
import numpy as np
import pytest
from cases import ASKFIRST, stored
from fake_models import Fault, threaded_model
from imagined import in_two_camps, text_of, wants_people
from surveys import save, two_camps

from askfirst.core.models.model import MAX_TOKENS
from askfirst.core.types.event import Asked, Submitted, only
from askfirst.core.types.task import Item
from askfirst.harnesses.agents.bayes.ensemble import learn
from askfirst.harnesses.agents.imagine.layout import layout
from askfirst.harnesses.agents.imagine.prior import prior

pytestmark = pytest.mark.slow


def command(fake, flags="", rows=None):
    suite = save(rows or two_camps(12))
    model = f"--model {fake.name} --price {fake.name}=1/2"
    return f"run --suite {suite} --agent imagine {model} --out run {flags}"


def wide(items):
    return [[f"Issue {n}?" for n in range(items)]] + [
        [("Yes", "No")[(person + n) % 2] for n in range(items)] for person in range(4)
    ]


def test_one_question_gains_on_the_first_guess_and_the_run_pays_for_two_calls(askfirst):
    with threaded_model(in_two_camps) as fake:
        done = askfirst(command(fake, "--turns 0,1 --repeats 2 --parallel 8"))
    assert done.code == 0, done.err
    assert len(fake.requests) == 2
    assert sum(len(episode.calls) for episode in stored()) == 2
    for episode in (each for each in stored() if each.arm.turns):
        assert [type(event) for event in episode.events[1:]] == [Submitted, Asked, Submitted]
        assert {f.status for f in episode.judgings[-1].scores["exact"].findings[3:]} == {"matched"}
    arms = askfirst("report run --json").json["arms"]
    gains = {arm["turns"]: arm["metrics"]["gain_over_first_guess"] for arm in arms}
    assert gains[0]["mean"] == 0
    assert 0 < gains[1]["low"] < gains[1]["mean"]
    assert sum(arm["cost_usd"] for arm in arms) == pytest.approx(2 * 140e-6)
    shown = " ".join(askfirst("report run").out.split())
    assert "gain_over_first_guess" in shown
    assert "an arm may cost more when it is run alone" in shown


def test_a_resume_reuses_the_sheets_but_not_at_another_temperature_or_if_damaged(askfirst):
    with threaded_model(in_two_camps) as fake:
        askfirst(command(fake, "--limit 1"))
        assert "model calls: about 0\n" in askfirst(command(fake, "--dry-run")).out
        askfirst(command(fake, "--limit 2 --turns 2 --priors"))
        assert len(fake.requests) == 2
        for file in Path("run/shared").iterdir():
            file.write_text(file.read_text()[:20])
        askfirst(command(fake, "--limit 2"))
        assert len(fake.requests) == 4
        askfirst(command(fake, "--limit 1 --temperature 0.5"))
        assert len(fake.requests) == 6
    assert {episode.status for episode in stored()} == {"scored"}


def test_two_processes_on_one_folder_pay_once():
    async def slowly(request):
        await anyio.sleep(3)
        return in_two_camps(request)

    with threaded_model(slowly) as fake:
        lines = [shlex.split(command(fake, f"--limit 2 --turns {turns}")) for turns in (1, 2)]
        runs = [subprocess.Popen([*ASKFIRST, *line]) for line in lines]
        assert [run.wait() for run in runs] == [0, 0]
    assert len(fake.requests) == 2
    assert len(stored()) == 4


@pytest.mark.parametrize(
    ("faults", "ending"),
    [([Fault(400)], "failed"), (["No."] * 3, "stopped")],
    ids=["provider", "model"],
)
def test_a_failed_call_spoils_one_episode_and_only_that_call_is_made_again(
    askfirst, faults, ending
):
    left = list(faults)

    def reply(request):
        return left.pop() if left and "Person 1:" in text_of(request) else in_two_camps(request)

    with threaded_model(reply) as fake:
        askfirst(command(fake, "--parallel 4", wide(113)))
    assert sorted(episode.ending for episode in stored()) == [ending, *["submitted"] * 3]
    assert len(fake.requests) == 3 + len(faults)


def test_an_episode_that_runs_out_of_time_leaves_the_call_to_one_that_waited(askfirst, hold_clock):
    hold_clock()

    async def reply(request):
        if len(fake.requests) == 1:
            await hung_up.wait()
        hung_up.set()
        return in_two_camps(request)

    hung_up = anyio.Event()
    with threaded_model(reply) as fake:
        askfirst(command(fake, "--limit 2 --parallel 2 --time-limit 8"))
    assert sorted(episode.ending for episode in stored()) == ["failed", "submitted"]


@pytest.mark.parametrize(("slip", "calls"), [(" 7Z ", 2), (" 7A 7B ", 2), (" ", 2), (None, 3)])
def test_one_slip_in_a_sheet_is_a_blank_and_a_cut_sheet_is_asked_for_again(askfirst, slip, calls):
    def reply(request):
        written = in_two_camps(request)
        if len(fake.requests) == 2:
            sheet = written["sheets"][0]
            slipped = sheet["answers"].replace(" 7B ", slip) if slip else sheet["answers"][:40]
            assert slipped != sheet["answers"]
            sheet["answers"] = slipped
        return written

    with threaded_model(reply) as fake:
        askfirst(command(fake, "--limit 1 --turns 1", wide(30)))
    assert len(fake.requests) == calls
    assert stored()[0].metrics["accuracy"] == 1


def test_a_blank_is_evidence_and_an_item_that_nobody_answers_is_survived(askfirst):
    def reply(request):
        if wants_people(request):
            return in_two_camps(request)
        marks = ["1- 2A 3A 4-", "1A 2B 3B 4-"]
        return {"sheets": [{"person": n, "answers": marks[n % 2]} for n in range(36, 0, -1)]}

    rows = [["A?", "B?", "C?", "D?"], ["", "No", "No", "No"], ["No", "Yes", "Yes", "No"]]
    with threaded_model(reply) as fake:
        askfirst(command(fake, "--limit 2 --turns 1", [*rows, *[["Yes"] * 4] * 2]))
    assert [episode.metrics["accuracy"] for episode in stored()] == [1, 1]


def test_sheets_that_come_in_several_pages_line_up_with_their_items(askfirst):
    with threaded_model(in_two_camps) as fake:
        line = command(fake, "--limit 2 --turns 1", wide(301))
        estimate = askfirst(f"{line} --dry-run").out
        askfirst(line)
    assert f"model calls: about {len(fake.requests)}\n" in estimate
    assert [episode.metrics["accuracy"] for episode in stored()] == [1, 1]


@pytest.mark.parametrize("items", [1, 113, 250, 251, 500, 777, 1251, 1751, 2000])
def test_any_surveys_sheets_fit_the_output_limit_in_under_ten_calls(items):
    plan = layout(items, MAX_TOKENS)
    assert len(plan.output_tokens) < 10
    assert max(plan.output_tokens) <= 0.6 * MAX_TOKENS
    assert [n for page in plan.pages for n in page] == list(range(items))
    assert [n for group in plan.groups for n in group] == list(range(plan.people))
    assert max(layout(items, 2000).output_tokens) <= 1200


def test_a_rehearsal_gives_each_brief_its_own_sheets_as_the_dry_run_says(askfirst):
    line = "run --suite starter-preferences --agent imagine --limit 2 --turns 1,2 --rehearse"
    line += " --user-model scripted"
    assert "model calls: about 6\n" in askfirst(f"{line} --dry-run").out
    assert askfirst(f"{line} --out run").code == 0
    calls = [call for episode in stored() for call in episode.calls]
    assert len(calls) == 6
    assert all("<history-" in call.prompt.text for call in calls)
    assert all(json.loads(only(Submitted, episode.events)[0].spec) for episode in stored())


def test_real_people_outweigh_imagined_ones_as_they_grow_in_number():
    items = [Item(id="x y", question="Tea?", options=("No", "Yes"))]
    beliefs = [prior([{"x y": "A"}] * 36, [{"x y": "B"}] * real, items) for real in (0, 12, 300)]
    yes = [(belief.types @ belief.chosen)[1] for belief in beliefs]
    assert yes == pytest.approx([0, 0.25, 0.89], abs=0.06)


def test_widening_learns_a_way_of_answering_that_no_imagined_person_has():
    random = np.random.default_rng(0)
    items = [Item(id=f"i{n}", question=f"{n}?", options=tuple("12345")) for n in range(20)]

    def person(shares):
        return {item.id: str(random.choice(list("ABCDE"), p=shares)) for item in items}

    def hits(belief, answers):
        for item in items[:6]:
            belief = belief.after(item.id, answers[item.id])
        guess = belief.likeliest()
        return fmean(guess[item.id] == answers[item.id] for item in items[6:])

    imagined = [person([0.1, 0.2, 0.4, 0.2, 0.1]) for _ in range(36)]
    keen = [person([0, 0, 0.1, 0.2, 0.7]) for _ in range(20)]
    plain, widened = learn(imagined, [item.id for item in items]), prior(imagined, [], items)
    assert fmean(hits(widened, one) - hits(plain, one) for one in keen) > 0.2
