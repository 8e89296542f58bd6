"""The questions that the real user gets, and their order."""

from collections.abc import Iterable, Iterator, Sequence

from askfirst.core.types.task import Item
from askfirst.harnesses.agents.ours.chart import Chart
from askfirst.harnesses.agents.ours.voting import Tally, unsettled
from askfirst.harnesses.agents.spec_steps import Exchange
from askfirst.harnesses.python.tools import Tools


async def interview(
    tools: Tools, priority: Item, chart: Chart, tallies: Sequence[Tally]
) -> dict[str, Exchange]:
    """What was said, by item id. It ends when the questions or the unsettled dimensions do."""
    agenda = [(priority, "The first version's priority shapes all the rest.")]
    agenda += [(tally.item, str(tally)) for tally in _in_order(chart, tallies)]
    talk = {}
    for item, thought in agenda:
        if not tools.questions_left:
            break
        reply = await tools.ask_user(item.question, item.options, thought=thought)
        talk[item.id] = exchange(item, reply)
    return talk


def exchange(item: Item, reply: str) -> Exchange:
    """The options stay with the question, since the reply names them only by letter."""
    options = (f"  {letter}. {option}" for letter, option in item.lettered.items())
    return Exchange(question="\n".join([item.question, *options]), reply=reply)


def _in_order(chart: Chart, tallies: Sequence[Tally]) -> list[Tally]:
    """The least settled first, but each after the unsettled dimensions that it depends on."""
    waiting = {tally.item.id: tally for tally in unsettled(tallies)}
    depends_on = {dimension.key: dimension.depends_on for dimension in chart.dimensions}

    def take(keys: Iterable[str]) -> Iterator[Tally]:
        for key in keys:
            if tally := waiting.pop(key, None):
                yield from take(depends_on[key])
                yield tally

    return list(take(list(waiting)))
