import json
from contextlib import asynccontextmanager

import pytest
from cases import KEY, connected
from fake_models import completion, scripted_model

from askfirst.core.types.event import Asked, only
from askfirst.servers.personas.simulated import SimulatedPersona

pytestmark = pytest.mark.anyio


def answer(reply):
    return {"basis": "PRIVATE", "support": "supported", "reply": reply, "told": []}


@asynccontextmanager
async def interview(replies, style="normal"):
    async with scripted_model(replies) as fake:
        persona = SimulatedPersona(KEY, "Tidy my logs.", style, fake.model)
        async with connected(persona=persona) as call:
            yield call, fake


@pytest.mark.parametrize(
    "reply",
    [
        answer("<think>PRIVATE</think>45 days."),
        answer("45 days. <thinking>PRIVATE"),
        answer("45 days. <reasoning>PRIVATE</reasoning>"),
        f"<think>PRIVATE</think>{json.dumps(answer('45 days.'))}",
        completion(json.dumps(answer("45 days.")), reasoning_content="PRIVATE"),
    ],
)
async def test_private_reasoning_never_reaches_the_agent(reply):
    async with interview([reply]) as (call, _):
        assert await call("ask_user", question="How long?") == "45 days.\n\n[Questions left: 1]"


async def test_the_agents_thought_never_reaches_the_persona():
    async with interview([answer("45 days.")]) as (call, fake):
        await call("ask_user", question="How long?", thought="MY-PLAN")
        await call("ask_user", question="Which ink?")
    assert "How long?" in json.dumps(fake.requests[1])
    assert "MY-PLAN" not in json.dumps(fake.requests)
    assert call.referee.events[0].thought == "MY-PLAN"


async def test_a_goodbye_or_stop_marker_does_not_end_the_episode():
    async with interview([answer("Goodbye! ###STOP###"), answer("Purple.")]) as (call, _):
        assert (await call("ask_user", question="A?")).startswith("Goodbye!\n")
        assert (await call("ask_user", question="B?")).startswith("Purple.")


@pytest.mark.parametrize("nothing", ["", answer(" ")])
async def test_a_persona_that_says_nothing_is_retried_then_fails_with_no_charge(nothing):
    async with interview([nothing]) as (call, fake):
        assert "REFUSED The episode cannot go on" in await call("ask_user", question="A?")
    assert len(fake.requests) == 3
    assert call.referee.infra_error
    assert not only(Asked, call.referee.events)


@pytest.mark.parametrize(("style", "most"), [("passive", 35), ("normal", 60), ("active", 100)])
async def test_a_persona_that_keeps_talking_is_cut_to_its_styles_length(style, most):
    async with interview([answer("Here are five more words. " * 80)], style) as (call, fake):
        await call("ask_user", question="Tell me everything.")
    assert len(call.referee.events[0].reply.text.split()) == most
    assert len(fake.requests) == 2


async def test_of_twenty_packed_questions_the_persona_gets_the_first():
    async with interview([answer("45 days.")]) as (call, fake):
        await call("ask_user", question=" ".join(f"Topic-{n}?" for n in range(20)))
    assert "Topic-0?" in json.dumps(fake.requests)
    assert "Topic-1?" not in json.dumps(fake.requests)
