"""The patterns of a user's own suite: which load, and how a slow one ends."""

from pathlib import Path

import pytest
from cases import python_agent, stored
from own_suite import own_suite

from askfirst.core.matching import patterns

SIGN = {"text": "Sign as the crew.", "cues": "who", "evidence": "crew"}
SLOW_ON_DIGITS = r"zone(?:\d|\d\d)+!"
DIGITS = f"zone{'1' * 90} a!"
SUBMIT = "submit_spec('Sign as the crew.')"


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.2)


def judge(askfirst, spec):
    Path("spec.md").write_text(spec)
    return askfirst("judge --suite mine --task notices --spec spec.md --out run")


def agent(*calls):
    return python_agent("\n".join(f"await tools.{call}" for call in calls))


@pytest.mark.parametrize(
    ("pattern", "text", "near_miss"),
    [
        ("5xx", "Retry on 5xx errors.", "Retry on 4xx errors."),
        ("2fa", "Staff need 2FA.", "Staff need 2 factors."),
        ("3d", "Show a 3D view.", "Wait 3 days."),
        ("1080p", "Export at 1080p.", "Export 1080 pages."),
        ("s3", "Store it in S3.", "Store it in S30."),
        ("^patron:", "Patron: comes first on each line.", "Put the patron: last."),
        ("c++", "Write it in C++.", "Write it in C."),
        ("$12", "The fee is $12.", "The fee is $120."),
        ("€12", "The fee is 12 euros.", "The fee is $12."),
        ("7%", "Add 7% to it.", "Add 7 to it."),
        ("百分之七", "每天多烤百分之七的面包。", "每天多烤百分之八的面包。"),
        (r"sign(\w* ?)+crew", "Sign as the crew.", f"Sign {'each of the replies ' * 30}, crew."),
    ],
)
@pytest.mark.parametrize("stated", [True, False])
def test_a_pattern_matches_what_it_spells(askfirst, pattern, text, near_miss, stated):
    own_suite(rows="a,b\n1,2\n3,4\n", text=text, cues=pattern, evidence=pattern)
    done = judge(askfirst, f"# Rules\n\n{text if stated else near_miss}")
    assert done.code == 0, done.err
    assert stored()[0].metrics["recall"] == stated


@pytest.mark.parametrize("pattern", ["^patron:", "^item: birds$", "^patron: BINDERY$"])
def test_shown_by_is_anchored_to_each_line_of_a_row(askfirst, pattern):
    suite = own_suite(**SIGN, source="user", shown_by=pattern)
    mine = agent("inspect_data(n_samples=2)", SUBMIT)
    done = askfirst(f"run {suite} --agent {mine} --out run")
    assert done.code == 0, done.err
    assert stored()[0].judgings[-1].diagnosis.bins == {"only": "learnt_and_written"}


@pytest.mark.parametrize("key", ["evidence", "conflicts", "cues", "shown_by"])
@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"sign(\w|\w\w| )+crew", "takes too long"),
        ("a{99999999}", "too large"),
        ("((a{999}){999}){999}", "too large"),
        ("(" * 2000 + "a" + ")" * 2000, "nested too deeply"),
        ("(crew", "not a regular expression"),
    ],
    ids=["slow", "count", "counts", "deep", "broken"],
)
def test_a_hopeless_pattern_is_refused_on_loading(askfirst, short_limit, key, pattern, cause):
    done = askfirst(f"tasks {own_suite(**SIGN | {key: pattern})}")
    assert done.code == 2
    assert f"notices.toml: fact 'only': {key}: " in done.err
    assert cause in done.err


@pytest.mark.parametrize(
    "fact", [{"evidence": f"crew|{SLOW_ON_DIGITS}"}, {"conflicts": SLOW_ON_DIGITS}]
)
def test_a_pattern_that_is_slow_on_a_spec_leaves_it_unscored(askfirst, short_limit, fact):
    own_suite(**SIGN | fact)
    done = judge(askfirst, DIGITS)
    assert done.code == 1
    assert f"{SLOW_ON_DIGITS}' of fact 'only' in task 'notices' takes too long" in done.out
    assert stored()[0].metrics is None


@pytest.mark.parametrize(
    ("fact", "call"),
    [
        ({"cues": SLOW_ON_DIGITS}, f"ask_user('Is it {DIGITS}')"),
        ({"source": "user", "shown_by": f"first\\d|{SLOW_ON_DIGITS}"}, "inspect_data(n_samples=2)"),
    ],
    ids=["cues", "shown_by"],
)
def test_a_pattern_that_is_slow_during_an_episode_fails_it(askfirst, short_limit, fact, call):
    suite = own_suite(rows=f"b,a\nx,first1\nx,{DIGITS}\n", **SIGN | fact)
    done = askfirst(f"run {suite} --agent {agent(call, SUBMIT)} --out run")
    assert done.code == 1
    assert "SlowPattern" not in done.err
    [episode] = stored()
    assert episode.ending == "failed"
    assert f"{SLOW_ON_DIGITS}' of fact 'only' in task 'notices' takes too long" in episode.cause
    assert "takes too long" in done.out + done.err
