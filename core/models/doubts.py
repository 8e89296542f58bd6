"""Finds signs that a reply came from another model, or from only a part of its prompt."""

from collections.abc import Iterator
from functools import lru_cache

from askfirst.core.models.identity import is_other_model
from askfirst.core.types.call import Call, Role
from askfirst.core.types.episode import Episode
from askfirst.core.types.record import Record

CUT_PROMPT_ADVICE = (
    "The server seems to cut long prompts, so the model does not read all that it is sent. Raise "
    "the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH)"
)
_is_other_model = lru_cache(maxsize=1024)(is_other_model)


class Doubt(Record):
    role: Role
    model: str
    """The model that was asked for."""
    answered_by: str | None = None
    """The other model that answered. None means that a prompt seems to have been cut."""

    @property
    def text(self) -> str:
        if self.answered_by:
            return f"{self.model} was asked for, but {self.answered_by} answered"
        return f"{self.model} counted far fewer input tokens than were sent"


def doubts_of_call(call: Call) -> Iterator[Doubt]:
    if _is_other_model(call.model, call.answered_by):
        yield Doubt(role=call.role, model=call.model, answered_by=call.answered_by)
    if call.prompt_seems_cut:
        yield Doubt(role=call.role, model=call.model)


def doubts_of_episode(episode: Episode) -> tuple[Doubt, ...]:
    """The distinct doubts about an episode, ignoring failed attempts and replaced scores."""
    calls = (*episode.calls, *_judge_calls(episode))
    found = [doubt for call in calls for doubt in doubts_of_call(call)]
    return tuple(dict.fromkeys([*_doubts_of_processes(episode), *found]))


def _doubts_of_processes(episode: Episode) -> Iterator[Doubt]:
    """A CLI may be answered by another model, or itself ask for another than the user named."""
    for process in episode.processes:
        for answered in process.models:
            for asked in filter(None, (process.requested_model, episode.arm.model)):
                if _is_other_model(asked, answered):
                    yield Doubt(role="agent", model=asked, answered_by=answered)
                    break


def _judge_calls(episode: Episode) -> Iterator[Call]:
    """The calls behind the newest judging, including those of earlier scores that it reuses."""
    if not episode.judgings:
        return
    newest = episode.judgings[-1]
    scores = newest.scores
    paid = [each for judging in episode.judgings for each in judging.verdicts if each.calls]
    for judge in newest.judges:
        for verdict in reversed(paid):
            if verdict.judge == judge and verdict.score == scores.get(judge):
                yield from verdict.calls
                break
    if newest.diagnosis:
        yield from newest.diagnosis.calls
