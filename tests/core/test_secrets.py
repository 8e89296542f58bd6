import json
import os

import pytest

from askfirst.core.secrets import load_dotenv_file, redact


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_dotenv_file_is_read_however_it_was_saved_and_the_shell_wins(tmp_path, encoding):
    lines = 'A_KEY=one\r\n# clé\r\nexport B_KEY = "two"\r\nC_KEY=file\r\nD_KEY=\r\n'
    (tmp_path / ".env").write_bytes(lines.encode(encoding))
    os.environ["C_KEY"] = "shell"
    load_dotenv_file()
    assert (os.environ["A_KEY"], os.environ["B_KEY"], os.environ["C_KEY"]) == (
        "one",
        "two",
        "shell",
    )
    assert "D_KEY" not in os.environ


@pytest.mark.parametrize("secret", ["sk-0123456789abcdef", 'pä"ss\\word-12345\\', "123456789012"])
@pytest.mark.parametrize("ascii_only", [True, False])
def test_a_secret_is_masked_in_text_and_json_stays_valid(secret, ascii_only):
    os.environ["MY_PASSWORD"] = secret
    assert redact(f"Bad key {secret}!") == "Bad key [redacted]!"
    stored = json.dumps({"said": f"a\n{secret}", "n": 123456789012}, ensure_ascii=ascii_only)
    assert json.loads(redact(stored)) == {"said": "a\n[redacted]", "n": 123456789012}


def test_credentials_in_urls_are_masked():
    text = "https://me:p@ss@host/a and https://host/a?x=1&api_key=0123456789abcdef012345&y=2"
    assert redact(text) == "https://[redacted]@host/a and https://host/a?x=1&api_key=[redacted]&y=2"


def test_ordinary_text_is_left_alone():
    os.environ.update(LOCAL_KEY="none", PROJECT="a-long-project-name")
    text = "none a-long-project-name ssh://git@host openai/x@http://host:80/v1 http://h/?key=name"
    assert redact(text) == text
