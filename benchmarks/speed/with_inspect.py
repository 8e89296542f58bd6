"""The same episode in Inspect: with_inspect.py URL EPISODES AT_ONCE PROMPTS.json

Its tools are called in process. The prompts are the ones that askfirst sent.
"""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, execute_tools, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import tool

url, episodes, at_once = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
PROMPTS = json.loads(Path(sys.argv[4]).read_text())
CONFIG = GenerateConfig(max_connections=at_once)


def model(role):
    name = f"openai/{role}"
    return get_model(name, base_url=url, api_key="none", responses_api=False, config=CONFIG)


@tool
def ask_user():
    async def execute(question: str, options: list[str]):
        """Ask the user.

        Args:
            question: One question.
            options: Four answers.
        """
        reply = await model("persona").generate(f"{PROMPTS['persona']}\n{question}")
        return json.loads(reply.completion)["remark"]

    return execute


@tool
def submit_spec():
    async def execute(spec: str):
        """Hand in the spec.

        Args:
            spec: The spec.
        """
        return "Submitted."

    return execute


@solver
def interview():
    async def solve(state, generate):
        tools = [ask_user(), submit_spec()]
        while True:
            state.output = await get_model().generate(state.messages, tools=tools)
            state.messages.append(state.output.message)
            state.messages.extend((await execute_tools(state.messages, tools)).messages)
            if state.output.message.tool_calls[0].function == "submit_spec":
                return state

    return solve


@scorer(metrics=[mean()])
def judge():
    async def score(state, target):
        reply = await model("judge").generate(PROMPTS["judge"])
        return Score(value=json.loads(reply.completion)["coverage"]["score"])

    return score


samples = [Sample(input=PROMPTS["agent"]) for _ in range(episodes)]
task = Task(dataset=samples, solver=interview(), scorer=judge())
(log,) = eval(task, model("agent"), max_samples=at_once, log_realtime=False, display="none")
sys.exit(log.status != "success")
