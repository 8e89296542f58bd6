"""Each paper's tables come out of its rehearsed preset."""

import json
from itertools import combinations, groupby
from pathlib import Path

import areas_release
import pytest
import specbench_release
from programs import own_path, real_cli

pytestmark = pytest.mark.slow

DIMENSIONS = ["coverage", "precision", "consistency", "insight", "readability"]
AGENTS = [["ours"], pytest.param(["claudecode", "geminicli", "ours"], marks=pytest.mark.slow)]
"""Cursor CLI, the presets' fourth agent, cannot be rehearsed."""


@pytest.fixture
def rehearse(askfirst, monkeypatch, tmp_path):
    """Runs a preset on a release's files, and returns each table's rows by its title."""
    path = own_path(monkeypatch, tmp_path)

    def run(preset, files, agents=()):
        for name, content in files.items():
            Path("data", name).parent.mkdir(parents=True, exist_ok=True)
            encoded = content if isinstance(content, bytes) else json.dumps(content).encode()
            Path("data", name).write_bytes(encoded)
        clis = [real_cli(name, path) for name in agents if name != "ours"]
        chosen = f"--agent {','.join(agents)}" if agents else ""
        chosen += " --limit 1 --parallel 2" if clis else ""
        done = askfirst(f"run --preset {preset} --data-dir data {chosen} --rehearse --out run")
        assert done.code == 0, done.err
        warnings = askfirst("report run --json").json["warnings"]
        # The papers set no effort, so a CLI beside `ours` has one of its own choice.
        expected = ["No --effort was given"] if clis and "ours" in agents else []
        assert [each["text"].partition(",")[0] for each in warnings] == expected
        return dict(tables_in(askfirst("report run --markdown").out))

    return run


def tables_in(markdown):
    title = None
    for in_table, group in groupby(markdown.splitlines(), lambda line: line.startswith("|")):
        if in_table:
            columns, _, *rows = (line.replace("\\", "")[2:-2].split(" | ") for line in group)
            yield title, [dict(zip(columns, row, strict=True)) for row in rows]
        else:
            headings = [line for line in group if line.startswith("#")]
            title = headings[-1].replace("\\", "").partition(": ")[2] if headings else None


def agents_in(rows, column="arm"):
    return sorted(row[column].split()[0] for row in rows)


def pairs_in(rows):
    return {frozenset((row["first"].split()[0], row["second"].split()[0])) for row in rows}


def first_cells(rows):
    return [next(iter(row.values())) for row in rows]


@pytest.mark.parametrize(("task", "metric"), [("task1", "accuracy"), ("task2", "overall")])
def test_specbench_is_split_by_domain_and_by_the_personas_model(rehearse, task, metric):
    tables = rehearse(f"{task}-paper", specbench_release.release(), ["ours"])
    assert first_cells(tables[f"{metric} by domain"]) == ["edu (3)", "personal (3)"]
    assert first_cells(tables[f"{metric} by persona_model"]) == [
        "anthropic/claude-opus-4-6 (2)",
        "gemini/gemini-2.5-pro (2)",
        "openai/gpt-5.4-mini (2)",
    ]


def test_areas_gives_each_strategys_scores_by_category_and_its_gain(rehearse):
    files = areas_release.release() | areas_release.release(areas_release.BILLSUM)
    tables = rehearse("areas-paper", files)
    strategies = ["adaptive", "data", "fixed", "hybrid"]
    assert agents_in(tables["gain over zero-shot [95% interval]"]) == sorted(strategies * 3)
    for title, suffix in (
        ("precision, recall and F1", ""),
        ("requirements that the user specifies", "_user"),
    ):
        assert agents_in(tables[title]) == sorted([*strategies, "zero-shot"] * 3)
        assert set(tables[title][0]) == {
            "arm",
            *(m + suffix for m in ("precision", "recall", "f1")),
        }
    assert len(tables["F1 as the paper counts it, and units"]) == 15
    assert first_cells(tables["f1 by dataset"]) == ["FiscalNote/billsum (3)", "Pavithree/eli5 (3)"]
    published = tables["beside the published figures"]
    assert agents_in(published[:3]) == ["zero-shot"] * 3
    assert [row["whose"] for row in published] == ["this run"] * 3 + ["theirs"] * 3


@pytest.mark.parametrize("agents", AGENTS, ids=",".join)
def test_task_1_gives_accuracy_by_budget_its_gains_and_each_pair(rehearse, agents):
    tables = rehearse("task1-paper", specbench_release.release(), agents)
    by_turns = tables["accuracy by turns"]
    assert agents_in(by_turns) == agents
    assert list(by_turns[0]) == ["arm", "turns=0", "turns=5", "turns=10"]
    gains = tables["gain in accuracy from more turns"]
    assert sorted(row["against"] for row in gains) == sorted(
        ["turns=0", "turns=0", "turns=5"] * len(agents)
    )
    assert "better/same/worse %" in gains[0]
    assert list(tables["questions used"][0]) == ["arm", "allowed", "asked", "stopped early"]
    pairs = set(map(frozenset, combinations(agents, 2)))
    assert pairs <= pairs_in(tables["head to head on accuracy, over the tasks that both scored"])
    assert pairs == pairs_in(tables.get("head to head on accuracy, pooled over turns", ()))
    assert len(tables["beside the published figures"]) == 3 * len(agents) + 12


@pytest.mark.parametrize("agents", AGENTS, ids=",".join)
def test_task_2_gives_the_five_ratings_pooled_over_budgets_and_each_pair(rehearse, agents):
    tables = rehearse("task2-paper", specbench_release.release(), agents)
    pooled = tables["means pooled over turns"]
    assert agents_in(pooled) == agents
    assert list(pooled[0]) == ["arm", "turns", "overall", *DIMENSIONS, "questions"]
    assert agents_in(tables["questions used"]) == sorted(agents * 2)
    pairs = set(map(frozenset, combinations(agents, 2)))
    assert pairs == pairs_in(tables.get("head to head on overall, pooled over turns", ()))
    published = first_cells(tables["beside the published figures"])
    assert sum(name.endswith("pooled over turns 5 and 10") for name in published) == len(agents)
    assert "gemini/gemini-2.5-pro" in tables["how far the judges agree, and each one's mean"][0]
