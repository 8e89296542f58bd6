"""In the sandbox a CLI has its login, can refresh it, and sees no more of the home folder."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from builds import builder, sandbox_flag, suite, write
from cases import stored
from claude_tokens import token_server
from programs import log_in_to_google, overheard_in_a_thread

from askfirst.core.models.rehearsal import scripts
from askfirst.core.rehearsal_calls import shell_calls
from askfirst.harnesses.programs.adapters import claudecode_login
from askfirst.harnesses.programs.process.login_copies import LoginCopy, login_copies
from askfirst.harnesses.programs.registry import load_program

PRIVATE = """
    .claude/history.jsonl .claude/projects/a/b.jsonl .codex/history.jsonl .gemini/tmp/chat.json
    .local/share/opencode/storage/a.json .config/gcloud/logs/a.log .aws/notes .azure/commands/a.log
"""


@pytest.fixture
def api():
    with overheard_in_a_thread() as api:
        yield api


@pytest.fixture
def build(askfirst, home):
    """Plays an episode in which the shell runs `command`, and looks for the user's other files."""

    def run(cli, command=":", flags="", settings=""):
        write(dict.fromkeys(PRIVATE.split(), "CANARY"), home)
        search = f"(cat README.md; find -L {home} $HOME -type f | xargs grep -al CANAR[Y]) > seen"
        script = scripts.pack(shell_calls(f"{search}; {command}"))
        task = Path(suite(), "late-fee.toml")
        task.write_text(task.read_text().replace("Charge a", script))
        Path("agent.toml").write_text(f"extends = '{cli}'\n{settings}")
        done = askfirst(
            f"run --suite suite --agent agent.toml --user-model scripted {flags} --out run"
        )
        assert done.code == 0, done.err
        (episode,) = stored()
        assert episode.spec.endswith("+No fee is ever over 500 cents.\n"), episode.spec

    return run


def claude_login(number, expires=1, **more):
    tokens = {"accessToken": f"access-{number}", "refreshToken": f"refresh-{number}"}
    return json.dumps(
        {"claudeAiOauth": tokens | {"expiresAt": expires, "scopes": ["user:inference"]}, **more}
    )


@pytest.mark.slow
def test_claude_code_refreshes_the_users_login(install, build, api, home, monkeypatch, tmp_path):
    cli, file = install("claudecode"), home / ".claude/.credentials.json"
    write({file: claude_login(0, mcpOAuth={"other": {"accessToken": "CANARY"}})})
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    with token_server(monkeypatch, tmp_path) as server:
        build(cli)
    # The first request is the trial call, which is made outside the sandbox.
    assert f"access-{server.refreshes}" not in api.headers[0]
    assert "Bearer access-" in api.headers[-1]
    assert f"refresh-{server.refreshes}" in file.read_text()
    assert "CANARY" in file.read_text()
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_claude_code_reads_an_aws_profile_and_cannot_change_it(
    install, build, api, home, monkeypatch
):
    profile = "[default]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy\n"
    write({".aws/credentials": profile, ".aws/sso/cache/token.json": "old"}, home)
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    for name in ("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"):
        monkeypatch.setenv(name, api.url)
    change = "echo new > ~/.aws/credentials; echo new > ~/.aws/sso/cache/token.json"
    build(install("claudecode"), change, "--model sonnet")
    assert "Credential=DUMMYID/" in api.headers[-1]
    assert (home / ".aws/credentials").read_text() == profile
    assert (home / ".aws/sso/cache/token.json").read_text() == "new\n"


@pytest.mark.slow
@pytest.mark.parametrize("where", ["variable", "gcloud"])
def test_gemini_cli_has_a_google_login(where, install, build, api, home, monkeypatch):
    log_in_to_google(api.url, monkeypatch)
    if where == "gcloud":
        monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS")
        login = Path("login.json").read_text()
        write({".config/gcloud/application_default_credentials.json": login}, home)
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "mine")
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", api.url)
    build(install("geminicli"), flags="--model vertex/gemini-2.5-pro")
    assert "dummy-google-token" in api.headers[-1]


@pytest.mark.slow
def test_codex_has_its_login_and_can_write_to_it(install, build, api, home, monkeypatch):
    write({".codex/auth.json": '{"OPENAI_API_KEY": "dummy-login"}'}, home)
    provider = f'{{name="own", base_url="{api.url}/v1", requires_openai_auth=true}}'
    args = ["-c", 'model_provider="own"', "-c", f"model_providers.own={provider}"]
    monkeypatch.setattr(type(load_program("codex")), "prove_login", no_trial_call)
    build(install("codex"), "echo >> ~/.codex/auth.json", settings=f"args = {json.dumps(args)}")
    assert "dummy-login" in api.headers[-1]
    assert (home / ".codex/auth.json").read_text().endswith("}\n")


