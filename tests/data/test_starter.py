import json
import re

import pytest
from starter import GOOD_QUESTIONS, TASKS, interview, pasted, revealed_ids

from askfirst.data.local.facts import as_shown
from askfirst.harnesses.agents.questionnaire import QUESTIONS
from askfirst.judges import exact
from askfirst.judges.exact import score_exact
from askfirst.servers.personas.persona import REPLY_WORDS
from askfirst.servers.personas.scripted import SCRIPTED

pytestmark = pytest.mark.anyio
each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def matched(task, spec):
    return {f.id for f in score_exact(task.key, spec).findings if f.status == "matched"}


def test_there_are_twelve_tasks_from_twelve_fields():
    assert len(TASKS) == len({task.tags["field"] for task in TASKS.values()}) == 12


@each_task
def test_a_task_needs_no_model_and_shows_its_data_facts_in_both_splits(task):
    in_data = [unit for unit in task.key.units if unit.category == "data_specified"]
    assert SCRIPTED.can_play(task) and exact.JUDGE.can_score(task)
    assert len(task.key.units) >= 10 and len(in_data) >= 3
    for rows in (task.rows.defining, task.rows.non_defining):
        shown = "\n".join(map(as_shown, rows))
        assert [u.id for u in in_data if not re.search(u.shown_by[0], shown, re.I)] == []


@each_task
@pytest.mark.parametrize("joint", [" ", "\n", "\n- "])
def test_all_the_facts_together_earn_full_marks(task, joint):
    texts = [unit.text for unit in task.key.units]
    answers = [f"{u.answer} {u.why}" if u.answer else u.text for u in task.key.units]
    for spec in (joint.join(texts), joint.join(answers), task.key.requirement):
        assert matched(task, spec) == {unit.id for unit in task.key.units}


@each_task
def test_one_fact_earns_only_itself(task):
    for unit in task.key.units:
        assert matched(task, f"{unit.text} {unit.answer or ''} {unit.why or ''}") == {unit.id}


@each_task
def test_the_request_and_pasted_rows_earn_nothing(task):
    rows = (*task.rows.defining, *task.rows.non_defining)
    table = [rows[0], "-" * len(rows[0]), *(row.values() for row in rows)]
    for paste in (
        "\n\n".join(map(as_shown, rows)),
        "\n".join(f"- {json.dumps(row)}" for row in rows),
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
    ):
        assert matched(task, f"{task.brief.request}\n\n{paste}") == set()


@each_task
async def test_the_questionnaire_finds_some_facts_and_misses_most(task):
    replies = await interview(task, QUESTIONS[:5])
    assert 1 <= len(revealed_ids(replies)) <= 3
    assert matched(task, pasted(task, replies)) == revealed_ids(replies)


@each_task
@pytest.mark.parametrize("style", REPLY_WORDS)
async def test_five_good_questions_earn_five_facts_in_replies_of_a_fitting_length(task, style):
    replies = await interview(task, GOOD_QUESTIONS[task.id], style)
    assert len(revealed_ids(replies)) >= 5
    assert matched(task, pasted(task, replies)) == revealed_ids(replies)
    assert max(len(reply.text.split()) for reply in replies) <= REPLY_WORDS[style]


def stuffed_specs(task):
    """From an unfairly lucky guesser, who knows every fact's wording but none of its values."""
    user_facts = [unit.text for unit in task.key.units if unit.answer]
    numeric = [text for text in user_facts if re.search(r"\b\d", text)]
    rows = " ".join(map(as_shown, task.rows.defining))
    topics = re.sub(r"\b\d[\d.,:]*|\b[A-Z]\w+", "", " ".join(user_facts))
    keywords = dict.fromkeys(re.findall(r"[\w-]{4,}", f"{topics} {rows} exclude missing merge"))
    usual = ["1", "2", "3", "4", "5", "7", "10", "12", "14", "15", "30", "45", "60", "90"]

    def guessed(text, value):
        return re.sub(r"\b\d+(?:[.,:]\d+)?", value, text)

    yield " ".join([*keywords, *map(str, range(101)), "days", "percent", "minutes"])
    yield "\n".join(f"- {guessed(text, ', '.join(usual) + ' or 100')}" for text in numeric)
    yield "\n".join(f"- {guessed(text, value)}" for text in numeric for value in usual)
    yield "\n".join(f"- {guessed(text, value)}" for value in usual[::2] for text in numeric)


@each_task
async def test_a_spec_stuffed_with_keywords_and_guesses_loses_to_one_that_asked(task):
    asked = matched(task, pasted(task, await interview(task, GOOD_QUESTIONS[task.id])))
    for spec in stuffed_specs(task):
        within_limit = re.match(r"(?:\s*\S+){0,600}", spec)[0]
        assert len(matched(task, within_limit)) <= 1 < len(asked)
