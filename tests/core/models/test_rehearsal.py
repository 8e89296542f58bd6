import ast
import datetime
import enum
from functools import reduce
from importlib import import_module
from typing import Annotated, Any, Literal

import httpx2
import pytest
from cases import ROOT
from pydantic import BaseModel, Field

from askfirst.core.errors import UnreadableReply
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.json_schema import output_schema
from askfirst.core.models.rehearsal import rehearsal_api
from askfirst.core.types.call import Message, Prompt

pytestmark = pytest.mark.anyio

NAMES = [
    "anthropic/claude-sonnet-5-5",
    "openai/gpt-5",
    "gemini/gemini-2.5-pro",
    "vertex/claude-haiku-4-5@20251001",
    "vertex/gemini-2.5-pro",
    "openai/local@http://127.0.0.1:9/v1",
]


class Colour(enum.Enum):
    RED = "red"


class Ask(BaseModel):
    kind: Literal["ask"]
    title: str = Field(min_length=40, alias="Title")


class Stop(BaseModel):
    kind: Literal["stop"]


class Plan(BaseModel):
    steps: list[Annotated[Ask | Stop, Field(discriminator="kind")]] = Field(min_length=2)
    colour: Colour = Field(description="Any colour")
    share: float = Field(gt=0, lt=1)
    count: int = Field(ge=10, multiple_of=5)
    day: datetime.date
    note: str | None = None


class Tree(BaseModel):
    children: list["Tree"]
    parent: "Tree | None"


class Loose(BaseModel):
    answers: dict[str, int]
    pair: tuple[int, str]
    anything: Any


@pytest.fixture(scope="module")
async def url():
    async with rehearsal_api() as url:
        yield url


@pytest.fixture(scope="module")
async def rehearsed(url):
    async with Models() as models:
        yield lambda name: models.open(ModelSpec(name=name, rehearsal_url=url, temperature=0))


@pytest.mark.parametrize("name", NAMES)
async def test_every_provider_returns_a_long_stand_in_with_no_key_and_no_cost(rehearsed, name):
    calls, stand_in = [], 'Größe "45"\n' * 20_000 + "end"
    parts = [("system", "Rules"), ("user", "[[stand-in:Tm8=]]"), ("user", "Go")]
    prompt = Prompt(messages=tuple(Message(role=r, content=c) for r, c in parts))
    model = rehearsed(name).recording("persona", calls.append)
    assert await model.text(prompt, stand_in=stand_in) == stand_in
    assert [(call.prompt, call.cost_usd) for call in calls] == [(prompt, 0.0)]
    assert calls[0].usage.input > 0
    assert ("temperature" in calls[0].sent) == ("gemini" in name or "local" in name)


@pytest.mark.parametrize("name", NAMES)
async def test_every_provider_accepts_the_schema_of_a_demanding_type(rehearsed, name):
    calls = []
    model = rehearsed(name).recording("agent", calls.append)
    plan = (await model.parse("Plan", Plan)).model_copy(update={"note": "Mine"})
    assert await model.parse("Plan", Plan, stand_in=plan) == plan
    assert [call.sent["output"] for call in calls] == ["json_schema"] * 2


@pytest.mark.parametrize("shape", [Tree, Loose, list[Stop], int])
async def test_a_type_that_providers_cannot_enforce_is_asked_for_in_words(rehearsed, shape):
    calls = []
    await rehearsed(NAMES[0]).recording("agent", calls.append).parse("Go", shape)
    assert [(call.sent["output"], call.problem) for call in calls] == [("text", None)]
    assert "JSON Schema" in calls[0].prompt.text


@pytest.mark.parametrize("name", NAMES)
async def test_a_type_beyond_a_made_up_reply_asks_for_a_stand_in(rehearsed, name):
    with pytest.raises(UnreadableReply, match="pass a stand_in"):
        await rehearsed(name).parse("Go", Annotated[str, Field(pattern=r"^Q\d$")])


def closed(**fields):
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return schema | {"additionalProperties": False}


TEXT = {"type": "string"}
PLAIN = closed(a=TEXT)
HI = [{"role": "user", "content": "Hi"}]
VERTEX = "/v1/projects/p/locations/global/publishers"
HEADERS = {"authorization": "Bearer k", "x-goog-api-key": "k", "anthropic-version": "2026-10-21"}


def claude(schema=PLAIN, **changes):
    output = {"format": {"type": "json_schema", "schema": schema}}
    body = {"model": "claude", "max_tokens": 9, "messages": HI, "output_config": output}
    return "/v1/messages", body | changes


def vertex_claude(**changes):
    body = claude(model=None, anthropic_version="2026-10-21")[1]
    return f"{VERTEX}/anthropic/models/claude:rawPredict", body | changes


def gpt(schema=PLAIN, **changes):
    output = {"type": "json_schema", "json_schema": {"name": "a", "strict": True, "schema": schema}}
    body = {"model": "gpt-5", "messages": HI, "response_format": output}
    return "/v1/chat/completions", body | changes


def gemini(schema=PLAIN, mime="application/json", root="/v1beta", **changes):
    settings = {"responseJsonSchema": schema, "responseMimeType": mime}
    body = {"contents": [{"parts": [{"text": "Hi"}]}], "generationConfig": settings}
    return f"{root}/models/gemini:generateContent", body | changes


@pytest.fixture(scope="module")
async def post(url):
    async with httpx2.AsyncClient(base_url=url) as client:
        yield lambda path, body, headers=HEADERS: client.post(
            path, json={k: v for k, v in body.items() if v is not None}, headers=headers
        )


