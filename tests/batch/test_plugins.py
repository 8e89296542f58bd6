"""Judges, personas and agents from a user's file or an installed package."""

import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from cases import BAKERY, ROOT, python_agent, stored
from fake_models import threaded_model

from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.judges.registry import BUILT_IN_JUDGES

pytestmark = pytest.mark.slow

TWO = "run --suite starter --limit 2 --out run"
JUDGE = "async def score(task, episode, model):"
PERSONA = "async def reply(task, question, history):"


def plugin(name, signature, body, above=""):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"{above}\n{signature}\n{textwrap.indent(body, '    ')}\n")
    return name


def asking_agent():
    return python_agent("""
first = await tools.ask_user('Why?')
await tools.submit_spec(first + ' ' + await tools.ask_user('Which?', ['Red', 'Blue']))""")


def metrics(folder="run"):
    return [episode.judgings[-1].metrics for episode in stored(folder)]


def test_a_judge_gets_the_task_and_the_episode_and_no_model(askfirst):
    body = """
assert model is None and task.id and "Oksana" not in task.request and task.persona
return {"facts": len(task.facts), "asked": len(episode.questions), "size": len(episode.spec)}"""
    judge = plugin("mine/judge.py", JUDGE, body)
    done = askfirst(f"run {BAKERY} --agent questionnaire --turns 2 --judge {judge} --out run")
    assert done.code == 0, done.err
    assert metrics() == [{"facts": 11, "asked": 2, "size": len(stored()[0].spec)}]
    assert stored()[0].judgings[0].judges == ("judge.py",)


def test_a_judges_metrics_are_in_every_report_even_without_its_file(askfirst):
    judge = plugin("j.py", JUDGE, "return {'brevity': 1 / len(episode.spec), 'tidiness': 7}")
    printed = askfirst(f"{TWO} --agent silent,questionnaire --judge {judge}").out
    Path(judge).unlink()
    askfirst("report run --csv rows.csv --html page.html")
    commands = ["report run", "report run --markdown"]
    texts = [printed, *(askfirst(line).out for line in commands)]
    texts += [askfirst(f"show run {stored()[0].task} --agent silent").out]
    for text in [*texts, Path("rows.csv").read_text(), Path("page.html").read_text()]:
        assert "brevity" in text
        assert "tidiness" in text
    first, _ = askfirst("report run --json").json["arms"]
    assert (first["agent"], first["headline"]) == ("silent", "brevity")


def test_a_judge_can_name_its_headline_and_say_that_lower_is_better(askfirst):
    settings = "HEADLINE = 'size'\nMETRICS = {'size': {'low': 0, 'better': 'lower'}}"
    judge = plugin("j.py", JUDGE, "return {'one': 1, 'size': len(episode.spec)}", settings)
    table = askfirst(f"{TWO} --agent questionnaire,silent --judge {judge}").out
    assert table.index("silent") < table.index("questionnaire")
    assert {arm["headline"] for arm in askfirst("report run --json").json["arms"]} == {"size"}


def test_a_judge_can_score_beside_the_exact_one(askfirst):
    judge = plugin("j.py", JUDGE, "return {'fit': 0.5}")
    askfirst(f"run {BAKERY} --agent silent --judge exact,{judge} --out run")
    assert metrics() == [{"recall": 0, "recall_user": 0, "recall_data": 0, "fit": 0.5}]


