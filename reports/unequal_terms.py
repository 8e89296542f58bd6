"""Words the warnings about advantages that an arm has only beside certain other arms."""

from collections.abc import Iterator, Sequence

from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.naming import have_equal_steps
from askfirst.reports.wording import arms_in_words, counted

_CANNOT_CHOOSE_ROWS = ("data", "hybrid", "chat")


def unequal_terms_warnings(arms: Sequence[ArmScores]) -> Iterator[str]:
    """The warnings for arms that share a table."""
    yield from _default_models(arms)
    yield from _default_efforts(arms)
    yield from _limits_on_steps(arms)
    yield from _chosen_rows(arms)
    yield from _hints_to_ask(arms)


def _default_models(arms: Sequence[ArmScores]) -> Iterator[str]:
    unnamed = [arm for arm in arms if arm.by_cli and not arm.result.model]
    if unnamed and (models := sorted({arm.result.model for arm in arms if arm.result.model})):
        yield (
            f"No --model was given for {_names(unnamed)}, so the CLI or its agent file chose one, "
            f"while other arms used {' or '.join(models)}. A difference may be the model's."
        )


def _default_efforts(arms: Sequence[ArmScores]) -> Iterator[str]:
    without_effort = [arm for arm in arms if not arm.result.effort]
    clis = [arm for arm in without_effort if _uses_a_cli(arm)]
    direct = [arm for arm in without_effort if arm.result.model and not _uses_a_cli(arm)]
    if clis and direct:
        yield (
            f"No --effort was given, so the CLI chose the reasoning effort of {_names(clis)}, "
            f"while the model's default applied to {_names(direct)}. On the same model, one can "
            "be high and the other off. To compare them alike, give all the same --effort."
        )


def _uses_a_cli(arm: ArmScores) -> bool:
    """Whether a CLI is its agent, or stands in for its model."""
    return arm.by_cli or (arm.result.model or "").startswith("cli/")


def _limits_on_steps(arms: Sequence[ArmScores]) -> Iterator[str]:
    if not have_equal_steps([arm.result for arm in arms]):
        limits = sorted({arm.result.steps for arm in arms})
        each = (
            f"{limit} for {_names([arm for arm in arms if arm.result.steps == limit])}"
            for limit in limits
        )
        yield f"These arms had different limits on tool calls (--steps): {'; '.join(each)}."


def _chosen_rows(arms: Sequence[ArmScores]) -> Iterator[str]:
    unable = [
        arm
        for arm in arms
        if arm.result.agent in _CANNOT_CHOOSE_ROWS and arm.result.rows != "defining"
    ]
    choosers = [arm for arm in arms if arm.chose_defining_rows]
    if unable and choosers:
        chose = sum(arm.chose_defining_rows for arm in choosers)
        stored = sum(arm.result.episodes.stored for arm in choosers)
        yield (
            f"In {chose:,} of {counted(stored, 'episode')}, {_names(choosers)} "
            "asked for the defining rows, which the tasks were written from, and "
            f"{_names(unable)} cannot. To give all the same rows, run with --rows non-defining "
            "or --rows defining."
        )


def _hints_to_ask(arms: Sequence[ArmScores]) -> Iterator[str]:
    asking = [
        arm
        for arm in arms
        if arm.result.kind == "build" and arm.result.turns and arm.result.agent != "silent"
    ]
    clis = [arm for arm in asking if arm.by_cli]
    others = [arm for arm in asking if not arm.by_cli]
    if clis and others:
        yield (
            f"Our ask_user tool, which is itself a hint to ask, was offered to {_names(others)} "
            f"and not to {_names(clis)}. So their asked_first is not like for like."
        )


def _names(arms: Sequence[ArmScores]) -> str:
    return arms_in_words([arm.result.name for arm in arms])
