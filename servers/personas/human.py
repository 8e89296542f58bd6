"""A real person answers the questions at the terminal, for `askfirst interview`."""

from collections.abc import Sequence

from askfirst.core.console import hear, say
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.servers.personas.persona import PersonaFactory

NO_VIEW = "I have no view on that."
ENOUGH = "No more questions, please. Write it up with what you have."


class HumanPersona:
    def __init__(self) -> None:
        self._done = False

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        if self._done:
            return Reply(text=ENOUGH)
        options = {str(n): option for n, option in enumerate(question.options, start=1)}
        listed = "".join(f"\n  {number}. {option}" for number, option in options.items())
        say(f"\nQuestion {len(history) + 1}: {question.text}{listed}")
        line = await hear("> ")
        if line is None or line.strip() == "/done":
            self._done = True
            return Reply(text=ENOUGH)
        return Reply(text=options.get(line.strip(), line.strip()) or NO_VIEW)


HUMAN_PERSONA = PersonaFactory("human", version=1, create=lambda *_: HumanPersona())