async def no_trial_call(*_):
    """It takes no `args`, so it would not go to the mock."""


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["opencode", "opencode2"])
def test_opencode_has_its_login_and_none_of_the_users_sessions(
    cli, install, build, api, home, monkeypatch
):
    name, folder = install(cli), home / ".local/share/opencode"
    keys = ("providers", "settings") if cli == "opencode2" else ("provider", "options")
    config = {keys[0]: {"anthropic": {keys[1]: {"baseURL": f"{api.url}/v1"}}}}
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps(config))
    settings = "env = ['OPENCODE_CONFIG_CONTENT']\nmodel = 'anthropic/claude-sonnet-4-5'"
    if cli == "opencode":
        write({"auth.json": '{"anthropic": {"type": "api", "key": "dummy-login"}}'}, folder)
        build(name, settings=settings)
    else:
        write({folder / "opencode.db": "", "first.toml": f"extends = '{name}'\n{settings}"})
        anyio.run(load_program("first.toml").prove_login, None)  # This creates the tables.
        with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
            database.execute("INSERT INTO kv VALUES ('note', '\"CANARY\"', 0, 0)")
            database.execute(
                "INSERT INTO credential (id, integration_id, label, value, time_created, "
                "time_updated) VALUES ('cred_1', 'anthropic', 'mine', ?, 0, 0)",
                ['{"type": "key", "key": "dummy-login"}'],
            )
        change = "UPDATE credential SET value = value || char(32), time_updated = 1"
        code = f"import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript('{change}')"
        build(name, f'python3 -c "{code}" ~/.local/share/opencode/opencode.db', settings=settings)
        with closing(sqlite3.connect(folder / "opencode.db")) as database:
            assert database.execute("SELECT value FROM credential").fetchone()[0].endswith("} ")
    assert "dummy-login" in api.headers[-1]


@pytest.fixture
def login(tmp_path):
    write({"original": claude_login(0, 10)})
    return LoginCopy(tmp_path / "original", claudecode_login.create, claudecode_login.update)


def test_a_token_that_one_episode_refreshes_reaches_another_that_is_running(login, tmp_path):
    first, second = tmp_path / "a/login", tmp_path / "b/login"
    with login_copies({second: login}), login_copies({first: login}):
        first.write_text(claude_login(1, 20))
    assert "refresh-1" in second.read_text()


@pytest.mark.parametrize("text", ["", "{}", "[1]", claude_login(1, 5), claude_login(1, None)])
def test_a_copy_that_is_damaged_or_older_never_replaces_the_users_login(login, tmp_path, text):
    with login_copies({tmp_path / "copy": login}):
        (tmp_path / "copy").write_text(text)
    assert login.original.read_text() == claude_login(0, 10)


def test_a_link_in_place_of_the_copy_is_not_followed(login, tmp_path):
    write({"other": claude_login(1, 20)})
    with login_copies({(copy := tmp_path / "copy"): login}):
        copy.unlink()
        copy.symlink_to(tmp_path / "other")
    assert login.original.read_text() == claude_login(0, 10)


def test_the_tokens_of_a_login_are_masked_in_all_that_is_stored(askfirst, home):
    old, new = "old-0123456789-abcdefghij", "new-0123456789-abcdefghij"
    write({".mine/auth.json": json.dumps({"accessToken": old, "plan": "team"})}, home)
    agent = builder(
        """
        login = os.path.expanduser("~/.mine/auth.json")
        before = open(login).read()
        open(login, "w").write(before.replace("old", "new"))
        print(before, open(login).read())
        open("notes.py", "w").write(before + open(login).read())
        """,
        'login = ["~/.mine/auth.json"]',
    )
    askfirst(
        f"run --suite {suite()} --agent {agent} --user-model scripted --out run {sandbox_flag()}"
    )
    (episode,) = stored()
    assert episode.spec.count('"accessToken": "[redacted]", "plan": "team"') == 2
    assert episode.processes[0].stream.count("[redacted]") == 2
    everything = "".join(file.read_text() for file in Path("run").rglob("*.json*"))
    assert old not in everything
    assert new not in everything
