"""Warns of trouble with a model while it happens, without repeating the warning for every call."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from askfirst.core.models.doubts import CUT_PROMPT_ADVICE, doubts_of_call
from askfirst.core.types.call import Call
from askfirst.core.types.record import Record

SECONDS_BETWEEN_WAIT_NOTICES = 30
log = logging.getLogger(__name__)


class Notice(Record):
    topic: str
    text: str
    repeat_after: float | None = None
    """The seconds until the topic may be shown again. None means not in this run."""


@dataclass
class Notices:
    deliver: Callable[[Notice], None] = lambda notice: log.warning("%s", notice.text)
    """A worker replaces this, to send its notices to the process that the user started."""
    _shown_at: dict[str, float] = field(default_factory=dict)

    def show(self, notice: Notice) -> None:
        now, last = time.monotonic(), self._shown_at.get(notice.topic)
        if last is None or (notice.repeat_after and now - last >= notice.repeat_after):
            self._shown_at[notice.topic] = now
            self.deliver(notice)

    def begin_run(self) -> None:
        self._shown_at.clear()


notices = Notices()
"""The one instance of this process."""


def show_rate_limit(model: str, seconds: float) -> None:
    """A wait of under a second is not shown."""
    if seconds < 1:
        return
    # A long wait has its own topic, so that a short one just before it does not hide it.
    length = "long" if seconds > SECONDS_BETWEEN_WAIT_NOTICES else "short"
    text = (
        f"{model} has reached its rate limit. Waiting {seconds:.0f} s. "
        "If this keeps happening, lower --parallel."
    )
    topic = f"{length} wait for {model}"
    notices.show(Notice(topic=topic, text=text, repeat_after=SECONDS_BETWEEN_WAIT_NOTICES))


def show_doubts(call: Call) -> None:
    """Warns if the reply came from another model, or from only a part of the prompt."""
    for doubt in doubts_of_call(call):
        if doubt.answered_by:
            notices.show(Notice(topic=doubt.text, text=f"{doubt.text}."))
        elif call.usage:
            text = (
                f"{call.model} counted only {call.usage.input} input tokens in a prompt of about "
                f"{call.prompt.fewest_tokens} or more. {CUT_PROMPT_ADVICE}, and start again with "
                "a new --out."
            )
            notices.show(Notice(topic=doubt.text, text=text))
