"""Turns the generated tasks into files in the layout of the AREAs-Lab release."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import get_args

from askfirst.core.text import bare_words
from askfirst.core.types.task import REHEARSAL_NOTICE, REHEARSAL_OWNER, Rows
from askfirst.data.areas.gold import CATEGORIES
from askfirst.data.areas.quality_filter import Validation, reason_to_drop
from askfirst.data.selection import Selection
from askfirst.judges.atomic.units import Points
from askfirst.lab.make.areas import replies
from askfirst.lab.make.options import AreasOptions
from askfirst.lab.make.pipeline import GeneratedSuite, public_model_name
from askfirst.lab.make.sampling import SEED, Sample
from askfirst.lab.make.step import Rejected

DIFFICULTIES: tuple[replies.Difficulty, ...] = get_args(replies.Difficulty)


@dataclass(frozen=True)
class WrittenTask:
    task: replies.Assignment
    verdicts: dict[str, replies.Verdict]
    units: Points | None
    """None if the filter drops the task."""


@dataclass(frozen=True)
class GeneratedDataset:
    sample: Sample
    rows: Rows
    analysis: replies.Analysis
    features: replies.Features
    personas: list[replies.Persona]
    tasks: dict[tuple[int, replies.Difficulty], WrittenTask | Rejected]


def filter_reason(verdicts: Mapping[str, replies.Verdict]) -> str | None:
    """Why the quality filter would drop the task with its default settings, or None."""
    scores = [Validation(scores=verdict.scores.model_dump()) for verdict in verdicts.values()]
    return reason_to_drop(scores, Selection())


def release_files(dataset: GeneratedDataset, options: AreasOptions) -> GeneratedSuite:
    name = _name(dataset.sample, options.rehearse)
    gold = {
        _id(*slot): _gold(written.units)
        for slot, written in dataset.tasks.items()
        if isinstance(written, WrittenTask) and written.units
    }
    if not gold:
        raise Rejected("\n".join(["No task is left.", *_dropped_tasks(dataset)]))
    analysis = dataset.analysis.model_dump()
    analysis["dataset_metadata"]["total_instances"] = f"{dataset.sample.total:,}"
    args = {
        "dataset_name": name,
        "num_users": options.personas,
        "llm_creator": public_model_name(options.model or "", options),
        "llm_evaluators": [public_model_name(model, options) for model in options.validator],
        "seed": SEED,
    }
    users = {f"user_{n + 1}": _user(dataset, n, options) for n in range(len(dataset.personas))}
    contents = {
        f"data_sampled/{name}/data_sampled.json": {
            "defining_instances": dataset.rows.defining,
            "non_defining_instances": dataset.rows.non_defining,
        },
        f"data_synthesized/{name}/data_analysis.json": analysis,
        f"data_synthesized/{name}/sample_analysis.json": dataset.features.model_dump()["features"],
        f"data_synthesized/{name}/ground_truth_decompose.json": gold,
        f"data_synthesized/{name}/synthesized_output.json": {"args": args, **users},
    }
    files = {path: json.dumps(it, indent=1, ensure_ascii=False) for path, it in contents.items()}
    kept = (
        f"{len(gold)} of {len(dataset.tasks)} tasks kept, on {len(dataset.sample.rows)} of the "
        f"{dataset.sample.total:,} rows of {dataset.sample.file}."
    )
    return GeneratedSuite(files, [_attribution(options), kept, *_dropped_tasks(dataset)])


def _name(sample: Sample, rehearsal: bool) -> str:
    stem = re.sub(r"[^\w-]+", "-", Path(sample.file).stem).strip("-") or "data"
    owner, name = (sample.repo or f"local/{stem}").split("/")
    return f"{REHEARSAL_OWNER if rehearsal else owner}/{name}"


def _id(index: int, difficulty: replies.Difficulty) -> str:
    return f"user_{index + 1}_task_{DIFFICULTIES.index(difficulty)}"


def _user(dataset: GeneratedDataset, index: int, options: AreasOptions) -> dict[str, object]:
    tasks, validations = [], {}
    for id, difficulty in enumerate(DIFFICULTIES, 1):
        if isinstance(written := dataset.tasks[index, difficulty], WrittenTask):
            tasks.append({"task_id": id, "difficulty": difficulty, **written.task.model_dump()})
            validations[f"task_{id}"] = {
                f"{number}: {public_model_name(model, options)}": _validation(verdict)
                for number, (model, verdict) in enumerate(written.verdicts.items(), 1)
            }
    return {
        "user_info": {"persona_id": index + 1, **dataset.personas[index].model_dump()},
        "tasks_info": tasks,
        # Nobody scored a rehearsal's tasks, and the loader warns of a task without scores.
        "validation_results": {} if options.rehearse else validations,
    }


def _validation(verdict: replies.Verdict) -> dict[str, object]:
    mean = fmean(verdict.scores.model_dump().values())
    return verdict.model_dump() | {"overall_score": round(mean, 2)}


def _gold(points: Points) -> dict[str, list[str]]:
    units = {bare_words(point.text): point for point in points.units}.values()
    by_category = {str(c): [unit.text for unit in units if unit.category == c] for c in CATEGORIES}
    return {"overall": [unit.text for unit in units], **by_category}


def _attribution(options: AreasOptions) -> str:
    if options.rehearse:
        return REHEARSAL_NOTICE
    validators = " and ".join(public_model_name(model, options) for model in options.validator)
    own = " The writer scored its own tasks." if options.model in options.validator else ""
    writer = public_model_name(options.model or "", options)
    return f"Model-written by {writer}, and scored by {validators}.{own}"


def _dropped_tasks(dataset: GeneratedDataset) -> Iterator[str]:
    for slot, written in dataset.tasks.items():
        if isinstance(written, Rejected):
            yield f"Rejected {_id(*slot)}. {written}"
        elif why := filter_reason(written.verdicts):
            yield f"Filtered out {_id(*slot)}: {why}."
