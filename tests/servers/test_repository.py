"""`inspect_data` on a user's repository, through a real MCP client."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cases import connected, job

from askfirst.core.errors import UsageError
from askfirst.servers.inspection.repository_files import open_repository

pytestmark = pytest.mark.anyio

PRIVATE_KEY = "-----BEGIN " + "PRIVATE KEY-----\\n" + "Ab1" * 30
SECRETS = """
    .env .env.local prod.env .envrc .npmrc .netrc id_ed25519 tls/server.KEY .aws/config credentials
    config/secrets.yaml client_secret_1.json secrets/db terraform.tfstate .docker/config.json
"""


def write(files, folder="repo"):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def git(*arguments, folder="repo"):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def offered(folder="repo"):
    return set(open_repository(Path(folder)).files)


def inspecting(inspections=40):
    repository = open_repository(Path("repo"))
    return connected(job(inspections=inspections).model_copy(update={"repository": repository}))


@pytest.fixture
def global_ignore(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    write({".gitconfig": "[core]\nexcludesFile = ~/ignore", "ignore": "*.mine"}, ".")


def test_every_source_of_git_s_ignore_rules_applies_to_a_subfolder(global_ignore):
    names = ["a.py", "a.log", "a.mine", "a.local", "kept.log", "inner/b.py", "inner/b.out"]
    write(dict.fromkeys(names, "x"), "repo/app")
    git("init")
    git("add", "--force", "app/kept.log")
    git("init", folder="repo/app/inner")
    write({".gitignore": "*.log", ".git/info/exclude": "*.local"})
    write({"app/inner/.git/info/exclude": "*.out"})
    assert offered("repo/app") == {"a.py", "kept.log", "inner/b.py"}


def test_a_folder_that_is_no_repository_follows_its_own_and_the_global_rules(global_ignore):
    write(dict.fromkeys(["a.py", "a.log", "a.mine", "node_modules/b.js"], "x"))
    write({".gitignore": "*.log"})
    assert offered() == {"a.py", ".gitignore"}


def test_an_ignored_folder_is_read_when_it_is_named():
    write({".gitignore": "vendor/", "vendor/lib/a.py": "x"})
    git("init")
    assert offered("repo/vendor/lib") == {"a.py"}


def test_nothing_is_read_if_git_cannot_say_what_is_ignored(monkeypatch):
    write({"a.py": "x", ".git": "damaged"})
    with pytest.raises(UsageError, match="git cannot tell"):
        offered()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="git is needed"):
        offered()


def test_files_of_secrets_are_left_out_even_if_committed_but_code_and_examples_are_not():
    kept = {"secrets.py", ".env.example", "app/credentials/views.py", "secretary.json"}
    write(dict.fromkeys([*SECRETS.split(), *kept], "x"))
    git("init")
    git("add", "--all")
    assert offered() == kept


async def test_no_path_link_or_search_reaches_what_is_left_out():
    write({"a.txt": "HIDDEN"}, "outside")
    write({"a.py": "x", "sub/a.txt": "x", "b.txt": "x", ".env": "HIDDEN", "a.bin": b"\0HIDDEN"})
    write({"deploy.json": f"HIDDEN {PRIVATE_KEY}"})
    for link, target in {"file": "../outside/a.txt", "folder": "../outside", "e": ".env"}.items():
        Path("repo", link).symlink_to(target)
    git("init")
    async with inspecting() as call:
        shutil.rmtree("repo/sub")
        Path("repo/sub").symlink_to("../outside")
        Path("repo/b.txt").unlink()
        Path("repo/b.txt").symlink_to("../outside/a.txt")
        paths = "file folder/a.txt e .env sub/a.txt b.txt ../outside/a.txt a.bin deploy.json .git"
        for path in [*paths.split(), str(Path("outside/a.txt").absolute())]:
            assert "are left out" in await call("inspect_data", field=path)
        assert "Nothing contains" in await call("inspect_data", query="hidden")
        assert "In the repository:\na.py\n\n[Inspections left: 39]" in await call("inspect_data")


async def test_a_token_in_ordinary_code_is_masked():
    write({"a.py": f"TOKEN = 'ghp_{'a1' * 18}'\nURL = 'postgres://me:hunter2@db/shop'"})
    async with inspecting() as call:
        shown = await call("inspect_data", field="a.py") + await call("inspect_data", query="=")
    assert shown.count("[redacted]") == 4


async def test_a_search_does_not_confirm_a_guess_at_a_masked_secret():
    write({"a.py": "URL = 'postgres://me:hunter2@db/shop'"})
    async with inspecting() as call:
        assert "Nothing contains" in await call("inspect_data", query="me:hunter2")


async def test_a_large_file_is_read_in_pages_or_from_the_line_that_a_search_gave():
    text = "".join(f"línea {number}\n" for number in range(1, 3001))
    write({"big.txt": text})
    async with inspecting() as call:
        assert "big.txt:2500: línea 2500" in await call("inspect_data", query="nope|LÍNEA 2500")
        assert "big.txt\nlínea 2500\n" in await call("inspect_data", field="./big.txt", row=2500)
        pages = [await call("inspect_data", field="big.txt")]
        while cut := re.search(r"offset=(\d+)", pages[-1]):
            pages.append(await call("inspect_data", field="big.txt", offset=int(cut[1])))
    assert len(pages) == 3
    assert (
        "".join(re.search(r"big.txt\n(.*?)\n+\[", it, re.S)[1] for it in pages).count("í") == 3000
    )


async def test_many_files_are_summed_up_and_inspections_run_out():
    write({f"part{n % 3}/{n}.py": "shared" for n in range(300)})
    async with inspecting(inspections=3) as call:
        assert "part0/ (files: 100)" in await call("inspect_data")
        assert "part1/298.py" in await call("inspect_data", field="part1/")
        assert "matching lines: 300.\n[Only 100" in await call("inspect_data", query="shared")
        assert "No inspections are left" in await call("inspect_data")
