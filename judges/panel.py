"""The panel judge of drafting tasks: a model rates a spec from 1 to 5 on five dimensions."""

from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.score import Score
from askfirst.core.types.task import Task
from askfirst.judges.judge import Judge, Transcript

TEMPLATE = "judges/prompts/panel.md"


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number from 1 to 5")
    return value


class Rating(BaseModel):
    reason: str = Field(min_length=1)
    score: Annotated[int, Field(ge=1, le=5), BeforeValidator(_no_truth_value)]


class Ratings(BaseModel):
    coverage: Rating
    precision: Rating
    consistency: Rating
    insight: Rating
    readability: Rating


async def score_panel(model: Model, task: Task, spec: str) -> Score:
    middling = Rating(reason="Rehearsal.", score=3)
    ratings = await model.parse(
        render(TEMPLATE, key=task.key, brief=task.brief, spec=spec),
        Ratings,
        stand_in=Ratings(**dict.fromkeys(Ratings.model_fields, middling)),
    )
    scores = {name: rating.score for name, rating in ratings}
    return Score(
        metrics=scores | {"overall": fmean(scores.values())},
        reasons={name: rating.reason for name, rating in ratings},
    )


async def _score(task: Task, episode: Transcript, model: Model | None) -> Score:
    assert model
    return await score_panel(model, task, episode.spec)


JUDGE = Judge(
    "panel",
    version=1,
    score=_score,
    metrics=("overall", *Ratings.model_fields),
    needs_model=True,
    prompts=(TEMPLATE,),
)
