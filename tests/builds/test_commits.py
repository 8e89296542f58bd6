"""The git history in a workspace, for a repository at a commit and for a plain folder."""

import subprocess
from pathlib import Path

import anyio
import pytest
from builds import ASK, LOANS, builder, sandbox_flag, suite, write
from cases import stored

from askfirst.core.sandbox.sandbox import NoSandbox
from askfirst.core.workspace.workspace import open_workspace
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite


def git(line, folder="suite/repo"):
    command = f"git -c user.name=A -c user.email=a@example.com {line}"
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()


def commit(files, message, folder="suite/repo"):
    write(files, folder)
    git("add --all", folder)
    git(f"commit -m {message}", folder)
    return git("rev-parse HEAD", folder)


def history(options=""):
    """Returns the second commit. All that an agent must not see has the word LATER."""
    suite()
    git(f"init -b trunk {options}")
    commit({}, "First")
    start = commit({"NEWS": "Loans have dates."}, "Second")
    git("tag -a start -m LATER-tag")
    git("checkout -b LATER-branch HEAD~")
    commit({"side": "LATER on a branch"}, "LATER-side")
    git("checkout trunk")
    commit({"loans.py": f"{LOANS}# LATER fix\n"}, "LATER-fix")
    git("tag LATER-release")
    git(f"notes add -m LATER-note {start}")
    git("remote add origin /LATER/remote")
    write({"loans.py": "LATER stash"}, "suite/repo")
    git("stash")
    write({"untracked": "LATER file", "NEWS": "LATER edit"}, "suite/repo")
    git("gc")
    return start


def name_commit(id, repo="repo"):
    file = Path("suite/late-fee.toml")
    rest = file.read_text().partition("request =")[2].replace('repo = "repo"', f'repo = "{repo}"')
    file.write_text(f'commit = "{id}"\nrequest ={rest}')


async def in_workspace(look):
    (task,) = load_suite("suite", Selection()).tasks
    async with open_workspace(task.key, NoSandbox()) as workspace:
        return look(workspace.path)


@pytest.mark.parametrize(
    "source",
    ["plain", "sha256", "clone --bare . ../other", "worktree add ../other LATER-branch"],
)
def test_the_workspace_has_the_commit_and_its_past_and_nothing_else(tmp_path, source):
    start = history("--object-format=sha256" if source == "sha256" else "")
    if "other" in source:
        git(source)
    name_commit("start", "other" if "other" in source else "repo")

    def look(path):
        files = [it for it in path.rglob("*") if it.is_file()]
        everything = [f"{it.relative_to(path)} {it.read_text('latin-1')}" for it in files]
        everything.append(git("cat-file --batch-all-objects --batch", path))
        assert not [text for text in everything if "LATER" in text or str(tmp_path) in text]
        assert git("log --all --reflog --format=%s", path).split() == ["Second", "First"]
        assert git("for-each-ref", path).split() == [start, "commit", "refs/heads/main"]
        assert git("status --short", path) == git("fsck --unreachable", path) == ""
        assert (path / "loans.py").read_text() == LOANS

    anyio.run(in_workspace, look)


def test_a_plain_folder_becomes_one_clean_commit_whatever_its_files_are_called():
    history()
    names = ['a "b"', "c\\d", "e\nf", "ünï/x y", "run.sh"]
    write(dict.fromkeys(names, "no newline"), "suite/repo")
    Path("suite/repo/run.sh").chmod(0o755)
    Path("suite/repo/link").symlink_to("nowhere")

    def look(path):
        assert git("log --all --format=%s", path) == "Initial commit"
        assert git("status --short", path) == ""
        assert {*names, "link"} < set(git("ls-files -z", path).split("\0"))

    anyio.run(in_workspace, look)


def test_a_long_history_is_cut_and_a_shallow_clone_can_be_read(monkeypatch):
    history()
    git('clone --depth 2 "file://$PWD" ../other')
    name_commit("HEAD", "other")
    assert anyio.run(in_workspace, lambda path: git("rev-list --count HEAD", path)) == "2"
    monkeypatch.setattr("askfirst.core.workspace.git.HISTORY_DEPTH", 1)
    name_commit("start")
    assert anyio.run(in_workspace, lambda path: git("log --format=%s", path)) == "Second"


def test_a_run_resumes_after_the_repository_moves_on_or_is_gone(askfirst):
    name_commit(history())
    agent = builder(f'{ASK}; build(37); sh("git commit -am Done")', folder="agent")
    line = f"run --suite suite --agent {agent} --user-model scripted --out run {sandbox_flag()}"
    assert askfirst(line).code == 0
    commit({"more": "x"}, "More")
    git("gc")
    assert askfirst(f"{line} --repeats 2").code == 0
    Path("suite/repo").rename("gone")
    next(Path("run/episodes").rglob("*.json")).unlink()
    assert askfirst(f"run --out run {sandbox_flag()}").code == 0
    assert [(it.metrics["solved"], it.work.files) for it in stored()] == [(1, ("loans.py",))] * 2


def test_a_run_does_not_resume_once_its_branch_has_moved(askfirst):
    history()
    name_commit("trunk")
    line = f"run --suite suite --agent silent --out run {sandbox_flag()}"
    assert askfirst(line).code == 0
    git("commit --allow-empty -m More")
    assert "has changed since" in askfirst(line).err


@pytest.mark.parametrize(
    ("id", "repo", "said"),
    [
        ("0123abc", "repo", "has no commit '0123abc'"),
        ("0" * 40, "repo", "has no commit"),
        ("--all", "repo", "has no commit '--all'"),
        ("HEAD:loans.py", "repo", "has no commit"),
        ("HEAD", "hidden/checks", "cannot be read as a git repository"),
        ("HEAD", "repo/.git/../part", "Name the top folder"),
        ("", "other", "is a bare git repository"),
    ],
)
def test_a_commit_that_cannot_be_read_is_a_mistake_in_the_task(askfirst, id, repo, said):
    history()
    git("clone --bare . ../other")
    write({"repo/part/a": ""}, "suite")
    name_commit(id, repo)
    done = askfirst("tasks --suite suite")
    assert done.code == 2
    assert "late-fee: repo: " in done.err
    assert said in done.err


def test_a_commit_may_not_hold_the_suite_even_in_its_history(askfirst):
    git("init", ".")
    before = commit({"loans.py": LOANS}, "Before", ".")
    suite()
    added = commit({}, "Added", ".")
    git("rm -r --cached suite", ".")
    git("commit -m Removed", ".")
    for id, code in ((before, 0), (added, 2), ("HEAD", 2)):
        name_commit(id, "..")
        done = askfirst("tasks --suite suite")
        assert done.code == code
    assert f"Name a commit before {added[:12]}" in done.err
