import json
import re

import anyio
import pytest
from cases import connected, job, stored
from fake_models import Fault, scripted_model

from askfirst.core.errors import ModelError, UnreadableReply
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.event import Asked, Reply, Submitted, only
from askfirst.core.types.task import Brief, DraftingKey, Item, Person, PreferencesKey, Task
from askfirst.harnesses.agents.ours import drafting, preferences
from askfirst.harnesses.python.tools import Tools
from askfirst.servers.personas.choices import ScriptedChooser

pytestmark = pytest.mark.anyio

STAGES = {
    "You read a user's": "summary",
    "You study": "profile",
    "You write the first": "draft",
    "You lay out": "chart",
    "You work out": "vote",
    "You keep": "update",
    "You turn": "synthesis",
    "You are the last": "review",
}
STANCES = ("as a forecaster", "in character", "from their values")
ANN = Person(id="ann")


def spec(text):
    return dict.fromkeys(SECTIONS, text)


def profile(name="trait"):
    alike = {"category": "priorities", "basis": "r", "value": "v", "type": "fact"}
    shown = {"confidence": 1, "evidence": [{"kind": "quote", "text": "q"}]}
    return {"attributes": [{"attribute": f"{name}_{n}", **alike, **shown} for n in range(10)]}


def chart(count=8, **changes):
    alike = dict.fromkeys(["description", "why_it_matters", "assumed_approach"], "x")
    alike |= {"primary_section": "core_features", "related_sections": [], "depends_on": []}
    return {
        "dimensions": [
            {"key": key, "question": f"{key}?", "alternatives": [f"{key}-{x}" for x in "abcd"]}
            | alike
            | changes.get(key, {})
            for key in (f"d{n}" for n in range(1, count + 1))
        ]
    }


class Script:
    """Votes are three to an item, as in "A B? A"; other items are settled on A."""

    def __init__(self, votes=None, later=None, **replies):
        self.votes, self.later = votes or {}, later or votes or {}
        self.prompts = {stage: [] for stage in STAGES.values()}
        self.notes = {}
        priority = {"question": "First?", "options": ["fast", "cheap", "safe", "rich"]}
        draft = {"spec": spec("Drafted."), "assumptions": [], "open_questions": []}
        self.replies = {
            "summary": ["Made summary."],
            "profile": [profile()],
            "draft": [draft | {"priority": priority}],
            "chart": [chart()],
            "update": [profile("learnt")],
            "synthesis": [spec("Synthesised.")],
            "review": [{"faults": [], "spec": spec("Reviewed.")}],
        } | replies

    def __call__(self, body):
        text = "\n".join(message["content"] for message in body["messages"])
        stage = next(stage for start, stage in STAGES.items() if text.startswith(start))
        self.prompts[stage].append(text)
        if replies := self.replies.get(stage):
            return replies[min(len(self.prompts[stage]), len(replies)) - 1]
        return self.ballot(text)

    def ballot(self, text):
        seat = next(n for n, stance in enumerate(STANCES) if stance in text)
        table = self.later if "You asked:" in text else self.votes
        ids = re.findall(r"^([Qd]\d+)\. ", text, re.MULTILINE)
        cast = {id: table.get(id, "A A A").split()[seat] for id in ids}
        return {
            "votes": [
                {"id": id, "basis": "r", "choice": vote[0], "confident": "?" not in vote}
                for id, vote in cast.items()
            ]
        }

    def traits_seen(self):
        first = [next(p for p in self.prompts["vote"] if stance in p) for stance in STANCES]
        return [re.findall(r"trait_\d", text) for text in first]

    async def play(self, agent, task, persona, turns, history="full"):
        the_job = job(task=task, turns=turns, history=history)
        async with scripted_model(self) as fake, connected(the_job, persona) as seat:
            tools = Tools(seat.client, turns, lambda n: self.notes.update({n.topic: n.text}))
            self.error = None
            try:
                await agent.run(the_job.brief, tools, fake.model)
            except ModelError as error:
                self.error = error
        self.asked = [e.question.item or e.question.text for e in only(Asked, seat.referee.events)]
        self.submitted = only(Submitted, seat.referee.events)
        return self

    async def predict(self, turns, answers=None, size=5, options="wxyz", history="full", **brief):
        items = [Item(id=f"Q{n + 1}", question=f"No {n}?", options=[*options]) for n in range(size)]
        brief = {"request": "A site.", "summary": "Thrifty.", "history": "Long chat."} | brief
        if history == "absent":
            brief, history = brief | {"summary": "", "history": ""}, "summary"
        key = PreferencesKey(person=ANN, answers=answers or {}, reasons={"Q2": "Ads annoy me."})
        task = Task(id="t", brief=Brief(kind="preferences", checklist=items, **brief), key=key)
        return await self.play(preferences, task, ScriptedChooser(task), turns, history)

    async def draft(self, turns, replies=None):
        class User:
            async def reply(self, question, history):
                return Reply(text=(replies or {}).get(question.text, "B."))

        brief = Brief(kind="drafting", request="A site.", summary="Thrifty.", history="Long chat.")
        task = Task(id="t", brief=brief, key=DraftingKey(person=ANN, requirement="Hidden."))
        return await self.play(drafting, task, User(), turns)

    @property
    def sheet(self):
        return "".join(json.loads(self.submitted[-1].spec).values())