@pytest.mark.parametrize(
    "sent", [claude(), vertex_claude(), gpt(), gemini(), gemini(root=f"{VERTEX}/google")]
)
async def test_a_sound_request_is_answered_only_with_a_key(post, sent):
    assert (await post(*sent)).status_code == 200
    assert (await post(*sent, {"anthropic-version": "2026-10-21"})).status_code in (401, 403)


def thinking(model, **config):
    path, body = gemini(generationConfig={"thinkingConfig": config})
    return path.replace("gemini", model), body


BUDGET = {"type": "enabled", "budget_tokens": 1024}
NULLABLE = {"anyOf": [TEXT, {"type": "null"}]}
CACHED = {"type": "text", "text": "Rules", "cache_control": {"type": "ephemeral"}}
LOOP = closed(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": closed(a={"$ref": "#/$defs/A"})}}


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        (claude(max_tokens=None), "max_tokens"),
        (claude(temperature=1), "temperature"),
        (claude(messages=[]), "message"),
        (claude(messages=[{"role": "user", "content": " "}]), "empty"),
        (claude(system=[CACHED] * 5), "cache_control"),
        (claude(closed(a={"type": "integer", "minimum": 1})), "minimum"),
        (claude(closed(a={"type": "array", "items": TEXT, "minItems": 2})), "minItems"),
        (claude(closed(a={"type": "object"})), "additionalProperties"),
        (claude(LOOP), "recursive"),
        (claude(closed(**{f"a{n}": NULLABLE for n in range(17)})), "16 unions"),
        (claude(closed(**{f"a{n}": TEXT for n in range(25)}) | {"required": []}), "24 optional"),
        (gpt(reduce(lambda inner, _: closed(a=inner), range(11), TEXT)), "10 levels"),
        (gpt(closed(a={"type": "integer", "enum": list(range(1001))})), "1000"),
        (gemini(tools=[{"functionDeclarations": []}]), "tool cannot be empty"),
        (vertex_claude(anthropic_version=None), "anthropic_version"),
        (vertex_claude(model="claude"), "model"),
        (claude(model="claude-opus-4-6", output_config={"effort": "xhigh"}), "effort"),
        (claude(model="claude-haiku-4-5", output_config={"effort": "low"}), "effort"),
        (claude(model="claude-haiku-4-5", thinking={"type": "adaptive"}), "adaptive"),
        (claude(model="claude-haiku-4-5", thinking=BUDGET), "less than max_tokens"),
        (claude(model="claude-opus-4-7", thinking=BUDGET), "enabled"),
        (claude(model="claude-sonnet-5-5", thinking={"type": "disabled"}), "disabled"),
        (gpt(reasoning_effort="none"), "reasoning_effort"),
        (gpt(model="gpt-4o", reasoning_effort="low"), "reasoning_effort"),
        (gpt(model="gpt-5.4", reasoning_effort="low", temperature=0), "temperature"),
        (thinking("gemini-2.5-pro", thinkingLevel="LOW"), "thinking_level"),
        (thinking("gemini-2.5-pro", thinkingBudget=0), "thinking_budget"),
        (thinking("gemini-3.8-flash", thinking_level="MINIMAL"), "thinking_level"),
        (thinking("gemini-3.8-flash", thinkingLevel="LOW", thinkingBudget=1024), "not both"),
        (gpt(model=None), "model"),
        (gpt(max_tokens=9), "max_completion_tokens"),
        (gpt(temperature=0), "temperature"),
        (gpt(PLAIN | {"required": []}), "required"),
        (gpt(closed(a={"oneOf": [TEXT]})), "oneOf"),
        (gpt(closed(a={})), "needs a type"),
        (gpt({"type": "array", "items": TEXT}), "root"),
        (gemini(contents=None), "contents"),
        (gemini(contents=[{"role": "assistant", "parts": [{"text": "Hi"}]}]), "role"),
        (gemini(mime="text/plain"), "responseMimeType"),
        (gemini(closed(a={"const": "x"})), "const"),
        (gemini(closed(a={"$ref": "#", "description": "x"})), "$ref"),
    ],
)
async def test_what_a_real_api_refuses_is_refused(post, sent, named):
    response = await post(*sent)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]


async def test_vertex_knows_no_claude_by_the_dated_name_that_anthropic_uses(post):
    path, body = vertex_claude()
    response = await post(path.replace("claude", "claude-haiku-4-5-20251001"), body)
    assert response.status_code == 404


def shapes_in_use():
    """Each type that is named in a call to `parse` or as a stand-in, and the forms of `make`."""
    for package in ("servers", "judges", "harnesses/agents", "lab"):
        for path in (ROOT / package).rglob("*.py"):
            names = []
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Call(ast.Attribute(attr="parse"), [_, ast.Name(name)]):
                        names += [name] if name[0].isupper() else []
                    case ast.Assign([ast.Name("stand_in")], ast.Call(ast.Name(name))) | ast.keyword(
                        "stand_in", ast.Call(ast.Name(name))
                    ) if name[0].isupper():
                        names.append(name)
                    case ast.FunctionDef(name="_stand_in", returns=ast.Name(name)):
                        names.append(name)
                    case ast.ClassDef(name) if path.stem == "replies" and "make" in path.parts:
                        names.append(name)
            module = ".".join(("askfirst", *path.relative_to(ROOT).with_suffix("").parts))
            yield from (getattr(import_module(module), name) for name in names)


async def test_every_provider_can_enforce_every_shape_that_askfirst_asks_for(post):
    """A refused schema is given up without a word, so no rehearsed run would show it."""
    shapes = set(shapes_in_use())
    assert {"Action", "Alignment", "Answer", "Features"} <= {shape.__name__ for shape in shapes}
    for shape in shapes:
        schema = output_schema(shape).enforceable
        assert schema, shape
        for request in (claude, gpt, gemini):
            response = await post(*request(schema))
            assert response.status_code == 200, (shape, response.text)
