"""Each episode is played and counted once, whatever has become of its file."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest
from any_role import any_role
from cases import python_agent, stored
from fake_models import threaded_model

import askfirst as package

pytestmark = pytest.mark.slow

TWO = "run --suite starter --limit 2 --out run"


@pytest.fixture
def files(askfirst):
    agent = python_agent("open('starts', 'a').write('x'); await tools.submit_spec('A spec.')")
    assert askfirst(f"{TWO} --agent {agent}").code == 0
    return sorted(Path("run/episodes").iterdir())


def starts():
    return len(Path("starts").read_text())


def counts(askfirst):
    episodes = askfirst("report run --json").json["arms"][0]["episodes"]
    return episodes["scored"], episodes["planned"]


@pytest.mark.parametrize("name", ["{} 2.json", "Copy of {}.json"])
def test_a_copied_episode_is_counted_once_with_a_warning(askfirst, files, name):
    copy = shutil.copy(files[0], files[0].with_name(name.format(files[0].stem)))
    done = askfirst("report run --csv rows.csv --html page.html")
    assert done.err.count(f"{copy} is a second copy") == 1
    assert counts(askfirst) == (2, 2)
    assert len(Path("rows.csv").read_text().splitlines()) == 1 + 2
    assert len(list(package.load_run("run").episodes())) == 2


@pytest.mark.parametrize("command", ["judge run", "run --out run", "show run"])
def test_a_renamed_episode_is_used_where_it_is(askfirst, files, command):
    renamed = files[0].rename("run/episodes/the good one.json")
    assert askfirst(command).code == 0
    assert starts() == 2
    assert set(Path("run/episodes").iterdir()) == {renamed, files[1]}
    assert counts(askfirst) == (2, 2)


def test_an_episode_under_anothers_name_is_not_overwritten(askfirst, files):
    kept = stored()[0]
    files[0].replace(files[1])
    assert askfirst("run --out run").code == 0
    assert starts() == 3
    assert kept in stored()
    assert counts(askfirst) == (2, 2)


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_text("{")])
def test_judge_never_starts_the_agent(askfirst, files, harm):
    harm(files[0])
    askfirst("judge run")
    assert starts() == 2


def test_an_episode_that_vanishes_while_others_are_judged_is_not_played(askfirst, files):
    def reply(request):
        shutil.rmtree("run/episodes", ignore_errors=True)
        return any_role(request)

    with threaded_model(reply) as fake:
        done = askfirst(f"judge run --judge {fake.name} --parallel 1")
    assert "is gone, so it is not judged" in done.err
    assert (done.code, starts()) == (1, 2)


def test_a_dead_link_or_a_folder_among_the_episodes_hides_none(askfirst, files):
    Path("run/episodes/link.json").symlink_to("nowhere")
    Path("run/episodes/folder.json").mkdir()
    assert counts(askfirst) == (2, 2)


def test_a_rehearsals_episode_is_not_taken_for_a_result(askfirst):
    askfirst(f"{TWO} --agent silent --rehearse")
    shutil.copytree("run/episodes", "real/episodes")
    done = askfirst("run --suite starter --limit 2 --agent silent --out real")
    assert "never mix" in done.err
    assert [episode.rehearsal for episode in stored("real")] == [False, False]


@pytest.mark.parametrize("cap", [None, 12.5])
def test_threads_on_one_folder_play_each_episode_once(cap):
    async def slowly(_request):
        await anyio.sleep(0.3)
        return "A spec."

    def run(out):
        paid = {"model": fake.name, "price": f"{fake.name}=10000/0", "max_cost": cap}
        return package.run("starter", agent="zero-shot", out=out, quiet=True, **paid)

    with threaded_model(slowly) as fake, ThreadPoolExecutor() as threads:
        runs = list(threads.map(run, ["run", Path("run").resolve()]))
    assert len(fake.requests) == 12
    assert [each.halt for each in runs] == [None, None]
    assert [each.report()["arms"][0]["episodes"]["scored"] for each in runs] == [12, 12]
