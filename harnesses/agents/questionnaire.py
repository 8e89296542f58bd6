"""The `questionnaire` agent: asks preset questions, and appends the replies to the request."""

from askfirst.core.briefing import count_words
from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.python.tools import Tools

QUESTIONS = (
    "Who will use the result?",
    "What format should the output have?",
    "How long should the output be?",
    "What must be left out or avoided?",
    "How will you judge whether it is a success?",
    "How often, or by when, do you need it?",
    "What tone should it have?",
    "What should happen with missing or odd data?",
    "Are there privacy concerns?",
    "Which tools must it work with, or not use?",
    "Which parts of the data matter most?",
    "What steps would you take if you did this by hand?",
    "How should the results be ordered or grouped?",
    "When should a person review a case?",
    "What went wrong with earlier attempts?",
)


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    spec = brief.request
    for question in QUESTIONS[: brief.budget.questions]:
        longer = f"{spec}\n\n{await tools.ask_user(question)}"
        if count_words(longer) <= brief.budget.words:
            spec = longer
    await tools.submit_spec(spec)
