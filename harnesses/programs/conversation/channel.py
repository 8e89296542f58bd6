"""Connects a running program with its episode, whichever way the program is talked to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import anyio

from askfirst.core.types.event import Question
from askfirst.harnesses.programs.adapter import COMMAND_PREFIXES
from askfirst.harnesses.programs.invocation import Invocation
from askfirst.harnesses.programs.process.launch import Launch, McpAddress, TempFolders
from askfirst.harnesses.python.tools import Refused, Tools

MAX_MESSAGE_CHARACTERS = 500_000
_WORD_JOINER = "\u2060"


def as_text(message: str) -> str:
    """Puts an invisible character before a message that an agent would run as a command."""
    return _WORD_JOINER + message if message.lstrip().startswith(COMMAND_PREFIXES) else message


@dataclass
class Channel:
    run: Invocation
    folders: TempFolders
    launch: Callable[[], Launch]
    """Builds the launch. Once the program has named its session, the launch resumes that."""
    mcp: McpAddress | None
    """The server to offer in the conversation. A built-in CLI has it in its own config."""
    tools: Tools
    mask: Callable[[str], str]
    """Hides secrets in what the agent wrote."""
    on_start: Callable[[], None]
    """Called once the agent has been given its brief."""
    _passed_on: int = 0
    _passing_on: anyio.Lock = field(default_factory=anyio.Lock)

    async def pass_on_messages(self) -> None:
        """Returns once the referee has all the agent's messages so far, in their order."""
        messages = self.run.output.messages
        async with self._passing_on:
            while self._passed_on < len(messages):
                message = messages[self._passed_on]
                self._passed_on += 1
                if text := self.mask(message.text).strip()[:MAX_MESSAGE_CHARACTERS]:
                    await self.tools.say(text, to_user=message.to_user)

    async def ask(self, question: Question) -> str:
        """The reply to a question from the agent's own tool for asking, or why it was refused."""
        await self.pass_on_messages()
        try:
            return await self.tools.ask_user(*self._masked(question))
        except Refused as refusal:
            return str(refusal)

    async def end_turn(self, undelivered: Sequence[Question] = ()) -> str | None:
        """The user's next message, or None if the agent has failed or the episode is over."""
        await self.pass_on_messages()
        if self.run.turn_failed:
            return None
        return await self.tools.end_turn([self._masked(question) for question in undelivered])

    def _masked(self, question: Question) -> tuple[str, list[str]]:
        return self.mask(question.text), [self.mask(option) for option in question.options]
