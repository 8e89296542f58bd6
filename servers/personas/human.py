"""A real person answers the questions at the terminal, for `askfirst interview`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from askfirst.core.console import at_terminal, prompt_line, say
from askfirst.core.errors import UsageError
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.servers.personas.persona import NO_VIEW, AskedBack, PersonaFactory
from askfirst.servers.personas.typed_line import TypedLine, read_typed

ENOUGH = "No more questions, please. Write it up with what you have."
NO_ANSWERS = (
    "There is no terminal, and no answer came on standard input, so nothing was written. "
    "Run this at a terminal, or pipe in one answer a line."
)
HELP = """\
  an empty line   skips the question
  a number        picks that option
  /ask TEXT       asks the interviewer, for free. A plain question needs no /ask
  /answer TEXT    answers with exactly that, even if it looks like a command or a question
  /back [N]       corrects your last answer, or the answer to question N
  /done           has the interviewer finish with what it knows"""


@dataclass
class Answer:
    question: Question
    text: str = ""
    """Empty if the question was skipped."""
    replaced: list[str] = field(default_factory=list)
    """The earlier answers that this one corrects."""


class HumanPersona:
    def __init__(
        self, on_change: Callable[[], None] = lambda: None, *, can_ask: bool = True
    ) -> None:
        """`on_change` saves the answers. `can_ask` is whether the agent can explain a question."""
        self.answers: list[Answer] = []
        """As they stand after any correction."""
        self.corrections: list[str] = []
        """The corrections that the agent has not been given yet."""
        self.asked_back: Question | None = None
        """The question that the person is waiting to have explained."""
        self._on_change = on_change
        self._can_ask = can_ask
        self._was_asked = False
        self._said_done = False
        self._input_ended = False

    @property
    def is_absent(self) -> bool:
        """Whether there were questions, but neither a terminal nor any piped answer."""
        took_part = self._said_done or any(answer.text for answer in self.answers)
        return self._was_asked and not took_part and not at_terminal()

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        if self._said_done or self._input_ended:
            return Reply(text=ENOUGH)
        self._was_asked, self.asked_back = True, None
        _show(len(self.answers) + 1, question)
        while (line := await prompt_line("> ")) is not None:
            typed = read_typed(line)
            match typed.command:
                case "answer" | "unclear":
                    if answer := await self._answer(question, typed):
                        return Reply(text=self._with_corrections(answer))
                    self._ask_back(question, typed.text)
                case "ask" if typed.text:
                    self._ask_back(question, typed.text)
                case "back":
                    await self.correct(typed.text)
                    _show(len(self.answers) + 1, question)
                case "done":
                    self._said_done = True
                    break
                case "unknown":
                    say(unknown_command(typed.text))
                case _:
                    say(HELP)
        self._input_ended = line is None
        if self.is_absent:
            raise UsageError(NO_ANSWERS)
        return Reply(text=self._with_corrections(ENOUGH))

    async def correct(self, which: str) -> None:
        """Asks for a new answer to the question with this number, by default the last."""
        numbered = {str(number): answer for number, answer in enumerate(self.answers, start=1)}
        number = which or str(len(self.answers))
        if not (answer := numbered.get(number)):
            listed = "".join(f"\n  /back {n}  {each.question.text}" for n, each in numbered.items())
            say(f"Name the question:{listed}" if listed else "There is no earlier answer.")
            return
        _show(int(number), answer.question)
        say(f"You said: {answer.text or '(nothing)'}\nAn empty line keeps that.")
        typed = read_typed(await prompt_line("New answer> ") or "")
        text = _chosen(answer.question, typed.text)
        if typed.command not in ("answer", "unclear"):
            say("Nothing was changed. To answer with exactly that, put /answer before it.")
        elif text and text != answer.text:
            self.corrections.append(
                f'I correct my answer to "{answer.question.text}" '
                f'Disregard "{answer.text or NO_VIEW}". My answer is: {text}'
            )
            answer.replaced += [answer.text] if answer.text else []
            answer.text = text
            self._on_change()

    def add(self, answer: Answer) -> None:
        self.answers.append(answer)
        self._on_change()

    async def _answer(self, question: Question, typed: TypedLine) -> str | None:
        """Records the line as an answer. None if the person then says that it was a question."""
        # Recorded first, so that Ctrl-C at the next prompt does not lose it.
        self.add(answer := Answer(question, _chosen(question, typed.text)))
        if typed.command == "unclear" and self._can_ask and at_terminal():
            choice = await prompt_line("Is that your answer? With n, it is a question. [Y/n] ")
            if (choice or "").strip().lower().startswith("n"):
                self.answers.pop()
                self._on_change()
                return None
        return answer.text or NO_VIEW

    def _ask_back(self, question: Question, text: str) -> None:
        if not self._can_ask:
            say(
                "This agent cannot explain its questions. Answer or skip this one. "
                "If that was your answer, put /answer before it."
            )
            return
        self.asked_back = question
        say("Passed on as a question. If it was your answer, give it again after /answer.")
        raise AskedBack(
            self._with_corrections(
                f"{text}\n\n[That is no answer: the user asks back, and no question was used. "
                "Ask again, and begin the text of your question with your reply to them.]"
            )
        )

    def _with_corrections(self, text: str) -> str:
        corrections, self.corrections = self.corrections, []
        return "\n\n".join([text, *corrections])


def unknown_command(line: str) -> str:
    return f"There is no such command. /help lists them. If you meant it as text: /answer {line}"


def _options(question: Question) -> dict[str, str]:
    return {str(number): option for number, option in enumerate(question.options, start=1)}


def _chosen(question: Question, text: str) -> str:
    return _options(question).get(text, text)


def _show(number: int, question: Question) -> None:
    listed = "".join(f"\n  {key}. {option}" for key, option in _options(question).items())
    say(f"\nQuestion {number}: {question.text}{listed}")


HUMAN_PERSONA = PersonaFactory("human", version=2, create=lambda *_: HumanPersona())
