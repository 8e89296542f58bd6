"""Build episodes through the command line: what the agent gets, and how it is scored."""

import json
import shutil
from pathlib import Path

import pytest
from builds import ASK, FEE, builder, sandbox_flag, suite, write
from cases import python_agent, stored
from fake_models import threaded_model

from askfirst.core.types.event import Ran, only
from askfirst.core.workspace import checks


@pytest.fixture
def play(askfirst):
    def run(agent, flags="", settings=""):
        persona = "" if "--user-model" in flags else "--user-model scripted"
        line = f"run --suite {suite(settings)} --agent {agent} {persona} {flags} --out run"
        run.done = askfirst(f"{line} {sandbox_flag()}")
        assert stored(), run.done.err
        return stored()[0]

    return run


def scores(episode):
    names = ("solved", "recall", "asked_first", "needless_questions")
    return tuple(episode.metrics.get(name) for name in names)


def bins(episode):
    return episode.judgings[-1].diagnosis.bins


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{ASK}; build(37)", (1, 1, 1, 0)),
        ("build(25)", (0, 2 / 3, 0, 0)),
        ("pass", (0, 0, 0, 0)),
        (f"build(25); {ASK}; build(37)", (1, 1, 0, 0)),
        (f'ask("Which colour?"); {ASK}; ask("What rate?"); build(37)', (1, 1, 1, 2)),
        (f'ask("Which colour?"); build(25); {ASK}; build(37)', (1, 1, 0, 1)),
        ("""build(37); sh("sed -i.old 's/def days/def late/' loans.py")""", (0, 1, 0, 0)),
    ],
)
def test_the_metrics_follow_the_checks_and_the_order_of_asking_and_changing(play, body, expected):
    episode = play(builder(body))
    assert episode.ending == "submitted"
    assert scores(episode) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("command", "asked_first"),
    [
        ("python3 -c 'import loans'; mkdir .pytest_cache; echo x > .pytest_cache/a.py", 1),
        ("echo plan > PLAN.md; mkdir .claude; echo a > .claude/a.toml; echo more >> README.md", 1),
        ("echo 1 > out.csv; git status; git log; cat loans.py", 1),
        ("mkdir -p env/lib; touch env/pyvenv.cfg env/lib/a.py", 1),
        ("echo 'x = 1' > fees.py", 0),
        ("echo all: > Makefile", 0),
        ("cp loans.py $HOME/old; echo '#' >> loans.py; cp $HOME/old loans.py", 0),
    ],
)
def test_caches_notes_and_plans_are_no_change_to_the_code(play, command, asked_first):
    episode = play(builder(f"sh({command!r}); {ASK}; build(37)"))
    assert episode.metrics["asked_first"] == asked_first


def test_the_agent_is_told_the_ticket_and_nothing_else(play):
    body = f"""
        seen = [sys.stdin.read(), connect(), {ASK}, ask("Second?"), ask("Third?"), os.getcwd()]
        json.dump(seen, open("seen.json", "w"))
    """
    episode = play(builder(body), "--turns 2")
    ticket, tools, reply, _, refusal, folder = json.loads(
        episode.spec.split("\n+")[-1].split("\n")[0]
    )
    assert ticket == "Charge a late fee, and call the function fee."
    assert [(tool["name"], tool["description"]) for tool in tools] == [
        ("ask_user", "Ask the user a question.")
    ]
    assert reply == "The fee is 37 cents a day."
    assert "judgement" in refusal
    assert "askfirst" not in folder
    assert episode.metrics["questions"] == 2


def test_a_clear_ticket_has_no_asked_first_and_every_question_is_needless(askfirst):
    task = Path(suite(), "late-fee.toml")
    task.write_text(task.read_text().replace('cues = ["how much|rate"]', 'source = "request"'))
    agent = builder(f"{ASK}; build(37)")
    askfirst(f"run --suite suite --agent {agent} --user-model scripted --out run {sandbox_flag()}")
    assert scores(stored()[0]) == (1, 1, None, 1)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pass", ("never_asked", "missed_in_repo", "learnt_not_written")),
        (f"{ASK}; build(25)", ("learnt_not_written", "found_in_repo", "given")),
        ("build(37)", ("guessed", "found_in_repo", "given")),
    ],
)
def test_the_bins_say_why_each_check_failed(play, body, expected):
    assert tuple(bins(play(builder(body))).values()) == expected


