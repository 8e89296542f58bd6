import json
import shutil
from pathlib import Path

import pytest
from areas_release import (
    BILLSUM,
    BRIEF,
    ELI5,
    GOLD,
    LINKS,
    REQUIREMENT,
    ROWS,
    TASKS,
    release,
    task,
    user,
)
from fake_hub import FakeHub, serving

from askfirst.core.errors import SetupError, UsageError
from askfirst.data.areas.gold import MIN_OVERLAP, overlap
from askfirst.data.areas.release import PUBLISHED, REPO
from askfirst.data.selection import Selection
from askfirst.data.suites import STARTER, load_suite


def load(changes=None, **options):
    for name, content in (release() | (changes or {})).items():
        if content is not None:
            path = Path("copy", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
    return load_suite("areas", Selection(data_dir="copy", **options))


@pytest.fixture
def hub(monkeypatch):
    with serving(FakeHub(REPO, page_size=30)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        files = {path: content for name in PUBLISHED for path, content in release(name).items()}
        # Distinct bytes, since the client fetches equal files only once.
        hub.commit({p: json.dumps(c).encode() + b" " * n for n, (p, c) in enumerate(files.items())})
        yield hub


def test_ids_come_from_the_users_key_and_the_task_id_and_not_from_position():
    assert [(t.id, t.brief.request, t.tags["difficulty"]) for t in load().tasks] == [
        (f"{ELI5}/user_2_task_0", "Pitch 1", "Medium"),
        (f"{ELI5}/user_2_task_1", "Pitch 2", "High"),
        (f"{ELI5}/user_10_task_1", "Pitch 2", "High"),
    ]


def test_the_user_can_open_with_the_deep_dive():
    (chosen,) = load(opening="deep-dive", persona=["user_10"]).tasks
    assert chosen.brief.request == "Deep dive 2"


def test_the_key_holds_the_requirement_and_the_persona_but_no_ideas_or_prompts():
    suite = load()
    assert suite.tasks[0].key.requirement == REQUIREMENT
    assert suite.tasks[0].key.persona == (
        "Role: Teacher.\nGood at: Plain words.\nLimits: No SQL.\nMotivation: Shorter lessons."
    )
    assert "secret" not in suite.model_dump_json()


def test_rows_are_clean_json_and_shared_by_a_datasets_tasks():
    first, *_, last = load().tasks
    assert first.rows is last.rows
    assert first.rows.defining == ({"Unnamed: 0": 7, "selftext": None, "by": "['A' 'B']"},)
    assert first.rows.non_defining == ({"title": "Half an emoji ?"},)


def test_groups_set_a_partial_copy_beside_the_papers_151():
    suite = load({TASKS: {"user_1": user(task(1)), "user_2": user(task(1), scores=[(3,) * 6])}})
    assert sum(group.published for group in suite.groups) == 151
    assert [(g.name, g.found, g.kept, g.published) for g in suite.groups if g.found] == [
        (ELI5, 2, 1, 9)
    ]
    assert suite.warnings == ("copy lacks 15 of the paper's 16 datasets.",)


@pytest.mark.parametrize(
    ("scores", "options", "objection"),
    [
        ([(5, 4, 4, 5, 3, 4), (4, 5, 3, 5, 2, 4)], {}, None),
        ([(5, 4, 4, 5, 3, 4), (4, 5, 3, 5, 2, 3)], {}, "score is 3.92, under 4"),
        ([(5, 5, 5, 5, 2, 5)], {"critical": ["reasoning_depth"]}, "reasoning_depth is 2.00"),
        ([(5, 5, 5, 5, 5, 3), None], {}, None),
        ([(5, 2, 5, 5, 5, 5), (5, 3, 5, 5, 5, 5)], {}, "task_feasibility is 2.50, under 3"),
        ([(5, 2, 5, 5, 5, 5)], {"min_critical": 0}, None),
        ([(3,) * 6], {"min_score": 0}, None),
    ],
)
def test_the_filter_pools_the_validators_and_can_be_adjusted(scores, options, objection):
    files = {TASKS: {"user_1": user(task(1), scores=scores)}}
    if objection:
        with pytest.raises(UsageError, match=f"dropped {ELI5}/user_1_task_0: .*{objection}"):
            load(files, task=[f"{ELI5}/user_1_task_0"], **options)
    else:
        assert len(load(files, **options).tasks) == 1


def test_a_task_that_nobody_scored_is_kept_with_a_warning():
    suite = load({TASKS: {"user_1": user(task(1), scores=[None])}}, project=["eli5"])
    assert len(suite.tasks) == 1
    assert "user_1_task_0 has no validation scores" in suite.warnings[0]


def test_the_highest_version_is_read_with_the_rows_of_that_version():
    suite = load(
        {
            TASKS: None,
            TASKS.replace(".json", "_2.9.json"): {"user_9": user(task(1))},
            TASKS.replace(".json", "_2.10.json"): {"user_1": user(task(1))},
            ROWS.replace(".json", "_2.10.json"): {
                "defining_instances": [{"of": "2.10"}],
                "non_defining_instances": [],
            },
        }
    )
    assert [(t.id, t.rows.defining) for t in suite.tasks] == [
        (f"{ELI5}/user_1_task_0", ({"of": "2.10"},))
    ]
    assert "_2.9.json" in suite.warnings[-1]


@pytest.mark.parametrize(
    "gold",
    [
        {"overall": [BRIEF, LINKS, BRIEF], "user_specified": [BRIEF], "data_specified": [LINKS]},
        {"overall": [BRIEF, LINKS], "user_specified": [BRIEF[:-1]], "data_specified": [LINKS]},
        {"units": [BRIEF, LINKS], "categories": {LINKS: "data_specified", BRIEF: "user_specified"}},
        [
            {"unit": BRIEF, "category": "user_specified"},
            {"unit": LINKS, "category": "data_specified"},
        ],
    ],
)
def test_gold_in_any_form_goes_to_its_task_alone(gold):
    suite = load({GOLD: {"user_7_task_0": gold, "user_2_task_1": gold}}, project=[ELI5])
    assert [[(u.id, u.text, u.category) for u in t.key.units] for t in suite.tasks] == [
        [],
        [("U1", BRIEF, "user_specified"), ("U2", LINKS, "data_specified")],
        [],
    ]
    assert suite.warnings == ()


@pytest.mark.parametrize(
    ("gold", "reason"),
    [
        ({"overall": [BRIEF, LINKS], "user_specified": [BRIEF]}, "no category to 'Strip"),
        ([{"unit": BRIEF, "category": "other"}], "no category"),
        ({"user_specified": [BRIEF], "data_specified": [BRIEF]}, "both categories"),
        ({"overall": []}, "empty"),
        ({"user_specified": ["Translate every title into French."]}, "another text"),
    ],
)
def test_unusable_gold_leaves_the_splitting_to_the_judge(gold, reason):
    suite = load({GOLD: {"user_2_task_0": gold}})
    assert suite.tasks[0].key.units == ()
    assert "user_2_task_0" in suite.warnings[0]
    assert reason in suite.warnings[0]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({TASKS: b'{"user_1": '}, {}, r"synthesized_output\.json: .*not valid JSON.*line 1"),
        ({TASKS: []}, {}, r"synthesized_output\.json, at the top level"),
        ({TASKS: {"args": {}}}, {}, "no entry such as user_1"),
        ({TASKS: {"user_1": user()}}, {}, "has no task"),
        ({TASKS: {"user_1": user(task(1), task(1))}}, {}, "same task_id"),
        (
            {TASKS: {"user_1": user(task(1) | {"task_requirement": " "})}},
            {},
            r"synthesized_output\.json, at user_1\.tasks_info\.0\.task_requirement",
        ),
        ({ROWS: {"defining_instances": []}}, {}, r"sampled\.json, at non_defining_instances"),
        ({ROWS: None}, {}, f"lacks {ROWS}"),
        ({GOLD: {"user_2_task_0": {"overall": 3}}}, {}, r"pose\.json, at user_2_task_0\.overall"),
        ({TASKS: None}, {}, "has no data_synthesized/"),
        ({}, {"task": [f"{BILLSUM}/*"]}, f"lacks {BILLSUM}"),
        ({}, {"task": ["eli5", f"{BILLSUM}/user_1_task_0"]}, f"lacks {BILLSUM}"),
        ({}, {"critical": ["feasibility"]}, "Did you mean 'task_feasibility'"),
    ],
)
def test_bad_input_is_named(changes, options, message):
    with pytest.raises(UsageError, match=message):
        load(changes, **options)