def test_plugins_calls_to_their_models_are_costed_and_capped(askfirst):
    judge = plugin("j.py", JUDGE, "return {'fit': float(await model.text('Rate it.'))}")
    signature = "async def reply(task, question, history, model):"
    persona = plugin("p.py", signature, "return await model.text(question)")
    with threaded_model(["0.25"]) as fake:
        roles = f"--judge {judge}:{fake.name} --user-model {persona}:{fake.name}"
        money = f"--price {fake.name}=10000/0 --max-cost 3"
        done = askfirst(f"{TWO} --agent questionnaire --turns 1 {roles} {money}")
    assert (done.code, metrics()) == (1, [{"fit": 0.25}])
    spend = askfirst("report run --json").json["arms"][0]["spend"]
    assert (spend["judge"]["cost_usd"], spend["persona"]["cost_usd"]) == (1, 1)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return {}['x']", "j.py, line 3, raised KeyError"),
        ("raise SystemExit(3)", "raised SystemExit"),
        ("return await model.text('Hi')", "--judge j.py:MODEL"),
        ("return 0.5", "must return a dict"),
        ("return {'fit': 'good'}", "Give a finite number"),
        ("return {'fit': float('nan')}", "Give a finite number"),
        ("return {'questions': 1}", "Give it another name"),
    ],
)
def test_a_judge_that_fails_leaves_the_episode_unscored_until_it_is_mended(askfirst, body, cause):
    line = f"run {BAKERY} --agent silent --judge {plugin('j.py', JUDGE, body)} --out run"
    done = askfirst(line)
    (played,) = stored()
    assert (done.code, played.status) == (1, "unscored")
    assert cause in " ".join(done.err.split())
    plugin("j.py", JUDGE, "return {'fit': 1}")
    assert askfirst(line).code == 0
    assert (stored()[0].started, metrics()) == (played.started, [{"fit": 1}])


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--judge", "def score(task, episode, model): ...", "async def score"),
        ("--judge", "async def score(task): ...", "must take 3 arguments"),
        ("--judge", f"import absent\n{JUDGE} ...", "ModuleNotFoundError"),
        ("--judge", "x\0=\0", "UTF-8"),
        ("--user-model", "x = 1", "async def reply"),
        ("--user-model", f"import absent\n{PERSONA} ...", "ModuleNotFoundError"),
        ("--user-model", "async def reply(", "SyntaxError"),
    ],
)
def test_a_plugin_that_cannot_work_is_refused_before_anything_is_played(
    askfirst, flag, text, cause
):
    Path("bad.py").write_text(text)
    done = askfirst(f"{TWO} --agent silent {flag} bad.py")
    assert (done.code, Path("run").exists()) == (2, False)
    assert cause in done.err


@pytest.mark.parametrize("resume", ["run --out run", f"{TWO} --agent silent --judge j.py"])
def test_an_edited_judge_is_a_new_version_that_must_score_again(askfirst, resume):
    Path("weights.py").write_text("FIT = 0.25")
    plugin("j.py", JUDGE, "return {'fit': weights.FIT}", "import weights")
    askfirst(f"{TWO} --agent silent --judge j.py")
    plugin("j.py", JUDGE, "return {'fit': weights.FIT}  # A comment is no edit.", "import weights")
    assert askfirst(resume).code == 0
    Path("weights.py").write_text("FIT = 0.625")
    refused = askfirst(resume)
    assert refused.code == 2
    assert askfirst(refused.err.partition("with: askfirst ")[2]).code == 0
    assert metrics() == [{"fit": 0.625}] * 2
    assert askfirst(resume).code == 0


def test_a_persona_gets_the_question_and_the_history_as_text(askfirst):
    persona = plugin("p.py", PERSONA, "return repr((task.id, question, history))")
    askfirst(f"run {BAKERY} --agent {asking_agent()} --user-model {persona} --out run")
    first = repr(("bakery-orders", "Why?", []))
    second = repr(("bakery-orders", "Which?\nA. Red\nB. Blue", [("Why?", first)]))
    assert stored()[0].spec == f"{first} {second}"


def test_a_personas_reply_on_a_checklist_item_counts_as_asked(askfirst):
    persona = plugin("p.py", PERSONA, "return task.facts[0].answer")
    suite = "--suite starter-preferences --limit 1 --turns 1"
    askfirst(f"run {suite} --agent questionnaire --user-model {persona} --out run")
    (asked,) = (event for event in stored()[0].events if event.type == "asked")
    assert asked.reply.revealed == (asked.question.item,)


