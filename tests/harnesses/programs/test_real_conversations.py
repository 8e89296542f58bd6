"""The binaries that `make agents` installs, over several turns, against the rehearsal API."""

from pathlib import Path

import pytest
from cases import BAKERY, job, stored
from programs import overheard, played, real_cli

from askfirst.core.models.rehearsal import scripts
from askfirst.core.types.event import Asked, Inspected, Said, only
from askfirst.harnesses.programs import program_agent

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

CLIS = ["claudecode", "geminicli", "codex", "opencode", "opencode2"]
IN_A_MESSAGE = ["Rehearsal question 1?", "Rehearsal question 2?"]
WITH_ITS_OWN_TOOL = {"claudecode": ["Rehearsal question 3?"], "codex": ["Rehearsal question 3?"]}
SHELLS = {"claudecode": "Bash", "geminicli": "run_shell_command", "codex": "shell"}


@pytest.mark.parametrize("cli", CLIS)
async def test_a_cli_asks_in_its_own_way_gets_each_reply_and_keeps_its_context(cli, path):
    async with overheard() as api:
        game = await played(
            real_cli(cli, path), rehearsal=api.url, the_job=job(conversation=True, turns=5)
        )
    asked = only(Asked, game.events)
    assert [each.question.text for each in asked] == WITH_ITS_OWN_TOOL.get(cli, []) + IN_A_MESSAGE
    last_request = str(api.bodies[-1])
    for text in ("Tidy my logs.", *(each.reply.text for each in asked)):
        assert text in last_request
    assert only(Inspected, game.events)
    assert only(Said, game.events)[-1].text == "Tidy my logs."
    assert game.decided == ("submitted", None)
    (call,) = game.trace.calls
    sent = sum(len(str(body)) for body in api.bodies if "Tidy my logs." in str(body))
    assert 0.6 < call.usage.input * 4 / sent < 1.1


@pytest.mark.parametrize("cli", CLIS[:4])
async def test_in_a_conversation_a_clis_shell_stays_off(cli, path, monkeypatch, tmp_path):
    command = {"command": f"sh -c ': > {tmp_path / 'ran'}'"}
    steps = [(SHELLS.get(cli, "bash"), command), scripts.message("Finished.")]
    monkeypatch.setattr(program_agent, "rehearsed_conversation", lambda _: steps)
    async with overheard() as api:
        game = await played(real_cli(cli, path), rehearsal=api.url, the_job=job(conversation=True))
    assert game.ending == "submitted"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("cli", CLIS[:4])
async def test_a_refused_key_in_a_conversation_stops_the_run(cli, path):
    async with overheard(401) as api:
        game = await played(real_cli(cli, path), rehearsal=api.url, the_job=job(conversation=True))
    assert game.ending == "failed"
    assert game.trace.outcome.fatal


@pytest.mark.parametrize(
    ("cli", "command"), [("geminicli", '["gemini", "--acp"]'), ("opencode", '["opencode", "acp"]')]
)
def test_an_acp_agent_finishes_from_a_two_line_file(askfirst, path, cli, command):
    real_cli(cli, path)
    Path("mine.toml").write_text(f'protocol = "acp"\ncommand = {command}\n')
    done = askfirst(f"run {BAKERY} --agent mine.toml --rehearse --time-limit 200 --out run")
    assert done.code == 0, done.err
    (episode,) = stored()
    assert episode.ending == "submitted"
    assert [each.question.text for each in only(Asked, episode.events)] == IN_A_MESSAGE
    assert only(Inspected, episode.events)
