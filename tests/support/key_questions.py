"""Small tasks of our own, in the file format of ClarifyCodeBench."""

import json
from pathlib import Path

PAIRS = {
    "Which way are the parcels sorted?": "From the heaviest down to the lightest.",
    "What is printed for an empty van?": "Print NONE.",
    "Are weights given in grams or kilograms?": "Every weight is a whole number of grams.",
}
QUESTIONS, ANSWERS = list(PAIRS), list(PAIRS.values())
REQUEST = "A van holds N parcels.\nSort them, and print their weights."


def line(number=1, pairs=3, **changes):
    return {
        "task_id": f"task_{number}",
        "question_id": f"van_{number % 5}",
        "keywords": ["Behavior", "Edge Cases", "Units"][:pairs],
        "modified_content": REQUEST,
        "qa_pairs": [{"question": q, "answer": a} for q, a in list(PAIRS.items())[:pairs]],
    } | changes


def jsonl(lines):
    return "".join(f"{json.dumps(each)}\n" for each in lines)


def clone(*lines):
    """Writes a clone that has these lines, or one task of three pairs. Returns its flags."""
    file = Path("clone/data/ClarifyCodeBench.jsonl")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(jsonl(lines or [line()]))
    return "--suite clarifycode --data-dir clone"
