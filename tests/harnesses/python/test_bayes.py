from statistics import fmean
from string import ascii_uppercase

import numpy as np
import pytest
from cases import stored
from surveys import save, two_camps

from askfirst.core.majority import majority
from askfirst.core.types.event import Asked, only
from askfirst.harnesses.agents.bayes.ensemble import learn


def questions(episode):
    return [asked.question.item for asked in only(Asked, episode.events)]


def test_bayes_asks_the_most_informative_question_and_gains_where_the_majority_does_not(askfirst):
    flags = f"--suite {save(two_camps())} --agent bayes,majority --turns 1 --limit 4 --out run"
    assert askfirst(f"run {flags}").code == 0
    bayes = [episode for episode in stored() if episode.arm.agent == "bayes"]
    for episode in bayes:
        assert episode.arm.priors
        assert questions(episode)[0] in {"Q4", "Q5", "Q6", "Q7", "Q8"}
        assert {f.status for f in episode.judgings[-1].scores["exact"].findings[3:]} == {"matched"}
    assert fmean(episode.metrics["gain_over_majority"] for episode in bayes) > 0.1
    assert {e.metrics["gain_over_majority"] for e in stored() if e.arm.agent == "majority"} == {0}


def test_changing_a_persons_unasked_answers_changes_nothing_that_bayes_does(askfirst):
    def play(rows, out):
        askfirst(f"run --suite {save(rows)} --agent bayes --turns 2 --task person-1 --out {out}")
        return stored(out)[0]

    rows = two_camps()
    before = play(rows, "before")
    opposite = {"Yes": "No", "No": "Yes", "Heads": "Tails", "Tails": "Heads"}
    unasked = [n for n in range(8) if f"Q{n + 1}" not in questions(before)]
    for n in unasked:
        rows[1][n] = opposite[rows[1][n]]
    rows[1][unasked[0]], rows[1][unasked[1]] = "", "Zero"
    after = play(rows, "after")
    assert len(questions(before)) == 2
    assert (questions(after), after.spec) == (questions(before), before.spec)
    assert after.metrics["accuracy"] < before.metrics["accuracy"]


def test_with_seven_others_and_turns_to_spare_it_asks_everything_once(askfirst):
    flags = "--suite starter-preferences --agent bayes --turns 99 --limit 1 --out run"
    assert askfirst(f"run {flags}").code == 0
    (episode,) = stored()
    assert len(set(questions(episode))) == len(questions(episode)) < 99
    assert episode.metrics["accuracy"] == 1


def test_it_avoids_an_item_that_few_answer_and_learns_from_a_blank():
    camps = [{"rare": x, "usual": x, "p": x, "q": x} for x in "AB"]
    others = camps * 3 + [{"usual": x, "p": x, "q": x} for x in "AB"] * 30
    assert learn(others, list(camps[0])).best_question() != "rare"
    others = [{"x": "A", "y": "A"}] * 30 + [{"y": "B"}] * 20
    belief = learn(others, ["x", "y"])
    assert (belief.likeliest()["y"], belief.after("x", None).likeliest()["y"]) == ("A", "B")


def test_it_beats_the_majority_on_five_point_scales():
    random = np.random.default_rng(1)
    levels = random.normal(size=(260, 2)) @ random.normal(size=(2, 16))
    steps = np.digitize(levels + random.normal(size=levels.shape) / 3, [-1.5, -0.5, 0.5, 1.5])
    people = [{f"Q{n}": "ABCDE"[step] for n, step in enumerate(row)} for row in steps]
    start, usual, gains = learn(people[:200], list(people[0])), majority(people[:200]), []
    for answers in people[200:]:
        belief = start
        for _ in range(4):
            item = belief.best_question()
            belief = belief.after(item, answers.pop(item))
        guess = belief.likeliest()
        gains += [(guess[item] == said) - (usual[item] == said) for item, said in answers.items()]
    assert fmean(gains) > 0.2


def test_it_handles_26_options_and_80_000_people():
    others = [{"x": letter, "y": letter} for letter in ascii_uppercase] * 3077
    belief = learn(others, ["x", "y"])
    assert sum(belief.after("x", x).likeliest()["y"] == x for x in ascii_uppercase) >= 20


@pytest.mark.parametrize(("others", "guess"), [([], {}), ([{"x": "B"}], {"x": "B"})])
def test_it_survives_having_next_to_nothing_to_learn_from(others, guess):
    belief = learn(others, ["x", "y"]).after("y", "A").after("x", "C")
    assert (belief.likeliest(), belief.best_question()) == (guess, None)
