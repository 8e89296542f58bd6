"""The rules of a conversation: what a turn's message asks, and when it is the submission."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from askfirst.core.text import bare_words
from askfirst.core.types.event import Asked, Event, Question, Said, Submitted, Told, only
from askfirst.core.types.task import Brief
from askfirst.servers.kinds import RULES
from askfirst.servers.tools import Ask, EndTurn, Refusal, Say

MessageReader = Callable[[str], Awaitable[list[Question]]]
"""Finds the questions in a message that the agent is waiting to have answered."""

MAX_STORED_CHARACTERS = 2_000_000
"""Of all that an agent says in one episode. Later messages are still read, but not stored."""
NO_QUESTIONS_LEFT = (
    "I can answer no more questions. Your next message is your last, so finish with what you know."
)


class EpisodeRules(Protocol):
    """The part of the referee that a conversation uses."""

    brief: Brief
    events: list[Event]

    @property
    def questions_left(self) -> int: ...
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
        self._messages = [*(each for each in self._messages if each.to_user), message]
        self._stored += len(message.text)
        if self._stored <= MAX_STORED_CHARACTERS:
            self._referee.log(Said(text=message.text))

    async def end_turn(self, turn: EndTurn) -> str:
        """The user's reply to the turn. Empty if the episode is over."""
        messages, self._messages = [each.text for each in self._messages], []
        last = messages[-1] if messages else ""
        is_last_turn = bool(only(Told, self._referee.events))
        asks = [] if is_last_turn else [*turn.undelivered, *await self._questions(messages)]
        if asks:
            self._save_draft(last)
            reply = await self._answer(asks)
        else:
            reply = self._finish(last)
        self._turn_start = len(self._referee.events)
        return reply

    async def _questions(self, messages: Sequence[str]) -> list[Ask]:
        """Leaves out what was asked with a tool in this turn, as some agents then say it too."""
        turn = self._referee.events[self._turn_start :]
        asked = [bare_words(event.question.text) for event in only(Asked, turn)]
        found = [question for message in messages for question in await self._read(message)]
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
            note = NO_QUESTIONS_LEFT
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
            if self._counts_as_spec(message):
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
        return bool(message) and all(each.from_message for each in submissions)

    def _submit(self, message: str, *, final: bool) -> None:
        spec = self._rules.submission(self._referee.brief, message, final)
        self._referee.log(Submitted(spec=spec, final=final, from_message=True))


def _same(words: str, other: str) -> bool:
    """Whether two questions are one, with or without the words that lead up to it."""
    shorter, longer = sorted((words, other), key=len)
    return shorter == longer or (shorter.count(" ") > 1 and f" {shorter} " in f" {longer} ")