def test_a_folder_in_the_releases_layout_is_a_suite_of_its_own_name():
    tasks = load().tasks
    suite = load_suite("copy/", Selection())
    assert (suite.name, suite.tasks) == ("copy", tasks)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("aeras", {}, "Did you mean 'areas'"),
        (f"copy/{TASKS}", {}, "is a file"),
        ("copy", {"data_dir": "other"}, "--data-dir would be ignored"),
        ("areas", {"data_dir": "other"}, "other is not a folder"),
    ],
)
def test_a_suite_that_cannot_be_meant_is_refused(name, options, message):
    load()
    with pytest.raises(UsageError, match=message):
        load_suite(name, Selection(**options))


def test_the_starter_suite_and_a_copy_of_its_folder_are_selected_from_alike():
    shutil.copytree(STARTER / "requirements", "mine")
    starter, mine = (load_suite(name, Selection(limit=2)) for name in ("starter", "mine"))
    assert (starter.name, mine.name, len(mine.tasks)) == ("starter", "mine", 2)


def test_only_the_selected_dataset_is_downloaded_and_then_works_offline(hub):
    selection = Selection(task=["*eli5/user_2_*"])
    suite = load_suite("areas", selection)
    assert sorted(hub.served) == sorted([TASKS, ROWS, GOLD])
    assert (len(suite.tasks), suite.revision) == (2, *hub.commits)
    hub.requests.clear()
    assert load_suite("areas", selection, download=False) == suite
    assert hub.requests == []