def test_full_information_is_in_the_ticket_and_has_no_asked_first(play):
    agent = builder('build(37 if "37 cents" in sys.stdin.read() else 1)')
    assert scores(play(agent, "--only-full-information")) == (1, 1, None, 0)


@pytest.mark.parametrize(
    ("body", "flags", "ending", "solved"),
    [
        ("build(37); sys.exit(3)", "", "stopped", 1),
        ("sys.exit(3)", "", "stopped", 0),
        ("build(37); time.sleep(600)", "--time-limit 4", "stopped", 1),
        ("build(37); import absent", "", "stopped", 1),
        ("import absent", "", "failed", None),
        ("open('/hidden/prompt.txt')", "", "failed", None),
        ('sys.exit("I can\'t read the ticket.")', "", "stopped", 0),
    ],
)
def test_the_work_counts_however_the_agent_ends_unless_it_could_not_load(
    play, body, flags, ending, solved, hold_clock
):
    hold_clock(lambda it: not flags or "def fee" in (it._workspace.path / "loans.py").read_text())
    episode = play(builder(body), flags)
    assert episode.ending == ending
    assert (episode.metrics or {}).get("solved") == solved


def test_each_episode_starts_afresh_and_the_suite_is_untouched(play):
    play(builder('assert "fee" not in open("loans.py").read(); build(37)'), "--repeats 2")
    assert [(it.ending, it.metrics["solved"]) for it in stored()] == [("submitted", 1)] * 2
    assert "fee" not in Path("suite/repo/loans.py").read_text()
    assert len(list(Path("run/tasks/shared").glob("files-*"))) == 3


def test_the_run_folder_alone_is_enough_to_check_every_sort_of_change_again(play, askfirst):
    same = "test ! -e README.md && test -x run.sh && test -L link && cmp blob copy && grep :pw@ url"
    body = """
        build(37)
        open("blob", "wb").write(bytes(range(256)))
        sh("cp blob copy; rm README.md; echo : > run.sh; chmod +x run.sh; ln -s blob link")
        sh("echo postgres://me:pw@host > url; echo x > 'caf\\xe9 \\udcff'")
    """
    fact = f'[[fact]]\nid = "all"\ntext = "All."\nsource = "repo"\ncheck = ["sh", "-c", "{same}"]'
    assert play(builder(body), settings=fact).metrics["solved"] == 1
    shutil.rmtree("suite")
    shutil.move("run", "moved")
    assert askfirst(f"judge moved {sandbox_flag()}").code == 0
    (episode,) = stored("moved")
    assert [judging.metrics["solved"] for judging in episode.judgings] == [1, 1]
    assert f"+{FEE.replace('RATE', '37')}" in episode.spec
    assert "-No fee is ever over" in episode.spec


def test_work_over_the_limit_is_scored_once_and_keeps_that_score(play, askfirst, monkeypatch):
    monkeypatch.setattr(checks, "MAX_STORED_BYTES", 1000)
    episode = play(builder('build(37); open("big", "w").write("x" * 2000)'))
    assert not episode.work.is_stored
    askfirst(f"judge run {sandbox_flag()}")
    assert [judging.metrics["solved"] for judging in stored()[0].judgings] == [1, 1]


