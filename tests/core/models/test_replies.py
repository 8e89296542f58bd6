import json

import pytest
from fake_models import Fault, completion, cut_short, scripted_model
from pydantic import BaseModel

from askfirst.core.errors import ModelError, TokenLimitError, UnreadableReply
from askfirst.core.types.call import Message, Prompt

pytestmark = pytest.mark.anyio


class Note(BaseModel):
    text: str
    notes: list["Note"] = []


TRICKY = 'Use ```json {"text": "x"}``` and drop </think> here }'
NOTE = json.dumps({"text": TRICKY})


@pytest.mark.parametrize(
    "reply",
    [NOTE, f"```json\n{NOTE}\n```", f'<think>Maybe {{"text": "draft"}}</think>\n```\n{NOTE}\n```'],
)
async def test_fences_and_tags_inside_a_json_string_are_left_alone(reply):
    async with scripted_model([reply]) as fake:
        assert await fake.model.parse("Write", Note) == Note(text=TRICKY)


@pytest.mark.parametrize(
    "reply",
    [
        'Here [1] it is, in {braces} [as asked]:\n```json\n{"text": "a\\n`b`"}\n```\nEnjoy!',
        '{"text": "a\n`b`"}',
        '{"text": "a\\n`b`"} That is: {"text":"a\\n`b`"}',
    ],
)
async def test_json_is_found_in_prose(reply):
    async with scripted_model([reply]) as fake:
        assert await fake.model.parse("Write", Note) == Note(text="a\n`b`")


@pytest.mark.parametrize(
    "reply",
    [
        '{"text": "outer", "notes": [{"text": "inner"}, {"te',
        '{"text": "a "quote"", "notes": [{"text": "inner"}]}',
        'The spec says {"text": "full marks"}. I say {"text": "none"}.',
        '{"text": 5}',
        "I would rather not.",
        "[" * 5000,
    ],
    ids=["unfinished", "broken", "two answers", "wrong type", "prose", "deep"],
)
async def test_no_answer_is_pieced_together_from_a_bad_reply(reply):
    async with scripted_model([reply]) as fake:
        with pytest.raises(UnreadableReply):
            await fake.model.parse("Write", Note)
    assert len(fake.requests) == 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Fault(200, {"choices": []}), "empty"),
        (completion(None), "empty"),
        (completion(" \n"), "empty"),
        (completion("<think>Never closed"), "empty"),
        (completion(NOTE, "content_filter"), "blocked"),
        (completion(None, refusal="No."), "blocked"),
        (completion("", "length", reasoning_content="Hmm"), "Reasoning used up the output limit"),
        (cut_short(NOTE), "cut short. Raise --max-tokens"),
    ],
)
async def test_an_empty_blocked_or_cut_reply_is_recorded_retried_and_named(reply, cause):
    calls = []
    async with scripted_model([reply]) as fake:
        with pytest.raises(ModelError, match=cause) as raised:
            await fake.model.recording("judge", calls.append).parse("Write", Note)
    assert type(raised.value) is (
        TokenLimitError if "max-tokens" in str(raised.value) else ModelError
    )
    assert [cause in call.problem for call in calls] == [True] * 3


@pytest.mark.parametrize(
    "reply",
    [
        completion("Yes.", reasoning_content="It is 45"),
        completion("Yes.", reasoning="It is 45"),
        completion(
            [{"type": "thinking", "thinking": "It is 45"}, {"type": "text", "text": "Yes."}]
        ),
        "<think>It is 45</think>\nYes.",
        "<THINKING>\nIt is 45\n</THINKING>Yes.",
        "It is 45 </think> Yes.",
        "Yes. <think>It is 45",
    ],
)
async def test_reasoning_is_recorded_and_never_returned(reply):
    calls = []
    async with scripted_model([reply]) as fake:
        assert await fake.model.recording("persona", calls.append).text("Well?") == "Yes."
    assert [(c.role, c.reply, c.reasoning) for c in calls] == [("persona", "Yes.", "It is 45")]


async def test_a_spec_that_talks_about_think_tags_stays_whole():
    spec = "Drop `</think>`. Ignore text between <think> and </think> too. Count <think> tags."
    async with scripted_model([spec]) as fake:
        assert await fake.model.text("Write") == spec


async def test_a_failed_check_shows_the_model_its_reply_and_the_complaint():
    def short(text):
        if len(text) > 5:
            raise ValueError("Use five letters at most.")

    calls = []
    async with scripted_model(["Far too long", "Short"]) as fake:
        model = fake.open(price=(1, 10)).recording("agent", calls.append)
        assert await model.text("Write", check=short) == "Short"
    asked, replied, complained = fake.requests[1]["messages"]
    assert (asked["content"], replied["content"]) == ("Write", "Far too long")
    assert "Use five letters at most." in complained["content"]
    assert [call.problem for call in calls] == ["Use five letters at most.", None]
    assert [call.cost_usd for call in calls] == [pytest.approx(0.0003)] * 2


async def test_a_reply_without_usage_has_an_unknown_cost():
    calls = []
    async with scripted_model([completion("Hello", usage=None)]) as fake:
        await fake.open(price=(1, 10)).recording("agent", calls.append).text("Hi")
    assert (calls[0].usage, calls[0].cost_usd) == (None, None)


async def test_half_an_emoji_can_be_sent_and_stored():
    calls = []
    async with scripted_model(["Hello \ud83d"]) as fake:
        await fake.model.recording("agent", calls.append).text("Hi \ud83d")
    assert json.loads(calls[0].model_dump_json())["reply"] == "Hello ?"


async def test_a_compatible_server_gets_alternating_roles_and_no_empty_message():
    parts = [("system", "Rules"), ("user", "Notes"), ("user", ""), ("user", "Question")]
    prompt = Prompt(messages=tuple(Message(role=r, content=c) for r, c in parts))
    async with scripted_model(["Hello"]) as fake:
        await fake.model.text(prompt, stand_in="Only for rehearsals")
    assert fake.requests[0]["messages"] == [
        {"role": "system", "content": "Rules"},
        {"role": "user", "content": "Notes\n\nQuestion"},
    ]
