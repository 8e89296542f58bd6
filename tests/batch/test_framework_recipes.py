"""The recipes in examples/frameworks, with the real frameworks and a scripted model."""

import json
import os
import subprocess

import pytest
from cases import ASKFIRST, ROOT, stored
from fake_models import completion, threaded_model

from askfirst.core.types.event import Asked, only

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
QUESTION = "Who is it for?"


def calling(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{tool}", "type": "function", "function": function}
    return completion(None, "tool_calls", tool_calls=[call])


def agent(request):
    """Asks once and submits the reply. On the task about a bakery it only writes a message."""
    assert "next_task" not in [tool["function"]["name"] for tool in request["tools"]]
    messages = request["messages"]
    (brief,) = (message["content"] for message in messages if message["role"] == "user")
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not results:
        return calling("ask_user", question=QUESTION)
    if len(results) == 1 and "bake sheet" not in brief:
        return calling("submit_spec", spec=f"They said: {results[0]}")
    return "Bake 7 percent extra."


@pytest.mark.parametrize("framework", ["langgraph", "openai-agents"])
def test_a_recipe_finishes_all_twelve_starter_tasks_through_one_configuration(framework):
    python = ROOT / ".frameworks" / framework / "bin" / "python"
    if not python.exists():
        skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        skip(f"{framework} is not installed: run `make frameworks`")
    recipe = ROOT / "examples" / "frameworks" / framework / "agent.py"
    serve = [*ASKFIRST, "serve", "--suite", "starter", "--out", "run"]
    with threaded_model(agent) as model:
        env = os.environ | {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "none"}
        done = subprocess.run([python, recipe, "fake", *serve], env=env, stdout=subprocess.PIPE)
    assert done.returncode == 0
    assert b"12 of 12 are done" in done.stdout
    episodes = stored()
    assert len({episode.task for episode in episodes}) == len(episodes) == 12
    for episode in episodes:
        assert (episode.ending, episode.status) == ("submitted", "scored")
        assert [asked.question.text for asked in only(Asked, episode.events)] == [QUESTION]
    assert episodes[0].spec == "Bake 7 percent extra."
    assert all("Questions left: 4" in episode.spec for episode in episodes[1:])
