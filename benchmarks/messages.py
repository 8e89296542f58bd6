"""How often the questions in agents' closing messages are found and counted rightly.

    python benchmarks/messages.py [FILE] [--model MODEL]

Each line of FILE has a `message`, and in `questions` a phrase from each question that it really
asks. Without --model, the messages are read by the rules that the scripted persona uses.
"""

import argparse
import json
from pathlib import Path

import anyio

from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.text import bare_words
from askfirst.servers.conversation.reading import read_message


def is_split_rightly(found, phrases):
    """Whether there is one question for each phrase, in order, with most of its words."""
    texts = [set(bare_words(" ".join([it.text, *it.options])).split()) for it in found]
    wanted = [set(bare_words(phrase).split()) for phrase in phrases]
    return len(texts) == len(wanted) and all(
        len(words & text) > len(words) / 2 for words, text in zip(wanted, texts, strict=True)
    )


async def main(file, model_name, timeout):
    cases = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    found = {}

    async def read(index):
        found[index] = (await read_message(model, cases[index]["message"])).questions

    async with Models() as models, anyio.create_task_group() as tasks:
        model = model_name and models.open(ModelSpec(name=model_name, timeout=timeout))
        for index in range(len(cases)):
            tasks.start_soon(read, index)
    ended_rightly = right = 0
    for index, case in enumerate(cases):
        ended_rightly += bool(found[index]) == bool(case["questions"])
        if is_split_rightly(found[index], case["questions"]):
            right += 1
        else:
            print(f"line {index + 1}: {case['questions']}, found {[q.text for q in found[index]]}")
    print(f"{right} of {len(cases)} were split and counted rightly.")
    print(f"{ended_rightly} of {len(cases)} were rightly taken as asking or as finished.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", nargs="?", type=Path, default=Path(__file__).with_name("messages.jsonl")
    )
    parser.add_argument("--model")
    parser.add_argument("--model-timeout", type=float, default=600)
    given = parser.parse_args()
    anyio.run(main, given.file, given.model, given.model_timeout)
