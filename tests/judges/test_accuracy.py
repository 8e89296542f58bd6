import pytest
from cases import connected, job, stored
from surveys import save

from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.judges.accuracy import score_sheet
from askfirst.servers.personas.choices import ScriptedChooser

ROWS = [["C?", "C++?", "Go?"], ["No", "No", "Yes"], *[["Yes", "Yes", "Yes"]] * 3, ["No"] * 3]


@pytest.mark.anyio
@pytest.mark.parametrize(("second", "gain"), [("B", 0), ("A", 0.5)])
async def test_the_gain_is_counted_on_the_same_unasked_items(second, gain):
    task = load_suite(save(ROWS), Selection()).tasks[0]
    async with connected(job(task=task), ScriptedChooser(task)) as call:
        assert (await call("ask_user", question="C?")).startswith("Q1: A.")
        await call("submit_spec", spec={"Q1": "A", "Q2": second, "Q3": "B"})
    assert score_sheet(task, call.referee.events).metrics["gain_over_majority"] == gain


def test_an_arm_without_priors_has_a_gain_on_the_starter_suite_too(askfirst):
    askfirst("run --suite starter-preferences --agent silent --limit 1 --out run")
    (episode,) = stored()
    assert not episode.arm.priors
    assert "gain_over_majority" in episode.metrics


WRONG, RIGHT = {"Q1": "B", "Q2": "B", "Q3": "A"}, {"Q1": "A", "Q2": "A", "Q3": "B"}


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("before", "gain"),
    [([], None), ([WRONG], 1), ([WRONG, WRONG | {"Q2": "A"}], 0.5), ([{"Q2": "A"}], 0)],
    ids=["no draft", "one draft", "the last draft", "only the items that it answered"],
)
async def test_the_first_guess_is_a_draft_from_before_any_question(before, gain):
    task = load_suite(save(ROWS), Selection()).tasks[0]
    async with connected(job(task=task), ScriptedChooser(task)) as call:
        for draft in before:
            await call("submit_spec", spec=draft, final=False)
        await call("ask_user", question="C?")
        await call("submit_spec", spec=WRONG, final=False)
        await call("submit_spec", spec=RIGHT)
    assert score_sheet(task, call.referee.events).metrics.get("gain_over_first_guess") == gain
