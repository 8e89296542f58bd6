import json
import re
import shutil
from pathlib import Path

import pytest
from cases import BAKERY, ROOT, python_agent, stored
from fake_models import Fault, threaded_model

from askfirst.core.storage.run_folder import RunFolder

TWO = "--suite starter --task bakery-orders,hotel-reviews"


def test_failed_episodes_run_again_and_keep_their_evidence_and_their_cost(askfirst):
    broken = True

    def reply(request):
        return "" if broken and "bake" in json.dumps(request) else "A spec."

    with threaded_model(reply) as fake:
        line = f"run {TWO} --agent zero-shot --model {fake.name} --price {fake.name}=10000/0"
        assert [askfirst(f"{line} --out run").code for _ in range(2)] == [1, 1]
        (arm,) = askfirst("report run --json").json["arms"]
        assert (arm["episodes"]["scored"], arm["episodes"]["failed"]) == (1, 1)
        broken = False
        assert askfirst("run --out run --parallel 1").code == 0
    mended, honest_zero = stored()
    assert [attempt.ending for attempt in mended.attempts] == ["failed", "failed"]
    assert (honest_zero.attempts, honest_zero.metrics["recall"]) == ((), 0)
    assert len(fake.requests) == 3 + 3 + 1 + 1
    assert askfirst("report run --json").json["arms"][0]["cost_usd"] == pytest.approx(8)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_gives_a_warning_and_only_that_episode_runs_again(askfirst, kept):
    askfirst(line := f"run {TWO} --agent silent --out run")
    before = stored()
    file = min(Path("run/episodes").iterdir())
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    done = askfirst(line)
    assert done.code == 0
    assert f"{file} is damaged" in done.err
    assert [a == b for a, b in zip(before, stored(), strict=True)] == [False, True]


def test_more_arms_tasks_and_repeats_extend_a_run(askfirst):
    askfirst(f"run {BAKERY} --agent silent --out run")
    (first,) = stored()
    askfirst(f"run {TWO} --agent silent --agent questionnaire --repeats 2 --out run")
    assert len(stored()) == 8
    assert first in stored()


def test_a_changed_task_agent_or_prompt_is_refused_by_name(askfirst):
    shutil.copytree(ROOT / "data/starter/requirements", "mine")
    agent = python_agent("await tools.submit_spec('One.')")
    line = f"run --suite mine --task bakery-orders --agent {agent} --out run"
    assert askfirst(line).code == 0
    (episode,) = Path("run/episodes").iterdir()
    for file, old, new, named in [
        (Path("mine/bakery-orders.toml"), "wholesale", "retail", "brief.request"),
        (Path(agent), "One.", "Two.", "mine.py has changed"),
        (episode, 'requirements.md": "', 'requirements.md": "0', "core/briefs/requirements.md"),
    ]:
        original = file.read_text()
        file.write_text(original.replace(old, new))
        done = askfirst(line)
        assert (done.code, named in done.err) == (2, True)
        file.write_text(original)


def test_a_rehearsal_never_joins_real_results(askfirst):
    askfirst(f"run {BAKERY} --agent silent --out run")
    assert askfirst(f"run {BAKERY} --agent native --rehearse --out run").code == 2
    assert askfirst("judge run --judge openai/any --rehearse").code == 2
    assert len(stored()[0].judgings) == 1


def test_a_bad_key_stops_the_run_at_once_and_is_stored_nowhere(askfirst, monkeypatch):
    monkeypatch.setenv("LOCAL", secret := "sk-not-a-real-key-0123456789")
    with threaded_model([Fault(401, {"error": {"message": f"Bad key {secret}"}})]) as fake:
        model = f"--model {fake.name} --key-env LOCAL"
        done = askfirst(f"run --suite starter --agent zero-shot {model} --parallel 1 --out run")
    assert (done.code, len(fake.requests)) == (1, 1)
    assert "Stopped early" in done.err
    written = "".join(file.read_text() for file in Path("run").rglob("*.json"))
    assert secret not in written + done.out + done.err


def judge_reply(request):
    if "Split a description" in json.dumps(request):
        return {"units": [{"text": "A point.", "category": "user_specified"}]}
    ids = re.findall(r"^(R\d+):", request["messages"][1]["content"], re.MULTILINE)
    verdicts = [{"id": id, "quote": "", "spec_units": [], "status": "missing"} for id in ids]
    return {"reference": verdicts, "repeats": []}


def test_a_failed_judge_leaves_the_episode_unscored_and_only_it_is_asked_again(askfirst):
    broken = True
    with (
        threaded_model(judge_reply) as steady,
        threaded_model(lambda request: "Nonsense." if broken else judge_reply(request)) as flaky,
    ):
        line = f"run {BAKERY} --agent silent --judge {steady.name},{flaky.name} --out run"
        assert askfirst(line).code == 1
        (unscored,) = stored()
        assert askfirst("report run --json").json["arms"][0]["metrics"] == {}
        broken = False
        assert askfirst(line).code == 0
    assert (unscored.status, stored()[0].status) == ("unscored", "scored")
    assert (stored()[0].started, len(steady.requests)) == (unscored.started, 2)


def test_judging_again_reports_the_newest_keeps_the_old_and_survives_a_resume(askfirst):
    askfirst(line := f"run {BAKERY} --agent questionnaire --out run")
    with threaded_model(judge_reply) as fake:
        assert askfirst(f"judge run --judge {fake.name}").code == 0
        assert askfirst("judge run --unjudged").code == askfirst(line).code == 0
    assert [judging.judges for judging in stored()[0].judgings] == [("exact",), (fake.name,)]
    (arm,) = askfirst("report run --json").json["arms"]
    assert (arm["metrics"]["f1"]["mean"], arm["cost_usd"]) == (0, None)


def test_a_judge_tried_on_one_task_is_not_paid_for_the_others_nor_twice(askfirst):
    askfirst(f"run {TWO} --agent silent --out run")
    with threaded_model(judge_reply) as fake:
        askfirst(f"judge run --judge {fake.name} --task bakery-orders")
        askfirst("run --out run")
        assert len(fake.requests) == 2
        askfirst(f"judge run --judge {fake.name}")
    assert len(fake.requests) == 4


def test_a_changed_module_beside_an_agent_is_a_changed_agent(askfirst):
    line = f"run {BAKERY} --agent {python_agent('import wording')} --out run"
    Path("wording.py").write_text("PROMPT = 'one'")
    askfirst(line)
    Path("wording.py").write_text("PROMPT = 'two'")
    assert "mine.py has changed" in askfirst(line).err


def test_an_episode_is_saved_if_its_damaged_file_was_deleted_meanwhile(askfirst):
    askfirst(f"run {BAKERY} --agent silent --out run")
    (episode,) = stored()
    folder = RunFolder(Path("run"))
    (file := folder.episode_file(*episode.slot)).write_text("{")
    assert folder.episode(*episode.slot) is None
    file.unlink()
    folder.save(episode)
    assert stored() == [episode]
