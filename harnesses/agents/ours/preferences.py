"""Runs the `ours` agent on a checklist: predict, ask about the uncertain items, predict again."""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.checklist_steps import chosen_letter
from askfirst.harnesses.agents.ours.interview import exchange
from askfirst.harnesses.agents.ours.profile import build_profile, with_summary
from askfirst.harnesses.agents.ours.voting import Prediction, poll, unsettled
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    brief = await with_summary(brief, tools, model)
    profile = await build_profile(brief, tools, model)
    predictions = await poll(brief, model, profile, brief.checklist)
    tools.note("ensemble", "\n".join(map(str, predictions)))
    await tools.submit_spec(_answer_sheet(predictions), final=False)

    talk, answers = [], {}
    for prediction in unsettled(predictions)[: brief.budget.questions]:
        item = prediction.item
        reply = await tools.ask_user(item.question, item=item.id, thought=str(prediction))
        talk.append(exchange(item, reply))
        if letter := chosen_letter(item, reply):
            answers[item.id] = letter
    tools.note("interview", "\n".join(turn.reply for turn in talk) or "Nothing was asked.")

    if talk and len(answers) < len(predictions):
        await tools.submit_spec(_answer_sheet(predictions) | answers, final=False)
        predictions = await poll(brief, model, profile, brief.checklist, talk)
        tools.note("fresh prediction", "\n".join(map(str, predictions)))
    await tools.submit_spec(_answer_sheet(predictions) | answers)


def _answer_sheet(predictions: list[Prediction]) -> dict[str, str]:
    return {prediction.item.id: prediction.choice for prediction in predictions}
