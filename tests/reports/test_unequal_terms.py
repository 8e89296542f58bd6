"""A report warns when the arms of a table played on terms that their names do not show."""

import re

import pytest

from askfirst.core.types.episode import Process
from askfirst.reports.report import report

OPUS = "anthropic/claude-opus-4-6"
CLI = {"agent": "claudecode", "episode": {"processes": (Process(adapter="claudecode"),)}}
NATIVE = {"agent": "native", "model": OPUS}


def warnings(store, *arms, about="--effort"):
    folders = [store(f"run{n}", [0.2, 0.4], **arm) for n, arm in enumerate(arms)]
    return [each.text for each in report(folders).warnings if about in each.text]


@pytest.mark.parametrize(
    "cli",
    [CLI, CLI | {"agent": "mine.toml"}, {"agent": "data", "model": "cli/claudecode"}],
    ids=["a CLI", "an agent file for one", "a CLI as the model"],
)
def test_a_cli_beside_a_model_at_its_default_is_warned_of(store, cli):
    (text,) = warnings(store, cli, NATIVE)
    assert f"the CLI chose the reasoning effort of {cli['agent']}" in text
    assert "the model's default applied to native" in text


@pytest.mark.parametrize(
    "arms",
    [
        (CLI | {"effort": "high"}, NATIVE | {"effort": "high"}),
        (CLI, {"agent": "silent"}),
        (CLI | {"model": "opus"}, CLI | {"model": "sonnet"}),
        (NATIVE, NATIVE | {"agent": "data"}),
        (CLI, NATIVE | {"suite": "another"}),
    ],
    ids=["efforts given", "no model", "only CLIs", "no CLI", "separate tables"],
)
def test_other_tables_get_no_such_warning(store, arms):
    assert warnings(store, *arms) == []


def test_many_arms_are_counted(store):
    (text,) = warnings(store, CLI, *(NATIVE | {"turns": n} for n in range(5)))
    assert "and 3 more arms." in text


@pytest.mark.parametrize(("other", "warned"), [(NATIVE, True), ({"agent": "silent"}, False)])
def test_a_build_table_says_which_arms_were_offered_our_tool_for_asking(store, other, warned):
    arms = enumerate((CLI, other))
    folders = [store(f"run{n}", [{"solved": 1}], kind="build", **arm) for n, arm in arms]
    assert any("a hint to ask" in each.text for each in report(folders).warnings) == warned


def test_a_cli_on_a_model_of_its_own_choice_is_warned_of_beside_a_named_model(store):
    (text,) = warnings(
        store, CLI | {"agent": "mine.toml"}, CLI | {"model": "haiku"}, about="--model"
    )
    assert "No --model was given for mine.toml" in text
    assert "other arms used haiku" in text


@pytest.mark.parametrize(
    "arms",
    [(CLI, CLI | {"turns": 0}), (CLI | {"model": "opus"}, NATIVE), ({"agent": "silent"}, NATIVE)],
    ids=["none named", "all named", "no model needed"],
)
def test_other_tables_get_no_warning_on_models(store, arms):
    assert warnings(store, *arms, about="--model") == []


@pytest.mark.parametrize("turns", [5, 10])
def test_different_limits_on_steps_are_given(store, turns):
    arms = {"agent": "a", "turns": 5, "steps": 4}, {"agent": "b", "turns": turns, "steps": 40}
    (text,) = warnings(store, *arms, about="--steps")
    assert re.search(r"4 for a\b.*; 40 for b\b", text)


@pytest.mark.parametrize("steps", [(35, 45), (200, 200)], ids=["follow the turns", "the same"])
def test_equal_terms_on_steps_get_no_warning(store, steps):
    arms = {"turns": 0, "steps": steps[0]}, {"turns": 10, "steps": steps[1]}
    assert warnings(store, *arms, about="--steps") == []
