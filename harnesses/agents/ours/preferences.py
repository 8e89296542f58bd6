"""Task 1: predict the checklist, ask about the least settled items, and predict again."""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.checklist_steps import chosen
from askfirst.harnesses.agents.ours.interview import exchange
from askfirst.harnesses.agents.ours.profile import mine, with_summary
from askfirst.harnesses.agents.ours.voting import Tally, poll, unsettled
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    brief = await with_summary(brief, tools, model)
    profile = await mine(brief, tools, model)
    tallies = await poll(brief, model, profile, brief.checklist)
    tools.note("ensemble", "\n".join(map(str, tallies)))
    await tools.submit_spec(_sheet(tallies), final=False)

    talk, answers = [], {}
    for tally in unsettled(tallies)[: brief.budget.questions]:
        item = tally.item
        reply = await tools.ask_user(item.question, item=item.id, thought=str(tally))
        talk.append(exchange(item, reply))
        if letter := chosen(item, reply):
            answers[item.id] = letter
    tools.note("interview", "\n".join(turn.reply for turn in talk) or "Nothing was asked.")

    if talk and len(answers) < len(tallies):
        await tools.submit_spec(_sheet(tallies) | answers, final=False)
        tallies = await poll(brief, model, profile, brief.checklist, talk)
        tools.note("fresh prediction", "\n".join(map(str, tallies)))
    await tools.submit_spec(_sheet(tallies) | answers)


def _sheet(tallies: list[Tally]) -> dict[str, str]:
    return {tally.item.id: tally.choice for tally in tallies}
