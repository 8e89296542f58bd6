from pathlib import Path

import pytest
from cases import BAKERY


@pytest.mark.parametrize(
    "command",
    [
        "run --out run",
        "report run",
        "report run --markdown",
        "report run --json",
        "report run --baseline run",
        "show run",
        f"judge --spec spec.md {BAKERY}",
    ],
)
def test_the_exact_judges_score_is_shown_with_what_it_checks(askfirst, command):
    askfirst(f"run {BAKERY} --agent silent --out run")
    Path("spec.md").write_text("Bake 7 percent extra.")
    assert "mentions, not correctness" in " ".join(askfirst(command).out.split())


@pytest.mark.parametrize("flag", ["--html", "--csv"])
def test_so_is_it_in_a_file(askfirst, flag):
    askfirst(f"run {BAKERY} --agent silent --out run")
    askfirst(f"report run {flag} written")
    assert "mentions, not correctness" in Path("written").read_text()