DOUBTS = {"Q1": "A A? A", "Q2": "A B B", "Q4": "C B A", "Q5": "A? A? A"}


@pytest.mark.parametrize(
    ("turns", "asked"), [(2, ["Q4", "Q2"]), (10, ["Q4", "Q2", "Q5", "Q1"])], ids=["budget", "early"]
)
async def test_the_least_settled_items_are_asked_first_and_settled_ones_never(turns, asked):
    assert (await Script(DOUBTS).predict(turns)).asked == asked


async def test_with_no_questions_the_majority_wins_and_the_full_profile_breaks_ties():
    done = await Script(DOUBTS).predict(0)
    assert (done.asked, done.sheet, len(done.prompts["vote"])) == ([], "ABACA", 3)
    assert done.submitted[-1].final


async def test_answers_outrank_the_fresh_prediction_which_outranks_the_first():
    later = {"Q2": "A A A", "Q3": "C C A", "Q4": "B B B"}
    done = await Script(DOUBTS, later).predict(2, answers={"Q2": "D"})
    assert done.sheet == "ADCBA"
    assert all("Ads annoy me." in prompt for prompt in done.prompts["vote"][3:])
    assert list(done.notes) == ["profile", "ensemble", "interview", "fresh prediction"]


async def test_voters_see_all_most_and_none_of_the_profile_and_the_same_part_in_every_arm():
    seen = (await Script().predict(0)).traits_seen()
    assert [len(traits) for traits in seen] == [10, 8, 0]
    assert (await Script().predict(5, history="summary")).traits_seen() == seen
    assert (await Script().predict(0, request="A shop.")).traits_seen() != seen


@pytest.mark.parametrize(("history", "source"), [("full", "Long chat."), ("summary", "Thrifty.")])
async def test_the_profile_is_mined_from_the_history_or_else_its_summary(history, source):
    done = await Script().predict(0, history=history)
    assert source in done.prompts["profile"][0]
    assert history in done.notes["profile"].splitlines()[0]
    assert not any("Long chat." in prompt for prompt in done.prompts["vote"])


async def test_a_history_without_a_summary_is_given_one():
    done = await Script().predict(0, summary="")
    assert ["Made summary." in prompt for prompt in done.prompts["vote"]] == [True] * 3


async def test_a_long_survey_with_many_options_and_no_history_is_predicted_in_full():
    done = await Script({"Q170": "G G G"}).predict(0, size=170, options="tuvwxyz", history="absent")
    assert done.sheet == "A" * 169 + "G"
    assert (len(done.prompts["vote"]), done.prompts["profile"]) == (9, [])


async def test_the_three_voters_are_asked_at_once():
    class Meeting(Script):
        everyone = anyio.Event()

        async def ballot(self, text):
            if len(self.prompts["vote"]) == 3:
                self.everyone.set()
            with anyio.fail_after(30):
                await self.everyone.wait()
            return super().ballot(text)

    assert (await Meeting().predict(0)).sheet == "AAAAA"


@pytest.mark.parametrize(
    "spoil", [lambda v: v[:-1], lambda v: [*v, v[-1]], lambda v: [*v[:-1], v[-1] | {"choice": "E"}]]
)
async def test_a_missing_doubled_or_impossible_vote_is_named_to_the_model(spoil):
    class Careless(Script):
        def ballot(self, text):
            votes = super().ballot(text)["votes"]
            return {"votes": votes[::-1] if "options: Q5." in text else spoil(votes)}

    done = await Careless({"Q1": "B B B"}).predict(0)
    assert (done.sheet, len(done.prompts["vote"])) == ("BAAAA", 6)


