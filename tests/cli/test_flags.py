"""Flags that change a model's requests, checked by what a model server receives."""

import tomllib

import pytest
from any_role import any_role
from cases import BAKERY, ROOT
from fake_models import threaded_model

MAYA = "--suite starter-preferences --task personal-website/maya_chen --turns 1"
PERSON = tomllib.loads((ROOT / "data/starter/projects/personas/maya_chen.toml").read_text())
DEFAULT_MAX_TOKENS = 12288


@pytest.fixture
def requests_by_role(askfirst):
    """Runs one episode with a model in every role, and returns the requests that each one got."""

    def run(flags):
        with threaded_model(any_role) as server:
            roles = {"agent": "--model", "persona": "--user-model", "judge": "--judge"}
            models = " ".join(
                f"{flag} openai/{role}@{server.url}/v1" for role, flag in roles.items()
            )
            done = askfirst(f"run {BAKERY} --agent adaptive --turns 1 {models} {flags}")
        assert done.code == 0, done.err
        return {role: [r for r in server.requests if r["model"] == role] for role in roles}

    return run


def sent(requests, field):
    """The values of a field in each role's requests."""
    return {role: {body.get(field, "absent") for body in each} for role, each in requests.items()}


def text_of(requests):
    return "\n".join(message["content"] for body in requests for message in body["messages"])


@pytest.mark.parametrize(
    ("flags", "agent", "persona"),
    [
        ("", "absent", "absent"),
        ("--user-temperature 0.7", "absent", 0.7),
        ("--user-temperature 0", "absent", 0),
        ("--temperature 0.3", 0.3, "absent"),
        ("--temperature 0.3 --user-temperature 1.5", 0.3, 1.5),
    ],
)
def test_user_temperature_reaches_only_the_persona(requests_by_role, flags, agent, persona):
    temperatures = sent(requests_by_role(flags), "temperature")
    assert temperatures == {"agent": {agent}, "persona": {persona}, "judge": {0}}


@pytest.mark.parametrize(
    ("flags", "agent", "others"),
    [
        ("", DEFAULT_MAX_TOKENS, DEFAULT_MAX_TOKENS),
        ("--agent-max-tokens 777", 777, DEFAULT_MAX_TOKENS),
        ("--max-tokens 555", DEFAULT_MAX_TOKENS, 555),
        ("--agent-max-tokens 777 --max-tokens 555", 777, 555),
    ],
)
def test_agent_max_tokens_limits_only_the_agent(requests_by_role, flags, agent, others):
    limits = sent(requests_by_role(flags), "max_tokens")
    assert limits == {"agent": {agent}, "persona": {others}, "judge": {others}}


@pytest.mark.parametrize(
    ("flag", "whole"), [("", False), ("--history summary", False), ("--history full", True)]
)
def test_an_agent_gets_the_whole_history_only_on_request(askfirst, flag, whole):
    def inspect_first(request):
        if len(server.requests) == 1:
            return {"tool": "inspect_data", "field": "history"}
        return any_role(request)

    with threaded_model(inspect_first) as server:
        done = askfirst(f"run {MAYA} --agent native --model {server.name} {flag}")
    assert done.code == 0, done.err
    briefing, inspection = text_of(server.requests[:1]), server.requests[1]["messages"][-1]
    assert PERSON["history_summary"] in briefing
    for line in PERSON["history"].splitlines():
        assert (line in briefing) == whole
        assert (line in inspection["content"]) == whole
    assert ("(full history)" in done.out) == whole


@pytest.mark.parametrize(("flag", "whole"), [("", True), ("--history summary", False)])
def test_ours_gets_the_whole_history_unless_told_otherwise(askfirst, flag, whole):
    # Unusable replies end the episode after its first stage, which is the one that reads history.
    with threaded_model(["No."]) as server:
        askfirst(f"run {MAYA} --agent ours --model {server.name} {flag}")
    received = text_of(server.requests)
    assert (PERSON["history"].strip() in received) == whole
    assert whole or PERSON["history_summary"] in received


@pytest.mark.parametrize("flag", ["--history full", "--user-temperature 1", "--agent-max-tokens 9"])
def test_a_flag_that_does_not_apply_makes_no_new_arm(askfirst, flag):
    askfirst(f"run {BAKERY} --agent silent --out run")
    assert askfirst(f"run {BAKERY} --agent silent --out run {flag}").code == 0
    assert len(askfirst("report run --json").json["arms"]) == 1


@pytest.mark.parametrize(
    "flag", ["--history all", "--user-temperature 2.5", "--agent-max-tokens 0"]
)
def test_a_value_out_of_range_is_refused(askfirst, flag):
    done = askfirst(f"run {BAKERY} --agent silent {flag}")
    assert done.code == 2
    assert flag.split()[0] in done.err


@pytest.mark.parametrize(
    ("flags", "efforts"),
    [
        ("", ["absent", "absent", "absent"]),
        ("--effort high", ["high", "absent", "absent"]),
        ("--user-effort low", ["absent", "low", "absent"]),
        ("--judge-effort medium", ["absent", "absent", "medium"]),
    ],
)
def test_each_role_has_a_reasoning_effort_of_its_own(requests_by_role, flags, efforts):
    by_role = sent(requests_by_role(flags), "reasoning_effort")
    assert list(by_role.values()) == [{effort} for effort in efforts]
