"""What each kind of task accepts as a submission."""

from collections.abc import Callable

from askfirst.core.briefing import count_words
from askfirst.core.tasks import Brief, Kind
from askfirst.servers.tools import Refusal


def _free_form(brief: Brief, spec: str) -> str:
    words, limit = count_words(spec), brief.budget.words
    if words > limit:
        raise Refusal(
            f"Not accepted: the spec has {words} words, and the limit is {limit}. "
            "Shorten it and send it again."
        )
    return spec


ACCEPT: dict[Kind, Callable[[Brief, str], str]] = {"requirements": _free_form}
"""Each returns the submission as it is stored, or refuses it."""
