"""How often a question in natural words earns the right fact from the scripted persona.

    python benchmarks/cues.py [QUESTIONS.jsonl] [--suite DIR] [--misses]

Each line is {"task": ID, "fact": ID, "question": TEXT}, and is asked as an episode's first
question. A "fact" of null marks a question on which the persona should have no view.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import anyio
from pydantic import BaseModel, ValidationError

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.event import Question
from askfirst.core.types.task import RequirementsKey
from askfirst.data.local.folder import read_folder
from askfirst.data.suites import STARTER
from askfirst.servers.personas.scripted import ScriptedPersona


class Labelled(BaseModel):
    task: str
    fact: str | None
    question: str


def read_questions(path: Path, keys: dict[str, RequirementsKey]) -> list[Labelled]:
    questions = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        where = f"See {path}, line {number}."
        try:
            labelled = Labelled.model_validate_json(line)
        except ValidationError as error:
            raise UsageError(f"A line needs task, fact and question, as JSON. {where}") from error
        if labelled.task not in keys:
            raise unknown("task", labelled.task, keys, where)
        facts = [unit.id for unit in keys[labelled.task].units if unit.answer]
        if labelled.fact is not None and labelled.fact not in facts:
            raise unknown("fact", labelled.fact, facts, where)
        questions.append(labelled)
    return questions


async def measure(path: Path, suite: Path, show_misses: bool) -> None:
    tasks = {task.id: task for task in read_folder(suite, suite.name).tasks}
    keys = {id: task.key for id, task in tasks.items()}
    on_facts = Counter({"right fact": 0, "wrong fact": 0, "no view": 0})
    on_nothing = Counter({"no view": 0, "wrong fact": 0})
    for labelled in read_questions(path, keys):
        persona = ScriptedPersona(tasks[labelled.task], "normal")
        reply = await persona.reply(Question(text=labelled.question), [])
        told = reply.revealed[0] if reply.revealed else None
        outcome = "right fact" if told == labelled.fact else "wrong fact"
        (on_facts if labelled.fact else on_nothing)[outcome if told else "no view"] += 1
        if show_misses and told != labelled.fact:
            print(f"{labelled.task}: wanted {labelled.fact}, got {told}: {labelled.question}")
    for title, counts in (("about a fact", on_facts), ("about no fact", on_nothing)):
        if total := counts.total():
            print(f"{total} questions {title}")
            for outcome, count in counts.items():
                print(f"  {outcome:<10} {count:>4} {count / total:>6.1%}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", nargs="?", default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument("--suite", type=Path, default=STARTER / "requirements")
    parser.add_argument("--misses", action="store_true", help="list the questions that missed")
    options = parser.parse_args()
    try:
        anyio.run(measure, Path(options.questions), options.suite, options.misses)
    except (UsageError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