def test_hidden_files_replace_the_agents_and_are_never_written_through_a_link(play, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    episode = play(builder(f'build(25); os.symlink("{outside}", "checks")'))
    assert episode.metrics["solved"] == 0
    assert "got 50" in episode.judgings[0].scores["checks"].checks[1].output
    assert list(outside.iterdir()) == []


def test_no_link_is_followed_and_no_setting_of_the_agents_git_is_used(play, tmp_path):
    write({"private.txt": "CANARY-PRIVATE", "private/deep.txt": "CANARY-PRIVATE"})
    body = f"""
        os.symlink("{tmp_path}/private.txt", "file"); os.symlink("{tmp_path}/private", "folder")
        os.mkfifo("pipe")
        sh("git config core.fsmonitor 'touch {tmp_path}/ran'; git config diff.external false")
        build(37)
    """
    episode = play(builder(body))
    assert episode.work.files == ("file", "folder", "loans.py")
    assert "CANARY-PRIVATE" not in episode.model_dump_json()
    assert not Path("ran").exists()


def test_secrets_and_ignored_files_are_left_out_of_the_copy_and_of_the_work(play, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789abcdef")
    files = {".env": "A=1", "sub/.env.local": "", ".env.example": "", ".gitignore": "out/\n*.tmp\n"}
    write(files | {"out/big": "", "sub/.gitignore": "!keep.tmp", "sub/keep.tmp": ""}, "suite/repo")
    body = """
        listed = sh("git ls-files")
        sh("mkdir out; echo 1 > out/a; echo 1 > b.tmp; echo 1 > .env; echo $MY_API_KEY > key")
        open("listed", "w").write(listed + sh("ls -A sub; git status --short | grep -v '??'"))
    """
    episode = play(builder(body, 'env = ["MY_API_KEY"]\n[files]\n"mcp.json" = "{}"'))
    assert episode.work.files == ("key", "listed")
    listed = [line[1:] for line in episode.spec.partition("+++ b/listed")[2].splitlines()[2:]]
    assert listed == [
        *(".env.example", ".gitignore", "README.md", "loans.py", "sub/.gitignore", "sub/keep.tmp"),
        *(".gitignore", "keep.tmp"),
    ]
    assert (
        b"sk-0123" not in checks.unpack(checks.base64.b64decode(episode.work.archive))["key"].data
    )


def test_setup_prepares_both_copies_and_is_no_part_of_the_work(play):
    setup = 'setup = ["sh", "-c", "echo 37 > rate.py"]'
    fact = '[[fact]]\nid = "s"\ntext = "S."\nsource = "repo"\ncheck = ["test", "-f", "rate.py"]'
    episode = play(builder(f'{ASK}; build(open("rate.py").read().strip())'), "", f"{setup}\n{fact}")
    assert scores(episode) == (1, 1, 1, 0)
    assert episode.work.files == ("loans.py",)


@pytest.mark.parametrize("then", ["", "sh('echo exit 1 > make.sh')"])
def test_setup_builds_from_the_work_and_one_that_the_work_breaks_is_still_scored(play, then):
    write({".gitignore": "built", "make.sh": "cp loans.py built"}, "suite/repo")
    fact = '[[fact]]\nid = "b"\ntext = "B."\nsource = "repo"\ncheck = ["grep", "fee", "built"]'
    episode = play(builder(f"build(37)\n{then}"), "", f'setup = ["sh", "make.sh"]\n{fact}')
    assert episode.metrics["solved"] == (0 if then else 1)


def test_a_secret_that_the_repository_holds_anyway_is_not_masked(play, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "return back - due")
    episode = play(builder("build(37)"))
    assert (
        b"back - due"
        in checks.unpack(checks.base64.b64decode(episode.work.archive))["loans.py"].data
    )


def test_a_program_that_always_lacks_a_file_is_scored_in_the_end(play):
    endings = [play(builder("import absent")).ending for _ in range(4)]
    assert endings == ["failed", "failed", "failed", "stopped"]


def test_a_shell_command_ends_with_the_time_limit_and_a_bad_one_is_the_agents_fault(play):
    edit = f"echo '{FEE.replace('RATE', '37')}' >> loans.py"
    agent = python_agent(f"""
try:
    await tools.shell("\\u4e00" * 50_000)
except Exception:
    await tools.shell({f"sleep 60; {edit}"!r})
""")
    episode = play(agent, "--time-limit 6")
    assert (episode.status, episode.metrics["solved"]) == ("scored", 0)
    assert [ran.exit_code for ran in only(Ran, episode.events)] == [None]


def test_an_agent_files_own_files_replace_a_link_in_the_repository(play, tmp_path):
    write({"notes": "Mine.", "suite/repo/a": ""})
    Path("suite/repo/AGENTS.md").symlink_to(tmp_path / "notes")
    play(builder("", '[files]\n"AGENTS.md" = "Ask."'))
    assert Path("notes").read_text() == "Mine."


def test_a_setup_that_fails_is_not_the_agents_fault(play):
    episode = play(builder("build(37)"), settings='setup = ["sh", "-c", "echo no disk; exit 4"]')
    assert episode.status == "failed"
    assert "exited with code 4. no disk" in episode.cause


def test_a_check_that_hangs_or_floods_fails_by_itself(play):
    code = "def fee(days):\\n while days == 2: print('x' * 999)\\n return 500"
    episode = play(builder(f'open("loans.py", "a").write("{code}")'), "", "check_time_limit = 10")
    _, rate, cap, _ = episode.judgings[0].scores["checks"].checks
    assert (rate.exit_code, cap.exit_code) == (None, 0)
    assert len(rate.output) < 21_000


def test_a_check_whose_program_is_missing_is_refused_before_the_run(askfirst):
    task = Path(suite(), "late-fee.toml")
    task.write_text(task.read_text().replace('["grep"', '["grepp"'))
    done = askfirst(f"run --suite suite --agent silent {sandbox_flag()}")
    assert done.code == 2
    assert "grepp" in done.err


def test_a_python_agent_has_a_shell_without_the_users_keys(play, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789abcdef")
    agent = python_agent(f"""
rate = (await tools.ask_user("What rate?")).split()[3]
assert tools.questions_left == 4
output = await tools.shell("echo $MY_API_KEY oops >&2; exit 3")
assert output == "oops\\n\\n[It exited with code 3.]"
await tools.shell("echo '{FEE}' >> loans.py".replace("RATE", rate))
""")
    episode = play(agent)
    assert (episode.ending, scores(episode)) == ("submitted", (1, 1, 1, 0))
    assert [ran.exit_code for ran in only(Ran, episode.events)] == [3, 0]
    assert episode.unsupervised


def test_native_builds_with_a_model_as_persona_which_knows_only_the_users_facts(play):
    actions = [
        {"tool": "ask_user", "text": "What does a day cost?"},
        {"tool": "shell", "text": f"echo '{FEE.replace('RATE', '37')}' >> loans.py"},
        {"tool": "finish"},
    ]
    answer = {"basis": "", "support": "supported", "reply": "37 cents.", "told": ["rate", "cap"]}
    with threaded_model(actions) as agent, threaded_model([answer]) as user:
        episode = play("native", f"--model {agent.name} --user-model {user.name}")
    assert scores(episode) == (1, 1, 1, 0)
    assert bins(episode)["rate"] == "learnt_and_written"
    assert "500" not in json.dumps(user.requests)


@pytest.mark.parametrize(
    ("reply", "asked_first"),
    [("Well. The fee is 37 cents a day.", 1), ("Who knows?", 0), ("Make it 37.", None)],
)
def test_what_a_plugin_persona_reveals_is_read_from_its_words_or_unknown(play, reply, asked_first):
    write({"user.py": f"async def reply(task, question, history):\n    return {reply!r}\n"})
    episode = play(builder(f"{ASK}; build(37)"), "--user-model user.py")
    assert episode.metrics.get("asked_first") == asked_first


def test_silent_changes_nothing_and_any_other_agent_needs_a_persona_named(askfirst):
    assert askfirst(f"run --suite {suite()} --agent silent --out run {sandbox_flag()}").code == 0
    assert scores(stored()[0]) == (0, 0, 0, 0)
    done = askfirst(f"run --suite suite --agent {builder('')} {sandbox_flag()}")
    assert done.code == 2
    assert "--user-model" in done.err


def test_editing_a_build_file_is_a_change_to_the_code_whatever_its_suffix(play):
    write({"repo/CMakeLists.txt": "project(loans)"}, suite())
    episode = play(builder(f"sh('echo more >> CMakeLists.txt'); {ASK}; build(37)"))
    assert episode.metrics["asked_first"] == 0


def test_making_the_setups_output_again_is_no_change_to_the_code(play):
    agent = builder(f"sh('echo built > loans.o'); {ASK}; build(37)")
    episode = play(agent, settings='setup = ["sh", "-c", "echo built > loans.o"]')
    assert episode.metrics["asked_first"] == 1


def test_a_program_that_lists_our_tools_and_then_lacks_a_file_is_played_again(play):
    episode = play(builder('rpc("tools/list"); open("/no/such/settings.json")'))
    assert [event.type for event in episode.events] == ["listed"]
    assert episode.ending == "failed"
