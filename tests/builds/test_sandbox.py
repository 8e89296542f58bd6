"""What an agent, a setup and a check can reach from inside the real sandboxes."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from builds import builder, require_sandbox, suite, use_srt, write
from cases import python_agent, stored

from askfirst.data.suites import STARTER

READ = """
def readable(path):
    try:
        return bool(os.listdir(path) if os.path.isdir(path) else open(path).read())
    except OSError:
        return False
json.dump([path for path in PATHS if readable(path)], open("seen.json", "w"))
"""


@pytest.fixture(params=["default", pytest.param("srt", marks=pytest.mark.slow)])
def sandbox(request, monkeypatch):
    if request.param == "srt":
        use_srt(monkeypatch)
    require_sandbox()


@pytest.fixture
def play(askfirst, sandbox):
    def run(agent, settings="", flags=""):
        line = f"run --suite {suite(settings)} --agent {agent} --user-model scripted {flags}"
        done = askfirst(f"{line} --out run")
        assert stored(), done.err
        return stored()[0]

    return run


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    """Paths that hold the key or the user's files, most of them inside the agent file's folder."""
    home = tmp_path.with_name(f"{tmp_path.name}-home")
    monkeypatch.setenv("HOME", str(home))
    write({"notes.txt": "x", ".mine/login": "x"}, home)
    write({".env": "A=1", ".git/HEAD": "x", "old/run.json": "x", "old/tasks/a": "x", "own": "x"})
    suite(folder="more/other")
    inside = ["suite/late-fee.toml", "suite/hidden", "run/run.json", ".env", ".git/HEAD"]
    inside += ["old/tasks/a", "more/other/solution"]
    paths = [*(tmp_path / it for it in inside), home / "notes.txt", STARTER / "build/suite.toml"]
    return [*map(str, paths), "/etc/shadow"]


def seen(episode):
    return json.loads(episode.spec.split("\n+")[-1].split("\n")[0])


@pytest.mark.parametrize("folder", [".", "suite"])
def test_an_agent_reads_its_own_files_and_no_secret_even_inside_them(play, secrets, folder):
    own = str(Path(folder, "own" if folder == "." else "agent.py").absolute())
    episode = play(builder(READ.replace("PATHS", repr([*secrets, own])), folder=folder))
    assert seen(episode) == [own]
    assert not episode.unsupervised


def test_without_the_sandbox_it_reads_them_and_is_marked(play, secrets):
    episode = play(builder(READ.replace("PATHS", repr(secrets))), flags="--no-sandbox")
    assert set(seen(episode)) >= set(secrets[:-1])
    assert episode.unsupervised
    assert "no_sandbox" not in Path("run/run.json").read_text()


def test_an_agent_file_can_name_its_login_and_more_to_read(play, secrets):
    body = 'open(os.path.expanduser("~/.mine/login"), "a").write("refreshed")\n' + READ
    notes = str(Path.home() / "notes.txt")
    settings = 'login = ["~/.mine/login"]\nreadable = ["~/notes.txt"]'
    assert seen(play(builder(body.replace("PATHS", repr(secrets)), settings))) == [notes]
    assert Path.home().joinpath(".mine/login").read_text() == "xrefreshed"


@pytest.mark.parametrize("who", ["agent", "shell", "setup", "check"])
def test_nothing_writes_outside_the_workspace_or_reads_the_suite(play, tmp_path, who):
    targets = [tmp_path / "written", tmp_path / "suite/repo/written", tmp_path / "run/written"]
    attempt = f"touch {' '.join(map(str, targets))}; ! cat {tmp_path}/suite/late-fee.toml"
    attempt += " && touch blind"
    command = json.dumps(["sh", "-c", attempt])
    fact = '[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = '
    settings = f"setup = {command}\n" * (who == "setup") + fact
    settings += command if who == "check" else '["test", "-f", "blind"]'
    agents = {
        "agent": builder(f"sh({attempt!r})"),
        "shell": python_agent(f"await tools.shell({attempt!r})"),
    }
    episode = play(agents.get(who, "silent"), settings)
    assert episode.judgings[0].scores["checks"].checks[1].passed
    assert not any(path.exists() for path in targets)


def test_a_shell_cannot_put_a_link_in_place_of_its_workspace(play, tmp_path):
    swap = f"cd .. && mv repo old && ln -s {tmp_path}/suite/solution repo"
    assert play(python_agent(f"await tools.shell({swap!r})")).work.files == ()


def test_a_script_outside_the_agent_files_folder_sees_no_secret_beside_it(play, tmp_path):
    script = f"#!/bin/sh\ncat {tmp_path}/tool/.env > seen; cat {tmp_path}/tool/own >> seen\n"
    files = {"tool/run": script, "tool/.env": "SECRET", "tool/own": "OWN"}
    write(files | {"agents/a.toml": 'command = ["../tool/run"]'})
    Path("tool/run").chmod(0o755)
    diff = play("agents/a.toml").spec
    assert "OWN" in diff
    assert "SECRET" not in diff


def test_a_check_can_start_a_program_through_a_shell(play, tmp_path, monkeypatch):
    write({"tools/bin/mytest": "#!/bin/sh\nexit 0\n"})
    Path("tools/bin/mytest").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/tools/bin", prepend=":")
    fact = (
        '[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = ["sh", "-c", "cd . && mytest"]'
    )
    assert play("silent", fact).judgings[0].scores["checks"].checks[1].passed


def test_a_check_has_no_network_though_the_agent_has(play):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        fact = '[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = '
        episode = play(builder(connect), fact + json.dumps(["python3", "-c", connect]))
    assert episode.ending == "submitted"
    refusal = "PermissionError" if sys.platform == "darwin" else "ConnectionRefusedError"
    assert refusal in episode.judgings[0].scores["checks"].checks[1].output


def test_a_process_left_running_cannot_change_the_work_afterwards(play):
    episode = play(builder("sh(\"setsid sh -c 'sleep 2; echo late > late.py' >&- 2>&- &\")"))
    assert episode.work.files == ()


def test_with_no_sandbox_installed_a_run_is_refused_and_says_how_to_get_one(askfirst, monkeypatch):
    which = shutil.which
    absent = ("bwrap", "srt")
    monkeypatch.setattr(shutil, "which", lambda n, **k: None if n in absent else which(n, **k))
    done = askfirst(f"run --suite {suite()} --agent silent --out run")
    assert done.code == 2
    assert ("srt" if sys.platform == "darwin" else "bubblewrap") in done.err
    assert "--no-sandbox" in done.err
    assert not Path("run").exists()
    assert askfirst("run --suite suite --agent silent --out run --no-sandbox").code == 0
    assert askfirst("judge run").code == 2


def test_the_sandbox_adds_no_file_and_keeps_arguments_and_variables_as_they_are(play):
    body = """
    open(os.path.join(os.environ["TMPDIR"], "scratch"), "w").close()
    sh("mkdir .vscode; echo {} > .vscode/a.json; echo {} > .mcp.json; git config a.b c")
    json.dump([sorted(os.listdir()), sh("git config a.b")], open("seen.json", "w"))
    """
    words = [" a  b ", "it's", '"$HOME"', "!*", "\n", ""]
    check = ["python3", "-c", f"import sys; assert sys.argv[1:] == {words!r}", *words]
    fact = f'[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = {json.dumps(check)}'
    episode = play(builder(body), fact)
    assert seen(episode) == [[".git", ".mcp.json", ".vscode", "README.md", "loans.py"], "c\n"]
    assert episode.judgings[0].scores["checks"].checks[1].passed


def test_a_check_that_is_killed_fails(play):
    fact = '[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = ["sh", "-c", "kill $$"]'
    assert not play("silent", fact).judgings[0].scores["checks"].checks[1].passed


def test_doctor_says_that_the_sandbox_and_git_work(askfirst, sandbox, monkeypatch):
    monkeypatch.setattr("askfirst.cli.commands.doctor.ADAPTERS", {})
    out = askfirst("doctor").out
    assert "it starts, and hides files" in out
    assert "git: it works" in out


@pytest.mark.skipif(sys.platform == "darwin", reason="it stands in for bubblewrap")
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo 'No permission to make a namespace' >&2; exit 1", "No permission to make"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "read a hidden file"),
    ],
)
def test_doctor_says_why_a_sandbox_does_not_work(askfirst, monkeypatch, tmp_path, script, said):
    write({"bin/bwrap": f"#!/bin/sh\n{script}\n"})
    Path("bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    out = askfirst("doctor").out
    assert "bubblewrap is installed, but does not work" in out
    assert said in out
    assert "git is not installed" in out


@pytest.mark.parametrize(("name", "said"), [("srt", "npm install -g"), ("docker", "bubblewrap")])
def test_a_sandbox_that_is_asked_for_is_never_replaced_by_another(
    askfirst, monkeypatch, name, said
):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda n, **k: None if n == "srt" else which(n, **k))
    monkeypatch.setenv("ASKFIRST_SANDBOX", name)
    done = askfirst(f"run --suite {suite()} --agent silent --out run")
    assert done.code == 2
    assert said in done.err


@pytest.mark.parametrize("who", ["agent", "shell"])
def test_a_script_that_the_task_names_is_shown_without_the_secrets_beside_it(play, tmp_path, who):
    write({"tool/prepare": "#!/bin/sh\n", "tool/.env": "SECRET", "tool/own": "OWN"})
    Path("tool/prepare").chmod(0o755)
    attempt = f"cat {tmp_path}/tool/.env {tmp_path}/tool/own > seen"
    agents = {
        "agent": builder(f"sh({attempt!r})", folder="agents"),
        "shell": python_agent(f"await tools.shell({attempt!r})"),
    }
    diff = play(agents[who], f'setup = ["{tmp_path}/tool/prepare"]').spec
    assert "OWN" in diff
    assert "SECRET" not in diff


def test_a_check_finds_the_toolchain_that_rustup_keeps_in_the_home_folder(play, home, monkeypatch):
    rustup = '#!/bin/sh\n[ "${0##*/}" = cargo ] && exec rustc\ncat ~/.rustup/settings.toml\n'
    write({".cargo/bin/rustup": rustup, ".rustup/settings.toml": "stable"}, home)
    (programs := home / ".cargo/bin").joinpath("rustup").chmod(0o755)
    for name in ("cargo", "rustc"):
        (programs / name).symlink_to("rustup")
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    fact = '[[fact]]\nid = "x"\ntext = "X."\nsource = "repo"\ncheck = ["cargo", "test"]'
    check = play("silent", fact).judgings[0].scores["checks"].checks[1]
    assert (check.exit_code, check.output) == (0, "stable")
