"""Runs the `ours` agent on a drafting task: draft, list open decisions, ask, then rewrite."""

from askfirst.core.models.model import Model
from askfirst.core.types.task import Brief
from askfirst.harnesses.agents.ours.chart import build_chart
from askfirst.harnesses.agents.ours.first_draft import check_filled, write_draft
from askfirst.harnesses.agents.ours.interview import interview
from askfirst.harnesses.agents.ours.profile import build_profile, update_profile, with_summary
from askfirst.harnesses.agents.ours.synthesis import (
    Check,
    check_filled_and_short,
    decide,
    review,
    synthesise,
)
from askfirst.harnesses.agents.ours.voting import poll
from askfirst.harnesses.python.tools import Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    await _play(brief, tools, model, check_filled)


async def run_version_1(brief: Brief, tools: Tools, model: Model) -> None:
    """Version 1 was held to the length, which for other agents is only advice."""
    await _play(brief, tools, model, check_filled_and_short)


async def _play(brief: Brief, tools: Tools, model: Model, check: Check) -> None:
    brief = await with_summary(brief, tools, model)
    profile = await build_profile(brief, tools, model)

    draft = await write_draft(brief, model, profile)
    tools.note("draft", draft.model_dump_json(indent=1))
    await tools.submit_spec(draft.spec.model_dump(), final=False)

    chart = await build_chart(brief, model, profile, draft)
    tools.note("chart", chart.model_dump_json(indent=1))

    predictions = await poll(
        brief, model, profile, [dimension.item for dimension in chart.dimensions]
    )
    tools.note("ensemble", "\n".join(map(str, predictions)))

    talk = await interview(tools, draft.priority.item, chart, predictions)
    decisions = decide(draft.priority.item, predictions, talk)
    tools.note("interview", "\n".join(map(str, decisions)))
    profile = await update_profile(brief, tools, model, profile, list(talk.values()))

    spec = await synthesise(brief, model, profile, draft, decisions, check)
    tools.note("synthesis", spec.model_dump_json(indent=1))
    await tools.submit_spec(spec.model_dump(), final=False)

    reviewed = await review(brief, model, decisions, spec, check)
    tools.note("review", reviewed.model_dump_json(indent=1))
    await tools.submit_spec(reviewed.spec.model_dump())