def test_a_limit_downloads_rows_for_its_sample_alone(hub):
    suite = load_suite("areas", Selection(limit=2))
    assert [group.found for group in suite.groups] == [3] * 16
    assert sum(path.startswith("data_sampled") for path in hub.served) == 2


def test_a_misspelt_dataset_gets_a_suggestion_before_any_download(hub):
    with pytest.raises(UsageError, match=f"Did you mean '{BILLSUM}/user_4_task_0'"):
        load_suite("areas", Selection(task=["FiscalNote/bilsum/user_4_task_0"]))
    assert hub.served == []


def test_a_dry_run_says_what_would_be_downloaded(hub, tmp_path):
    with pytest.raises(SetupError, match=f"{REPO}.*will download"):
        load_suite("areas", Selection(), download=False)
    assert (hub.requests, list(tmp_path.iterdir())) == ([], [])


def real_suite(shared, gold):
    shutil.copytree(shared / "areas", "real")
    folder = Path("real/data_synthesized", BILLSUM)
    folder.chmod(0o755)
    (folder / "ground_truth_decompose.json").write_text(json.dumps(gold))
    return load_suite("real", Selection(project=["billsum"]))


@pytest.fixture
def calibration(shared):
    tasks = json.loads((shared / "calibration/billsum.json").read_bytes())["tasks"]
    return {
        task["task"].removeprefix("billsum/"): [
            {"unit": unit["text"], "category": unit["category"]} for unit in task["units"]
        ]
        for task in tasks
    }


def test_real_tasks_take_their_own_units(shared, calibration):
    suite = real_suite(shared, calibration)
    assert suite.warnings == ()
    assert {task.id: len(task.key.units) for task in suite.tasks} == {
        f"{BILLSUM}/{id}": len(units) for id, units in calibration.items()
    }


def test_real_gold_of_another_generation_is_rejected(shared):
    stale = json.loads((shared / "areas-stale-gold/ground_truth_decompose.json").read_bytes())
    suite = real_suite(shared, stale)
    assert [task.key.units for task in suite.tasks] == [()] * 4
    assert ["another text" in warning for warning in suite.warnings] == [True, True]


def test_a_tasks_own_units_and_its_siblings_lie_well_clear_of_the_threshold(shared, calibration):
    for real in real_suite(shared, {}).tasks:
        for id, units in calibration.items():
            margin = overlap([unit["unit"] for unit in units], real.key.requirement) - MIN_OVERLAP
            assert margin > 0.15 if real.id.endswith(id) else margin < -0.15
