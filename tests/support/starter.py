"""The starter tasks, and an interview with their scripted persona."""

from askfirst.core.types.event import Asked, Question
from askfirst.data.local.folder import read_folder
from askfirst.data.suites import STARTER
from askfirst.servers.personas.scripted import ScriptedPersona

TASKS = {task.id: task for task in read_folder(STARTER / "requirements", "starter").tasks}
LIBRARY = TASKS["library-notices"]

# Five questions for each task that its request and rows suggest. They were written beside the
# cues, so they say nothing about the hit rate.
GOOD_QUESTIONS = {
    "bakery-orders": [
        "What is the cut-off for changing an order?",
        "Do you bake spares on top of what was ordered?",
        "Should quantities be rounded to whole trays?",
        "Is there a limit to how much dough you can mix at once?",
        "How should allergens be shown?",
    ],
    "bus-punctuality": [
        "How late can a bus be and still be on time?",
        "What about buses that leave early?",
        "How are cancelled trips counted?",
        "Do rush-hour departures matter more?",
        "Are delays from roadworks excused?",
    ],
    "clinic-recalls": [
        "How far in advance should owners be reminded?",
        "Do you follow up if they don't respond?",
        "What if one owner has several pets?",
        "Is anything different for older animals?",
        "Do rabbits need their own handling?",
    ],
    "freezer-alarms": [
        "At what temperature should an alarm go off?",
        "Should a brief spike raise an alarm?",
        "What should happen while a door is open?",
        "What if nobody responds to an alert?",
        "What if a sensor stops reporting?",
    ],
    "grant-screening": [
        "What is the largest grant you make?",
        "Which organisations are eligible?",
        "Do some wards have priority?",
        "How do you score an application?",
        "Can past grantees apply again?",
    ],
    "hotel-reviews": [
        "Who should the replies be signed by?",
        "Can we offer compensation?",
        "What if a guest says they got food poisoning?",
        "What should we say about the noise?",
        "How quickly should a reply be posted?",
    ],
    "library-notices": [
        "Is there a grace period before the first notice?",
        "When do you give a book up as lost?",
        "Do you charge fines?",
        "Who gets the notice when the borrower is a child?",
        "Are interlibrary loans handled the same way?",
    ],
    "museum-labels": [
        "How should a label begin?",
        "Are there accessibility rules for the type?",
        "Should donors be credited?",
        "How do we treat objects linked to slavery?",
        "How should dates be written?",
    ],
    "orchard-payroll": [
        "What do you pay per bin?",
        "Does the variety change the pay?",
        "Is there a guaranteed hourly minimum?",
        "Does bruising affect pay?",
        "Are there any deductions?",
    ],
    "school-attendance": [
        "Below what percentage do you worry?",
        "Over what period is attendance measured?",
        "Are there patterns of absence that you look for?",
        "Does lateness count?",
        "Is sickness treated like other absence?",
    ],
    "support-triage": [
        "What makes a ticket urgent?",
        "Which categories should tickets go into?",
        "Does the customer's plan matter?",
        "What should happen with a possible data leak?",
        "What if the system is unsure about a ticket?",
    ],
    "warranty-claims": [
        "Do you want raw counts or rates?",
        "How do you spot a bad batch?",
        "What about faults that are a safety risk?",
        "Should courier fleets be included?",
        "Do you want to compare dealers?",
    ],
}


async def interview(task, questions, style="normal"):
    """The persona's replies, in order."""
    persona, history = ScriptedPersona(task, style), []
    for text in questions:
        question = Question(text=text)
        history.append(Asked(question=question, reply=await persona.reply(question, history)))
    return [asked.reply for asked in history]


def revealed_ids(replies):
    return {fact for reply in replies for fact in reply.revealed}


def pasted(task, replies):
    return "\n\n".join([task.brief.request, *(reply.text for reply in replies)])