@pytest.mark.parametrize("body", ["raise KeyError('mine')", "return None"])
def test_a_persona_that_fails_is_not_the_agents_fault(askfirst, body):
    persona = plugin("p.py", PERSONA, body)
    done = askfirst(f"run {BAKERY} --agent questionnaire --user-model {persona} --out run")
    assert (done.code, stored()[0].status) == (1, "failed")
    assert "p.py" in done.err
    assert "Traceback" not in done.err


def test_a_run_resumes_from_another_folder_unless_its_persona_was_edited(askfirst, monkeypatch):
    persona = plugin("p.py", PERSONA, "return 'Yes.'")
    judge = plugin("j.py", JUDGE, "return {'fit': 1}")
    askfirst(f"{TWO} --agent questionnaire --user-model {persona} --judge {judge}")
    next(Path("run/episodes").iterdir()).unlink()
    monkeypatch.chdir("run/episodes")
    assert askfirst("run --out ..").code == 0
    monkeypatch.chdir("../..")
    assert metrics() == [{"fit": 1}] * 2
    plugin("p.py", PERSONA, "return 'No.'")
    for line in ("run --out run", f"{TWO} --agent questionnaire --user-model {persona}"):
        assert "The persona p.py has changed" in askfirst(line).err


def test_a_dry_run_and_a_refused_folder_import_no_plugin(askfirst):
    judge = plugin("j.py", JUDGE, "return {'fit': 1}", "open('imported', 'w')")
    planned = askfirst(f"{TWO} --agent silent --judge {judge} --dry-run")
    assert f"Run {Path(judge).resolve()}" in planned.out
    assert not Path("imported").exists()
    askfirst(f"{TWO} --agent silent --judge {judge}")
    shutil.copytree("run", "theirs")
    assert f"Run {Path(judge).resolve()}" in askfirst("judge theirs").err


def test_a_config_files_plugins_are_beside_it_and_show_names_their_paths(askfirst):
    plugin("team/j.py", JUDGE, "return {'fit': 1}")
    plugin("team/p.py", PERSONA, "return 'Yes.'")
    Path("team/run.toml").write_text('judge = "j.py"\nuser-model = "p.py"')
    assert askfirst(f"run {BAKERY} --agent silent --config team/run.toml --out run").code == 0
    command = askfirst("show run").out.rpartition("askfirst run")[2].splitlines()[0]
    assert askfirst(f"run {command}").code == 0
    assert str(Path("team/p.py").resolve()) in shlex.split(command)


def test_audit_tests_the_judge_and_persona_that_it_is_given(askfirst):
    judge = plugin("j.py", JUDGE, "return {'fit': 1}")
    persona = plugin("p.py", PERSONA, "return ' '.join(fact.text for fact in task.facts)")
    done = askfirst(f"audit --judge {judge} --user-model {persona} --json")
    outcomes = {check["name"]: check["outcome"] for check in done.json["judge"]["checks"]}
    assert (outcomes["reference"], outcomes["unrelated"]) == ("pass", "flag")
    assert "flag" in {check["outcome"] for check in done.json["persona"]["checks"]}
    assert askfirst("audit --judge mine:openai/gpt-4o --dry-run").code == 2


