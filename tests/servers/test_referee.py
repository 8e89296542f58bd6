import json

import anyio
import pytest
from cases import Echo, Slow, job, seated

from askfirst.core.types.event import Asked, Submitted, only

pytestmark = pytest.mark.anyio


async def test_the_server_holds_the_question_budget():
    async with seated() as call:
        assert await call("ask_user", question="A?") == "Reply 1 to A?\n\n[Questions left: 1]"
        await call("ask_user", question="B?")
        assert "REFUSED No questions are left" in await call("ask_user", question="C?")
        assert "Submitted" in await call("submit_spec", spec="Done.")


async def test_calls_that_arrive_at_once_take_turns_within_the_budget():
    persona = Slow()
    async with seated(persona=persona) as call, anyio.create_task_group() as calls:
        for name in "ABCD":
            calls.create_task(call("ask_user", question=name))
        await persona.asked.wait()
        persona.go.set()
    replies = [event.reply.text for event in only(Asked, call.referee.events)]
    assert replies == ["Reply 1 to A", "Reply 2 to B"]


async def test_a_client_that_gives_up_and_asks_again_is_charged_once():
    persona = Slow()
    async with seated(persona=persona) as call:
        async with anyio.create_task_group() as impatient:
            impatient.create_task(call("ask_user", question="A?"))
            await persona.asked.wait()
            impatient.cancel_scope.cancel()
        await anyio.wait_all_tasks_blocked()
        persona.go.set()
        again = await call("ask_user", question="A?")
    assert again == "Reply 1 to A?\n\n[Questions left: 1. A repeat uses none.]"
    assert len(only(Asked, call.referee.events)) == 1


async def test_waiting_for_the_persona_is_not_the_agents_time():
    class Slower(Echo):
        async def reply(self, question, history):
            await anyio.sleep(2.5)
            return await super().reply(question, history)

    async with seated(persona=Slower()) as call, anyio.create_task_group() as clock:
        in_time = clock.create_task(call.referee.wait_for_end(2))
        await call("ask_user", question="A?")
        await call("submit_spec", spec="Done.")
        assert await in_time


async def test_nothing_is_accepted_after_the_final_submission():
    async with seated() as call:
        await call("submit_spec", spec="Draft.", final=False)
        await call("submit_spec", spec="Final.")
        for tool in ("submit_spec", "ask_user", "inspect_data"):
            assert "REFUSED The episode is over" in await call(tool, spec="Late.", question="?")
    assert [event.spec for event in only(Submitted, call.referee.events)] == ["Draft.", "Final."]


async def test_refused_calls_use_steps_and_the_last_step_ends_the_episode():
    async with seated(job(steps=2)) as call:
        assert "Tool calls left: 1" in await call("no_such_tool")
        assert "last tool call" in await call("inspect_data")
        assert "REFUSED" in await call("submit_spec", spec="Late.")
    assert "out of steps" in call.referee.agent_error


@pytest.mark.parametrize("spec", ["word " * 51, "-".join(["word"] * 300)])
async def test_a_spec_over_the_word_limit_is_refused_and_may_be_sent_again(spec):
    async with seated() as call:
        assert "the limit is 50" in await call("submit_spec", spec=spec)
        assert "Submitted" in await call("submit_spec", spec="word " * 50)


async def test_arguments_sent_as_strings_and_unknown_ones_give_the_same_result():
    async with seated() as plain, seated() as stringy:
        await plain("ask_user", question="A?", options=["x", "2"])
        await stringy("ask_user", question="A?", options='["x", 2]', item=None, wait=True)
        await plain("inspect_data", n_samples=2, split="non_defining")
        await stringy("inspect_data", n_samples="2", split="non_defining_instances", query="")
        await plain("submit_spec", spec="S", final=False)
        await stringy("submit_spec", spec="S", final="false")
    assert len(plain.referee.events) == 4
    assert plain.referee.events == stringy.referee.events


async def test_a_spec_may_be_an_object():
    async with seated() as call:
        await call("submit_spec", spec={"goal": "Tidy é"})
    assert json.loads(only(Submitted, call.referee.events)[0].spec) == {"goal": "Tidy é"}


async def test_bad_arguments_are_named_and_cost_no_question():
    async with seated() as call:
        assert "question" in await call("ask_user", question="  ")
        assert "n_samples" in await call("inspect_data", n_samples=-1)
        assert "Questions left: 1" in await call("ask_user", question="A?")


async def test_the_schemas_are_flat():
    async with seated() as call:
        tools = (await call.client.list_tools()).tools
    assert [tool.name for tool in tools] == ["ask_user", "inspect_data", "submit_spec"]
    for tool in tools:
        assert tool.output_schema is None
        assert not any(word in json.dumps(tool.input_schema) for word in ("$ref", "$defs", "anyOf"))
        assert all(isinstance(p["type"], str) for p in tool.input_schema["properties"].values())
