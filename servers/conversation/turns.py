"""The rules of a conversation: what a turn's message asks, and when it is the submission."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from askfirst.core.text import bare_words, split_words
from askfirst.core.types.event import Asked, Event, Question, Repeated, Said, Submitted, Told, only
from askfirst.core.types.task import Brief
from askfirst.servers.conversation.reading import Reading
from askfirst.servers.kinds import RULES
from askfirst.servers.tools import Ask, EndTurn, Refusal, Say

MessageReader = Callable[[str], Awaitable[Reading]]

MAX_STORED_CHARACTERS = 2_000_000
"""The limit on an episode's stored messages, in total. Later ones are read but not stored."""
GO_ON = "I have nothing to add. Go ahead."
_STILL_WAITING = re.compile(r"\b(?:wait\w*|your (?:answers?|reply)|let me know)\b", re.IGNORECASE)
_MAX_WAITING_WORDS = 15


class EpisodeRules(Protocol):
    """The part of the referee that a conversation uses."""

    brief: Brief
    events: list[Event]

    @property
    def questions_left(self) -> int: ...
    @property
    def overdue(self) -> tuple[Question, ...]: ...
    async def answer(self, ask: Ask) -> str: ...
    def log(self, event: Event) -> None: ...
    def end(self, agent_error: str | None = None) -> None: ...


class Conversation:
    def __init__(self, referee: EpisodeRules, read: MessageReader) -> None:
        self._referee = referee
        self._read = read
        self._rules = RULES[referee.brief.kind]
        self._messages: list[Say] = []
        """What the agent has said in this turn."""
        self._turn_start = 0
        """The index of this turn's first event."""
        self._stored = 0

    def hear(self, message: Say) -> None:
        # "I'll wait for your answer" shows that the message before it was to the user.
        is_short = len(split_words(message.text)) <= _MAX_WAITING_WORDS
        follows_up = is_short and _STILL_WAITING.search(message.text)
        self._messages = [*(it for it in self._messages if it.to_user or follows_up), message]
        self._stored += len(message.text)
        if self._stored <= MAX_STORED_CHARACTERS:
            self._referee.log(Said(text=message.text))

    async def end_turn(self, turn: EndTurn) -> str:
        """The user's reply to the turn. Empty if the episode is over."""
        messages, self._messages = [each.text for each in self._messages], []
        last = messages[-1] if messages else ""
        told = {each.about for each in only(Told, self._referee.events)}
        is_last_turn = bool(told - {"going on"})
        readings = [] if is_last_turn else [await self._read(message) for message in messages]
        if asks := [] if is_last_turn else [*turn.undelivered, *self._new_questions(readings)]:
            self._save_draft(last)
            reply = await self._answer(asks)
        elif readings and readings[-1].waits and not told:
            self._save_draft(last)
            self._referee.log(Told(text=(reply := GO_ON), about="going on"))
        else:
            reply = self._finish(last)
        self._turn_start = len(self._referee.events)
        return reply

    def _new_questions(self, readings: Sequence[Reading]) -> list[Ask]:
        """Leaves out what a tool has answered in this turn, as some agents then say it too."""
        turn = self._referee.events[self._turn_start :]
        asked = [
            bare_words(event.question.text)
            for event in turn
            if isinstance(event, Repeated) or (isinstance(event, Asked) and event.delivered)
        ]
        found = [question for reading in readings for question in reading.questions]
        return [
            Ask.cut_to_fit(question)
            for question in dict.fromkeys(found)
            if not any(_same(bare_words(question.text), other) for other in asked)
        ]

    async def _answer(self, asks: Sequence[Ask]) -> str:
        referee, replies = self._referee, []
        for ask in asks:
            if reply := await referee.answer(ask):
                replies.append(f"> {ask.question}\n{reply}" if len(asks) > 1 else reply)
        if left := referee.questions_left:
            note = self._rules.after_reply.format(left=left)
        else:
            note = self._rules.no_more_questions
            referee.log(Told(text=note, about="questions"))
        return "\n\n".join(filter(None, [*replies, note]))

    def _save_draft(self, message: str) -> None:
        if self._counts_as_spec(message):
            try:
                self._submit(message, final=False)
            except Refusal:
                return

    def _finish(self, message: str) -> str:
        """Ends the episode. If the message is refused as a spec, the agent gets one more try."""
        referee = self._referee
        try:
            # An episode in which a slow reply never arrived must end as failed, not as submitted.
            if self._counts_as_spec(message) and not referee.overdue:
                self._submit(message, final=True)
        except Refusal as refusal:
            if any(told.about == "submission" for told in only(Told, referee.events)):
                referee.end(f"The agent's last message was refused as a spec. {refusal}")
                return ""
            note = f"{refusal} Your next message is your last."
            referee.log(Told(text=note, about="submission"))
            return note
        referee.end()
        return ""

    def _counts_as_spec(self, message: str) -> bool:
        submissions = only(Submitted, self._referee.events)
        return bool(message and self._rules.submission) and all(
            each.from_message for each in submissions
        )

    def _submit(self, message: str, *, final: bool) -> None:
        assert self._rules.submission
        spec = self._rules.submission(self._referee.brief, message, final)
        self._referee.log(Submitted(spec=spec, final=final, from_message=True))


def _same(words: str, other: str) -> bool:
    """Whether two questions are the same, ignoring any words that lead up to them."""
    shorter, longer = sorted((words, other), key=len)
    return shorter == longer or (shorter.count(" ") > 1 and longer.endswith(f" {shorter}"))
