from collections import Counter

import pytest

from askfirst.core.errors import UsageError
from askfirst.core.types.task import Brief, RequirementsKey, Task
from askfirst.data.selection import Selection, select

TASKS = [
    Task(
        id=f"{project}/{persona}",
        brief=Brief(request="Help."),
        key=RequirementsKey(persona="Someone.", requirement="Something."),
        tags={"project": project, "persona": persona},
    )
    for project in ("blog", "shop", "wiki")
    for persona in ("ada", "bo", "cyrus", "dee")
]


def ids(tasks=TASKS, dropped=None, **options):
    return [task.id for task in select(tasks, Selection(**options), dropped)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"task": ["wiki/bo", "blog/ada", "wiki/bo"]}, ["blog/ada", "wiki/bo"]),
        ({"task": ["shop/[ab]*"]}, ["shop/ada", "shop/bo"]),
        ({"task": ["b*o"]}, ["blog/bo"]),
        ({"task": ["dee"]}, ["blog/dee", "shop/dee", "wiki/dee"]),
        ({"persona": ["ada", "bo"], "project": ["wiki"]}, ["wiki/ada", "wiki/bo"]),
    ],
)
def test_patterns_choose_tasks_once_each_in_the_suites_order(options, expected):
    assert ids(**options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": ["blog/ada", "shop/cyrs"]}, "Did you mean 'shop/cyrus'"),
        ({"persona": ["cirus"]}, "Did you mean 'cyrus'"),
        ({"project": ["wiky"]}, "Did you mean 'wiki'"),
        ({"task": ["blog/*"], "project": ["shop"]}, "No task fits"),
        ({"task": ["@absent.txt"]}, "absent.txt: No such file"),
    ],
)
def test_a_selection_that_finds_nothing_says_why(options, message):
    with pytest.raises(UsageError, match=message):
        ids(**options)


def test_a_dropped_task_is_skipped_by_a_glob_and_explained_when_named():
    dropped = {"blog/bo": "it scored 2"}
    assert ids(dropped=dropped, task=["blog/*"]) == ["blog/ada", "blog/cyrus", "blog/dee"]
    with pytest.raises(UsageError, match=r"dropped blog/bo: it scored 2.*--min-score"):
        ids(dropped=dropped, task=["blog/bo"])


def test_a_larger_limit_contains_the_smaller_whatever_the_order_and_spreads_evenly():
    for limit in range(1, len(TASKS) + 1):
        sample = ids(limit=limit)
        assert len(sample) == limit
        assert set(sample) <= set(ids(TASKS[::-1], limit=limit + 1))
        assert max(Counter(id.split("/")[0] for id in sample).values()) == -(-limit // 3)


@pytest.mark.parametrize(
    "saved",
    [
        b"blog/ada\nwiki/bo",
        b"\xef\xbb\xbfblog/ada\r\n\r\n wiki/bo \r\n",
        "blog/ada\r\nwiki/bo\r\n".encode("utf-16"),
        "# the café's picks\nblog/ada  # slow\nwiki/bo\n".encode("cp1252"),
        b'Task ID,\n"blog/ada",\n"wiki/bo",\n',
        b"blog/ada, wiki/bo\n",
        b"sep=;\nTasks to run again\nid;remark\nblog/ada;slow\nwiki/bo;\n",
        b'id,remark\nblog/ada,"Fix #3 now"\nwiki/bo,"Two\n# lines"\n',
        b'"blog/ada" , "wiki/bo" # the "slow ones\n',
        b"remark;id\nslow;blog/ada\n;wiki/bo\n",
    ],
)
def test_a_file_of_ids_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "ids.txt").write_bytes(saved)
    assert ids(task=["@ids.txt"]) == ["blog/ada", "wiki/bo"]


def test_an_empty_file_of_ids_does_not_select_everything(tmp_path):
    (tmp_path / "ids.txt").write_text("# none yet\n")
    with pytest.raises(UsageError, match="lists no task"):
        ids(task=["@ids.txt"])
