"""The interview stage: asks the user about priorities, then about each unsettled decision."""

from collections.abc import Iterable, Iterator, Sequence

from askfirst.core.types.task import Item
from askfirst.harnesses.agents.ours.chart import Chart
from askfirst.harnesses.agents.ours.voting import Prediction, unsettled
from askfirst.harnesses.agents.spec_steps import QuestionAndReply
from askfirst.harnesses.python.tools import Tools


async def interview(
    tools: Tools, priority: Item, chart: Chart, predictions: Sequence[Prediction]
) -> dict[str, QuestionAndReply]:
    """Ask until no questions or unsettled decisions are left. Return the replies by item id."""
    agenda = [(priority, "The first version's priority shapes all the rest.")]
    agenda += [(prediction.item, str(prediction)) for prediction in _in_order(chart, predictions)]
    talk = {}
    for item, thought in agenda:
        if not tools.questions_left:
            break
        reply = await tools.ask_user(item.question, item.options, thought=thought)
        talk[item.id] = exchange(item, reply)
    return talk


def exchange(item: Item, reply: str) -> QuestionAndReply:
    """Pair a reply with its question and options, since it names the options only by letter."""
    options = (f"  {letter}. {option}" for letter, option in item.lettered.items())
    return QuestionAndReply(question="\n".join([item.question, *options]), reply=reply)


def _in_order(chart: Chart, predictions: Sequence[Prediction]) -> list[Prediction]:
    """The least settled first, but each after the unsettled dimensions that it depends on."""
    waiting = {prediction.item.id: prediction for prediction in unsettled(predictions)}
    depends_on = {dimension.key: dimension.depends_on for dimension in chart.dimensions}

    def take(keys: Iterable[str]) -> Iterator[Prediction]:
        for key in keys:
            if prediction := waiting.pop(key, None):
                yield from take(depends_on[key])
                yield prediction

    return list(take(list(waiting)))