async def test_a_providers_failure_comes_out_as_itself_and_the_answers_so_far_are_saved():
    class Failing(Script):
        def ballot(self, text):
            down = "You asked:" in text and STANCES[1] in text
            return Fault(503) if down else super().ballot(text)

    done = await Failing(DOUBTS).predict(1, answers={"Q4": "D"})
    assert type(done.error) is ModelError
    assert (done.sheet, done.submitted[-1].final) == ("ABADA", False)


async def test_the_interview_opens_with_priorities_skips_what_is_settled_and_stops_early():
    done = await Script({"d2": "A A A?", "d7": "A B C"}).draft(10)
    assert done.asked == ["First?", "d7?", "d2?"]
    texts = [(s.spec.split()[-1], s.final) for s in done.submitted]
    assert texts == [("Drafted.", False), ("Synthesised.", False), ("Reviewed.", True)]
    assert ", ".join(done.notes) == (
        "profile, draft, chart, ensemble, interview, updated profile, synthesis, review"
    )


async def test_a_dimension_waits_for_those_it_depends_on_even_in_a_circle():
    circle = chart(d7={"depends_on": ["d1", "d3"]}, d3={"depends_on": ["d7"]})
    done = await Script({"d2": "A B A", "d3": "A? A A", "d7": "A B C"}, chart=[circle]).draft(3)
    assert done.asked == ["First?", "d3?", "d7?"]


async def test_replies_replace_predictions_in_what_the_spec_is_written_from():
    votes = {"d1": "A A B", "d2": "A A B", "d3": "C C B"}
    done = await Script(votes).draft(3, {"d1?": "B, D. Both, please.", "d2?": "None. No ads."})
    for prompt in (*done.prompts["synthesis"], *done.prompts["review"]):
        assert "[user-confirmed] d1?\n  Chosen: (B) d1-b\n  Chosen: (D) d1-d\n  Not" in prompt
        assert not re.search("Chosen: .*(d1-a|d2-)", prompt)
        assert "\nNo ads.\n" in prompt
        assert "[inferred] d3?\n  Chosen: d3-c" in prompt
        assert "[high-confidence] d4?\n  Chosen: d4-a" in prompt
    assert "learnt_0" in done.prompts["synthesis"][0]


async def test_a_spec_is_written_with_no_questions_at_all():
    done = await Script({"d1": "A B C"}).draft(0)
    assert (done.asked, done.prompts["update"], done.submitted[-1].final) == ([], [], True)


@pytest.mark.parametrize(
    ("stage", "bad", "complaint"),
    [
        ("chart", chart(7), "There are 7 dimensions"),
        ("chart", chart(d2={"alternatives": [*"abc"]}), "d2 must offer exactly four"),
        ("chart", chart(d2={"key": "d1"}), "needs a `key` of its own"),
        ("chart", chart(d2={"question": "why " * 50}), "d2 must be under 50 words"),
        ("synthesis", spec("x") | {"constraints": " "}, "empty: constraints"),
        ("review", {"faults": [], "spec": spec("x") | {"constraints": " "}}, "empty: constraints"),
    ],
)
async def test_a_reply_that_breaks_a_rule_is_sent_back_and_a_draft_stands(stage, bad, complaint):
    done = await Script(**{stage: [bad]}).draft(1)
    assert complaint in done.prompts[stage][1]
    assert isinstance(done.error, UnreadableReply)
    assert ("Synthesised." if stage == "review" else "Drafted.") in done.submitted[-1].spec


async def test_the_length_is_only_advice_as_it_is_for_other_agents():
    long = spec("x" * 667)
    done = await Script(synthesis=[long], review=[{"faults": [], "spec": long}]).draft(1)
    assert done.submitted[-1].final
    assert done.submitted[-1].spec.count("x" * 667) == 9


async def test_version_1_is_still_held_to_the_length(monkeypatch):
    monkeypatch.setattr(drafting, "run", drafting.run_version_1)
    done = await Script(synthesis=[spec("x" * 667)]).draft(1)
    assert "6003 characters" in done.prompts["synthesis"][1]
    assert "Drafted." in done.submitted[-1].spec


@pytest.mark.parametrize(
    ("suite", "last"), [("starter-preferences", "fresh prediction"), ("starter-drafting", "review")]
)
def test_a_rehearsal_goes_through_every_stage_and_uses_every_question(askfirst, suite, last):
    done = askfirst(f"run --suite {suite} --agent ours --limit 1 --turns 10 --rehearse --out run")
    assert done.code == 0, done.err
    (episode,) = stored()
    assert (episode.ending, episode.arm.history) == ("submitted", "full")
    assert (episode.metrics["questions"], episode.notes[-1].topic) == (10, last)