def test_an_installed_package_offers_an_agent_a_persona_and_a_judge(askfirst, monkeypatch):
    info = Path("site/team_tools-1.2.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: team-tools\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(
        "[askfirst.agents]\nnosy = team_tools\n[askfirst.personas]\ncurt = team_tools\n"
        "[askfirst.judges]\nstrict = team_tools:rate\n"
    )
    Path("site/team_tools.py").write_text(
        "async def run(brief, tools, model):\n"
        "    await tools.submit_spec(await tools.ask_user('Why?'))\n"
        f"{PERSONA} return 'Because.'\n"
        "async def rate(task, episode, model): return {'size': len(episode.spec)}\n"
    )
    monkeypatch.syspath_prepend(Path("site").resolve())
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=":")
    done = askfirst(f"run {BAKERY} --agent nosy --user-model curt --judge strict --out run")
    assert done.code == 0, done.err
    assert metrics() == [{"size": len("Because.")}]
    assert stored()[0].judgings[0].versions["strict"].startswith("1.2 ")
    assert askfirst("run --out run").code == 0


@pytest.mark.parametrize("example", sorted((ROOT / "examples/plugins").glob("*.py")), ids=str)
def test_each_example_runs_by_the_command_in_its_docstring(askfirst, example):
    command = example.read_text().partition("askfirst run ")[2].splitlines()[0].rstrip('"')
    done = askfirst(f"run {command.replace('examples/', f'{ROOT}/examples/')} --limit 2 --out run")
    assert done.code == 0, done.err


@pytest.mark.parametrize("kind", BUILT_IN_JUDGES)
def test_each_built_in_judge_declares_the_metrics_that_it_gives(askfirst, kind):
    suite = "starter" if kind == "requirements" else f"starter-{kind}"
    task = load_suite(suite, Selection(limit=1)).tasks[0]
    for judge in (judge for judge in BUILT_IN_JUDGES[kind] if judge.can_score(task)):
        name = f"{judge.name}:openai/x" if judge.needs_model else judge.name
        line = f"run --suite {suite} --limit 1 --agent silent --rehearse --judge {name} --out run"
        assert askfirst(line).code == 0
        assert set(metrics()[0]) <= set(judge.metrics)


def test_only_the_judge_that_changed_scores_again(askfirst):
    plugin("edited.py", JUDGE, "return {'fit': 0}")
    plugin("same.py", JUDGE, "open('calls', 'a').write('x'); return {'other': 1}")
    line = f"{TWO} --agent silent --judge edited.py,same.py"
    askfirst(line)
    plugin("edited.py", JUDGE, "return {'fit': 1}")
    askfirst("judge run --unjudged")
    assert "The judge edited.py has changed" in askfirst(f"{line} --turns 3").err
    assert askfirst("judge run --outdated").code == 0
    assert (metrics(), Path("calls").read_text()) == ([{"fit": 1, "other": 1}] * 2, "xx")


def test_a_persona_whose_episodes_all_failed_can_be_mended_in_place(askfirst):
    line = f"{TWO} --agent questionnaire --user-model p.py"
    plugin("p.py", "async def reply(task, question, history, model):", "await model.text('Hi')")
    assert "--user-model p.py:MODEL" in " ".join(askfirst(line).err.split())
    plugin("p.py", PERSONA, "return 'Yes.'")
    assert askfirst(line).code == 0


@pytest.mark.parametrize("at_the_top", [True, False])
def test_two_plugins_never_get_each_others_modules(askfirst, at_the_top):
    for name, value in (("a", 0), ("b", 1)):
        top, inside = ("import util", "") if at_the_top else ("", "import util\n")
        plugin(f"{name}/{name}.py", JUDGE, f"{inside}return {{'{name}': util.VALUE}}", top)
        Path(name, "util.py").write_text(f"VALUE = {value}")
    done = askfirst(f"run {BAKERY} --agent silent --judge a/a.py,b/b.py --out run")
    assert metrics() == ([{"a": 0, "b": 1}] if at_the_top else [])
    assert ("each have a module util" in done.err) != at_the_top


def test_an_import_from_a_folder_that_is_no_package_names_the_cause(askfirst):
    plugin("lib/util.py", "def one():", "return 1")
    plugin("j.py", JUDGE, "return {'fit': one()}", "from lib.util import one")
    assert "__init__.py" in askfirst(f"{TWO} --agent silent --judge j.py").err
