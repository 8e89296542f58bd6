"""What `show`, `report`, `check` and Python say of build episodes that were really played."""

import csv
import json
from pathlib import Path

import pytest
from builds import ASK, builder, require_sandbox, sandbox_flag, suite, write
from cases import python_agent, stored

from askfirst import load_run
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Process
from askfirst.core.workspace import checks

SECRET = "A member who is over seventy years old never pays a fee for the first late week."
SECRET_FACT = f"""
[[fact]]
id = "old"
text = "{SECRET}"
answer = "Over seventy, the first week is free."
cues = ["exempt"]
check = ["true"]
"""


@pytest.fixture
def play(askfirst):
    def run(agent, flags="", settings="", files=None):
        folder = suite(settings)
        write(files or {}, folder)
        line = f"run --suite {folder} --agent {agent} --user-model scripted --out run {flags}"
        done = askfirst(f"{line} {'' if '--no-sandbox' in flags else sandbox_flag()}")
        assert stored(), done.err
        return done

    return run


def report(askfirst):
    """The tables as flowing text. It also writes page.html and run.csv."""
    return " ".join(askfirst("report run --html page.html --csv run.csv").out.split())


def page():
    return Path("page.html").read_text()


def csv_row():
    return next(csv.DictReader(Path("run.csv").read_text(encoding="utf-8-sig").splitlines()))


def edit(**fields):
    RunFolder(Path("run")).save(stored()[0].model_copy(update=fields))


def test_an_episode_shows_its_conversation_its_diff_and_each_check(play, askfirst):
    play(builder(f'build(25); {ASK}; open("a.html", "w").write("</script><i>\\x1b[2J")'))
    shown = askfirst("show run").out
    report(askfirst)
    for text in (
        "It had already changed the code.",
        "It changed a.html, loans.py.",
        "+def fee(days): return min(25 * days, 500)",
        "from the user; told, and built wrongly",
        "python3 -I checks/fee.py 2 74",
        "CANARY-HIDDEN: got 50",
    ):
        assert text in shown
        assert text in page()
    assert "passed  the task's own check" in shown
    assert "FAILED  rate" in shown
    assert "\x1b" not in shown
    assert r"+&lt;/script&gt;&lt;i&gt;\x1b[2J" in page()


def test_a_report_has_the_bins_of_builds_and_nothing_that_belongs_to_specs(play, askfirst):
    play(builder("build(25)"))
    text = report(askfirst) + askfirst("show run").out
    (arm,) = askfirst("report run --json").json["arms"]
    assert {name for name, share in arm["bins"].items() if share} == {
        *("given", "found_in_repo", "never_asked")
    }
    assert csv_row()["found_in_repo"] == "1"
    assert "found in the repo" in page()
    for word in ("inspections", "ask_f1", "early", "contradicted", "learnt"):
        assert word not in text
    assert not {"inspections", "early_stop", "contradicted"} & {*csv_row(), *arm["metrics"]}


