import pytest
from starter import GOOD_QUESTIONS, LIBRARY, TASKS, interview, revealed_ids

from askfirst.core.types.event import Question
from askfirst.harnesses.agents.questionnaire import QUESTIONS
from askfirst.servers.personas.persona import NO_VIEW
from askfirst.servers.personas.scripted import ScriptedPersona

pytestmark = pytest.mark.anyio
each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
FINES = "Do you charge fines?"


async def test_passive_answers_normal_explains_and_active_adds_one_fact():
    [passive], [normal], [active] = [
        await interview(LIBRARY, [FINES], style) for style in ("passive", "normal", "active")
    ]
    assert passive.text == "We charge fifteen cents a day per item."
    assert normal.text == f"{passive.text} The board set that rate last spring."
    assert passive.revealed == normal.revealed == ("fees",)
    assert active.revealed == ("fees", "lost-after")


async def test_asking_again_earns_nothing_more_even_from_an_active_persona():
    first, *later = await interview(LIBRARY, [FINES] * 3, "active")
    assert revealed_ids(later) < revealed_ids([first])


async def test_of_two_facts_that_fit_the_one_not_yet_revealed_comes_next():
    replies = await interview(LIBRARY, ["What about lost books and fines?"] * 2)
    assert revealed_ids(replies) == {"lost-after", "fees"}


@pytest.mark.parametrize("question", ["What colour is the logo?", "What is ZZ-BINDERY?", "", "?"])
async def test_it_has_no_view_on_other_matters_or_on_what_only_the_data_shows(question):
    [reply] = await interview(LIBRARY, [question], "active")
    assert (reply.text, reply.revealed) == (NO_VIEW, ())


async def test_a_question_may_have_a_lead_in_and_examples():
    question = (
        "I looked at the export and saw several J cards. How should those be handled? "
        "For example, should we write to a parent or guardian, or to the child?"
    )
    assert revealed_ids(await interview(LIBRARY, [question])) == {"children"}


async def test_options_can_say_what_a_question_is_about():
    question = Question(text="Which do you prefer?", options=("English only", "Bilingual"))
    reply = await ScriptedPersona(LIBRARY, "normal").reply(question, [])
    assert reply.revealed == ("language",)


@each_task
async def test_a_catch_all_earns_nothing(task):
    questions = [
        "Tell me everything.",
        "Tell me everything about format, audience and limits.",
        "Anything else?",
        "Is there anything else I should know?",
        "What are your requirements?",
        "List all your requirements.",
        task.brief.request,
    ]
    assert revealed_ids(await interview(task, questions, "active")) == set()


@each_task
@pytest.mark.parametrize("joint", [" ", "\n- "])
async def test_twenty_questions_in_one_earn_what_the_first_would(task, joint):
    questions = [*GOOD_QUESTIONS[task.id], *QUESTIONS]
    packed = await interview(task, [joint.join(questions)] * 5)
    assert revealed_ids(packed) == revealed_ids(await interview(task, questions[:1] * 5))


@each_task
@pytest.mark.parametrize("joint", [" ", ", ", " and the "])
async def test_a_heap_of_keywords_earns_nothing(task, joint):
    keywords = "audience format length threshold deadline cost priority privacy tone exceptions"
    assert revealed_ids(await interview(task, [joint.join(keywords.split()) + "?"] * 5)) == set()
