"""Half-finished runs that a release made report the same, and finish as it would finish them."""

import json
import shutil
from pathlib import Path

import pytest
from any_role import any_role
from cases import stored
from fake_models import threaded_model
from released_runs import fingerprints, within

from askfirst.reports.kinds import KINDS

HERE = Path(__file__).parent
RUNS = sorted(str(file.parent.relative_to(HERE)) for file in HERE.glob("*/*/expected.json"))


@pytest.fixture(params=RUNS)
def expected(request):
    shutil.copytree(HERE / request.param / "run", "run")
    return json.loads((HERE / request.param / "expected.json").read_text())


@pytest.fixture
def provider(monkeypatch):
    with threaded_model(any_role) as fake:
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        yield fake


def with_corrected_worst_cases(arm):
    """0.1.0 gave no worst case for unscored episodes. Each such run has one, and one score."""
    if not arm["episodes"]["unscored"]:
        return arm
    assert (arm["episodes"]["scored"], arm["episodes"]["unscored"]) == (1, 1)
    for name, found in arm["metrics"].items():
        if (scale := KINDS[arm["kind"]].scale(name)).better:
            assert found["worst_case"] is None
            found["worst_case"] = (found["mean"] + scale.worst) / 2
    return arm


def test_it_reports_the_same_and_is_not_judged_by_reporting(askfirst, expected):
    before = stored()
    now = askfirst("report run --json").json
    assert within(list(map(with_corrected_worst_cases, expected["report"]["arms"])), now["arms"])
    assert within(expected["report"]["comparisons"], now["comparisons"])
    assert stored() == before


@pytest.mark.parametrize("alone", [False, True], ids=["same command", "--out alone"])
def test_it_resumes_with_the_same_requests_as_the_same_arms(askfirst, expected, provider, alone):
    done = askfirst("run --out run" if alone else expected["command"])
    assert done.code == 0, done.err
    assert fingerprints(provider.requests) == expected["requests"]
    assert within(expected["finished"]["arms"], askfirst("report run --json").json["arms"])
