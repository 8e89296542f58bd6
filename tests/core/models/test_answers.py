"""Whether a reply came from the model that was asked, and from the whole prompt."""

import json

import pytest

from askfirst.core.models.identity import is_other_model
from askfirst.core.types.call import Call, Message, Prompt, Usage

URL = "@http://localhost:8080/v1"


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("openai/gpt-5.4", None),
        ("openai/gpt-5.4", "gpt-5.4-2026-03-05"),
        ("openai/gpt-4", "gpt-4-0613"),
        ("openai/gpt-5.6", "gpt-5.6-sol"),
        ("gpt-5.4-mini", "GPT-5.4 Mini 272K High"),
        ("anthropic/claude-opus-4-0", "claude-opus-4-20250514"),
        ("vertex/claude-haiku-4-5@20251001", "claude-haiku-4-5-20251001"),
        ("claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        ("sonnet-4.5-thinking", "Claude 4.5 Sonnet (Thinking)"),
        ("cli/claudecode/haiku", "claude-haiku-5-5"),
        ("opus[1m]", "claude-opus-4-6[1m]"),
        ("opusplan", "claude-sonnet-5"),
        ("claude-opus-4-6", "<synthetic>"),
        ("cli/claudecode", "claude-opus-5"),
        ("auto-gemini-2.5", "gemini-2.5-flash"),
        ("gemini/gemini-2.5-pro", "models/gemini-2.5-pro-preview-06-05"),
        ("gemini/gemini-2.5-flash", "gemini-2.5-flash-preview-09-2025"),
        ("gemini/gemini-2.0-flash", "gemini-2.0-flash-001"),
        ("gemini/gemini-flash-latest", "gemini-3.8-flash"),
        (f"openai/anthropic/claude-opus-4.6{URL}", "anthropic/claude-4.6-opus-20260205"),
        (f"openai/openai/gpt-oss-120b:free{URL}", "openai/gpt-oss-120b"),
        (f"openai/qwen2.5{URL}", "/models/model-3"),
        (f"openai/qwen2.5{URL}", r"C:\models\other-3.gguf"),
        (f"openai/qwen3:8b{URL}", "unsloth/Qwen3-8B-GGUF:Q4_K_M"),
        (f"openai/llama3.2{URL}", "llama3.2:latest"),
        (f"openai/my-judge{URL}", "gpt-5.4-mini"),
        ("cli/codex", "gpt-5.5"),
    ],
)
def test_another_name_for_the_model_is_no_other_model(asked, answered):
    assert not is_other_model(asked, answered)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("openai/gpt-5.4", "gpt-5.4-mini-2026-03-17"),
        ("openai/gpt-5.4-mini", "gpt-5.4"),
        ("openai/gpt-5", "gpt-5.4"),
        ("openai/gpt-4", "gpt-4o"),
        ("openai/gpt-5.6-sol", "gpt-5.6-luna"),
        ("openai/gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("gemini/gemini-2.5-pro", "gemini-2.5-flash"),
        ("gemini/gemini-2.5-pro", "models/gemini-3.8-flash"),
        ("gemini/gemini-flash-latest", "gemini-3.5-flash-lite"),
        ("gemini/gemini-4-neon", "gemini-4-argon"),
        ("vertex/claude-opus-4-6", "claude-opus-4-5-20251101"),
        ("cli/claudecode/fable", "claude-opus-4-8"),
        (f"openai/qwen3:32b{URL}", "qwen3:8b"),
        (f"openai/qwen3{URL}", "llama3"),
    ],
)
def test_another_version_tier_or_family_is_another_model(asked, answered):
    assert is_other_model(asked, answered)


def call(text, **tokens):
    prompt = Prompt(messages=(Message(role="user", content=text),))
    usage = Usage(**tokens) if tokens else None
    return Call(role="judge", model="openai/any", prompt=prompt, usage=usage)


PROSE = "The bakery keeps each order for 45 days. " * 500


@pytest.mark.parametrize(
    "text",
    [
        PROSE,
        json.dumps([{"id": n, "text": "Keep each order"} for n in range(400)]),
        "Пекарня хранит каждый заказ сорок пять дней. " * 500,
        "面包店把每份订单保存四十五天。" * 600,
    ],
)
def test_a_long_prompt_that_is_counted_as_2050_tokens_seems_cut(text):
    assert call(text, input=2050).prompt_seems_cut


@pytest.mark.parametrize(
    "whole",
    [
        call(PROSE, input=5000),
        call(PROSE, input=5000, cache_read=4600),
        call(PROSE, input=400, cache_read=4600),
        call(PROSE, input=1),
        call(PROSE),
        call("internationalization responsibilities " * 1000, input=2000),
        call("विश्वविद्यालय प्रधानमंत्री " * 1000, input=2000),
        call("Государственного университета " * 1000, input=2000),
        call(("word" + " " * 60 + "-" * 64 + "\n") * 1000, input=3000),
    ],
)
def test_cached_tokens_long_tokens_and_missing_counts_are_no_cut(whole):
    assert not whole.prompt_seems_cut
