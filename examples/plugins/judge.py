"""A judge of your own. It needs no model, and uses one for a second metric if one is named.

askfirst run --suite starter --agent silent,questionnaire --judge examples/plugins/judge.py
"""

import re

from askfirst import Model, Task, Transcript

METRICS = {"numbers": {"low": 0, "high": 1}, "clear": {"low": 0, "high": 1}}  # Optional.


async def score(task: Task, episode: Transcript, model: Model | None) -> dict[str, float | None]:
    wanted = {number for fact in task.facts for number in re.findall(r"\d+", fact.text)}
    stated = set(re.findall(r"\d+", episode.spec))
    # The first metric is the headline. None means that it is undefined for this episode.
    metrics = {"numbers": len(wanted & stated) / len(wanted) if wanted else None}
    if model:
        answer = await model.text(
            f"Could a programmer build this without asking more? Say yes or no.\n\n{episode.spec}",
            stand_in="Yes.",  # What --rehearse answers. It may be left out.
        )
        metrics["clear"] = float(answer.lower().startswith("yes"))
    return metrics