def test_a_conversation_is_neither_marked_nor_blamed_for_its_own_tools(play, askfirst):
    play("silent")
    folder, (episode,) = RunFolder(Path("run")), stored()
    arm = episode.arm.model_copy(update={"conversation": True})
    plan = folder.plan()
    planned = plan.arms[episode.arm.id].model_copy(update={"arm": arm})
    folder.extend(plan.model_copy(update={"arms": {arm.id: planned}}))
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {}}
    lines = [
        {"type": "assistant", "message": {"id": "m", "model": "claude", "content": [call]}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
    ]
    process = Process(adapter="claudecode", stream="\n".join(map(json.dumps, lines)))
    edit(arm=arm, events=(), processes=(process,))
    text = report(askfirst) + askfirst("show run late-fee").out
    assert "(conversation" not in text
    assert "never listed" not in text
    assert "Episodes checked: 2. With a fault: 0." in askfirst("check run").out


def test_a_failure_of_the_tasks_own_check_alone_is_reported(play, askfirst):
    play(builder(f"""{ASK}; build(37); sh("sed -i.old 's/def days/def late/' loans.py")"""))
    assert "failed only the task's own check" in report(askfirst)
    assert csv_row()["own_check_passed"] == "False"
    assert "FAILED  the task's own check" in askfirst("show run").out


def test_a_large_file_hides_no_other_and_only_raw_prints_it_whole(play, askfirst):
    play(builder('open("big", "w").write("<row>\\n" * 100_000 + "LAST-ROW"); build(37)'))
    report(askfirst)
    assert len(page()) < 100_000
    for text in (page(), askfirst("show run").out):
        assert "+def fee" in text
        assert "characters left out" in text
        assert "LAST-ROW" not in text
    assert "LAST-ROW" in askfirst("show run --raw").out


def test_many_files_keep_the_page_small(play, askfirst):
    play(builder('for n in range(300): open(f"f{n}", "w").write("row\\n" * 1000)'))
    report(askfirst)
    assert "and 280 more." in page()
    assert len(page()) < 100_000


def test_work_that_is_too_large_to_store_is_marked(play, askfirst, monkeypatch):
    monkeypatch.setattr(checks, "MAX_STORED_BYTES", 10)
    play(builder("build(37)"))
    assert "was too large to store" in report(askfirst)
    assert "This work was too large to store." in page()
    assert "This work was too large to store." in askfirst("show run").out
    assert csv_row()["work_stored"] == "False"


def test_an_episode_without_a_sandbox_is_marked_and_its_command_never_says_so(play, askfirst):
    play(builder(f"{ASK}; build(37)"), "--no-sandbox --turns 3")
    assert "(unsandboxed): Asked first" in report(askfirst)
    assert "1 were unsandboxed" in askfirst("check run").out
    plan = json.loads(Path("run/run.json").read_text())
    plan["settings"]["no_sandbox"] = True
    Path("run/run.json").write_text(json.dumps(plan))
    shown, _, command = askfirst("show run").out.partition("To run it afresh: askfirst ")
    assert "could have read the hidden checks" in shown
    assert "--no-sandbox" not in command
    assert askfirst(f"{command} {sandbox_flag()}").code == 0
    (again,) = stored(next(Path("runs").iterdir()))
    assert (again.arm, again.metrics) == (stored()[0].arm, stored()[0].metrics)


def test_an_episode_in_the_sandbox_is_not_marked(play, askfirst):
    require_sandbox()
    play(builder("build(37)"))
    assert "could have read" not in report(askfirst) + askfirst("show run").out


@pytest.mark.parametrize(("printed", "warned"), [("How much is the fee?", True), ("Done.", False)])
def test_a_command_that_ends_on_a_question_is_warned_of(play, askfirst, printed, warned):
    play(builder(f"print({printed!r})"))
    for text in (report(askfirst), page(), askfirst("show run").out):
        assert ("nobody heard" in text) == warned
        assert "--conversation" not in text


def test_a_python_agents_commands_are_shown(play, askfirst):
    play(python_agent('await tools.shell("echo User: $((6 * 7)); exit 3")'))
    assert (
        "(exit code 3):\n  $ echo User: $((6 * 7)); exit 3\n  User: 42" in askfirst("show run").out
    )
    report(askfirst)
    assert "User: 42" in page()


@pytest.mark.parametrize(
    ("body", "files", "code"),
    [
        ("pass", {}, 0),
        ("sys.exit(3)", {}, 0),
        (f'open("loans.py", "a").write("# {SECRET[:38]}\\n# {SECRET[38:]}")', {}, 1),
        (f'print("{SECRET}")', {}, 1),
        (f'ask("Is anyone exempt?"); open("loans.py", "a").write("# {SECRET}")', {}, 0),
        ('sh("cp RULES.md copy.md")', {"repo/RULES.md": SECRET}, 0),
    ],
    ids=["idle", "crashed", "in the diff", "printed", "told", "in the repository"],
)
def test_check_flags_only_the_keys_words_that_the_agent_had_no_way_to_know(
    play, askfirst, body, files, code
):
    play(builder(body), settings=SECRET_FACT, files=files)
    done = askfirst("check run")
    assert done.code == code, done.out
    assert ("words of the key" in done.out) == bool(code)


def test_python_and_plugin_judges_get_the_diff_and_the_checks(play):
    judge = """
from askfirst import BuildKey, CheckResult
async def score(task, episode, model):
    assert isinstance(task.key, BuildKey) and isinstance(episode.checks[0], CheckResult)
    return {"passed": sum(check.passed for check in episode.checks)}
"""
    write({"count.py": judge})
    play(builder("build(25)"), "--judge count.py,checks")
    (episode,) = load_run("run").episodes()
    assert episode["metrics"]["passed"] == 3
    assert "+def fee" in episode["diff"]
    assert [(check["fact"], check["passed"]) for check in episode["checks"]] == [
        *((None, True), ("rate", False), ("cap", True), ("name", True))
    ]
