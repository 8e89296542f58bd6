"""Reasoning that a server leaves in the content is stored apart, and never submitted."""

import json

import pytest
from cases import BAKERY, python_agent, stored
from fake_models import threaded_model

from askfirst.core.types.event import Asked, only

pytestmark = pytest.mark.slow

SPEC = "Print one sheet a day."
THOUGHT = "Perhaps bake 7 percent extra."
ANALYSIS = f"<|channel|>analysis<|message|>{THOUGHT}<|end|>"
FINAL = "<|start|>assistant<|channel|>final<|message|>"


def played(askfirst, reply):
    with threaded_model([reply]) as model:
        askfirst(f"run {BAKERY} --agent zero-shot --model {model.name} --out run")
    return stored()[0]


@pytest.mark.parametrize(
    "reply",
    [
        f"{ANALYSIS}{FINAL}{SPEC}",
        f"<|start|>assistant{ANALYSIS}\n{FINAL}{SPEC}<|return|>",
        f"{ANALYSIS}<|start|>assistant<|channel|>commentary<|message|>So.<|end|>{FINAL}{SPEC}",
        f"{ANALYSIS}{FINAL}{SPEC}".replace("|>", "|>\n"),
        f"{THOUGHT}<|end|>{FINAL}{SPEC}",
        f"analysis{THOUGHT}assistantfinal{SPEC}",
        f"{THOUGHT}assistantfinal{SPEC}",
        f"<|channel|>final<|message|>{SPEC}<|end|><|start|>assistant{ANALYSIS}",
        f"{SPEC}<|end|><|start|>assistant{ANALYSIS}",
        f"{ANALYSIS}{FINAL}Draft.<|end|><|start|>assistant{ANALYSIS}{FINAL}{SPEC}",
        f"{ANALYSIS}<|start|>assistant<|channel|>commentary<|message|>{SPEC}<|return|>",
        f"{ANALYSIS}{SPEC}",
        f"{FINAL}{SPEC}<|end|><|start|>assistant<|channel|>analysis<|message|> so {THOUGHT}",
        f"analysisSo.assistantfinal{SPEC}assistantanalysis{THOUGHT}",
        f"<reasoning>{THOUGHT}</reasoning>{SPEC}",
        f"[THINK]{THOUGHT}[/THINK]{SPEC}</s>",
        f"◁think▷{THOUGHT}◁/think▷{SPEC}",
        f"<seed:think>{THOUGHT}</seed:think>{SPEC}",
        f"<|channel>thought\n{THOUGHT}<channel|>{SPEC}",
        f"<|START_THINKING|>{THOUGHT}<|END_THINKING|><|START_RESPONSE|>{SPEC}<|END_RESPONSE|>",
        f"<think>{THOUGHT}</think><answer>{SPEC}</answer>",
    ],
)
def test_only_the_answer_is_submitted(askfirst, reply):
    episode = played(askfirst, reply)
    assert episode.spec == SPEC
    assert episode.metrics["recall"] == 0
    assert THOUGHT in episode.calls[0].reasoning


def test_reasoning_without_an_answer_is_not_submitted(askfirst):
    assert THOUGHT not in played(askfirst, ANALYSIS).spec


@pytest.mark.parametrize(
    "spec",
    [
        "analysis of the orders is weekly.",
        "Charge a fee.\nassistantfinalize() closes the chat.",
        "Call /api/assistantanalysis\nThen stop.",
        "analysisId is the key of each row.",
        "Each note ends with:\n</reasoning>\nSign it.",
        "Each note holds:\n<reasoning>why</reasoning>\nSign it.",
        "Strip `<|channel|>final<|message|>` from the logs.",
        "Cut each log at [/THINK] before it is stored.",
        f"The logs look like this:\n```\n{ANALYSIS}{FINAL}Hello\n```\nKeep them.",
    ],
)
def test_a_spec_that_only_mentions_a_marker_is_kept_whole(askfirst, spec):
    assert played(askfirst, spec).spec == spec


def test_a_persona_s_draft_in_the_analysis_channel_is_not_its_answer(askfirst):
    draft, answer = (
        json.dumps({"basis": "", "support": "supported", "reply": reply, "told": []})
        for reply in (THOUGHT, SPEC)
    )
    agent = python_agent("await tools.ask_user('How much?')\nawait tools.submit_spec('Bake.')")
    with threaded_model([f"<|channel|>analysis<|message|>{draft}<|end|>{FINAL}{answer}"]) as user:
        askfirst(f"run {BAKERY} --agent {agent} --user-model {user.name} --out run")
    assert [asked.reply.text for asked in only(Asked, stored()[0].events)] == [SPEC]
