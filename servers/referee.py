"""The referee carries out an episode's tool calls, enforces its budgets and logs its events."""

from collections.abc import Callable, Sequence
from typing import Any

import anyio

from askfirst.core.errors import AskfirstError, FatalModelError, ModelError
from askfirst.core.types.episode import Job
from askfirst.core.types.event import (
    Asked,
    Event,
    Listed,
    Question,
    Refused,
    Repeated,
    Submitted,
    only,
    steps,
)
from askfirst.core.workspace.workspace import Workspace
from askfirst.servers.conversation.turns import Conversation, MessageReader
from askfirst.servers.kinds import RULES
from askfirst.servers.personas.persona import AskedBack, Persona
from askfirst.servers.refused_calls import refused_call
from askfirst.servers.shell import run_shell
from askfirst.servers.tools import (
    Ask,
    EndTurn,
    Inspect,
    Refusal,
    Say,
    Shell,
    Submit,
    parse,
    parse_as,
)

LOW_ON_STEPS = 3
NOT_BEGUN = "The agent stopped waiting before this call began."
TOO_SLOW = (
    "The agent stopped waiting before a slow reply came. "
    "Raise the agent's timeout for tool calls, or use a faster --user-model."
)


class Caller:
    """The client that made one tool call. This base class never stops waiting for the result."""

    waited_long = False
    """Whether it has waited long enough that disconnecting could be due to a timeout."""

    def has_left(self) -> bool:
        """Whether it has hung up, or cancelled the call."""
        return False


class _NoQuestionsLeft(Refusal):
    pass


class Referee:
    def __init__(
        self,
        job: Job,
        persona: Persona,
        on_event: Callable[[Event], None] = lambda _: None,
        earlier: Sequence[Event] = (),
        read_message: MessageReader | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        """`earlier` are the events so far, if the episode goes on after a restart.

        `read_message` finds the questions in a message, if the episode is a conversation. A build
        task has a `workspace`.
        """
        self.brief = job.brief
        self.events = list(earlier)
        self.over = anyio.Event()
        self.agent_error: str | None = None
        """Why the rules ended the episode before a final submission."""
        self.infra_error: str | None = None
        """The failure of the persona or the server that ended the episode, if any."""
        self.fatal = False
        """Whether `infra_error` would also fail every other episode."""
        self._persona = persona
        self._time_limit = job.arm.time_limit
        self._plans_first = job.arm.plan_first
        self._on_event = on_event
        self._rules = RULES[self.brief.kind]
        self._inspector = self._rules.inspector and self._rules.inspector(job)
        self._workspace = workspace
        self._turn = anyio.Lock(fast_acquire=True)
        self._clock_start = anyio.current_time()
        self._unanswered: dict[Question, Caller] = {}
        """The questions whose reply has not reached the agent."""
        self._conversation = Conversation(self, read_message) if read_message else None

    @property
    def questions_left(self) -> int:
        return self.brief.budget.questions - len(only(Asked, self.events))

    def listed(self, client: str | None) -> None:
        """Logs that the agent listed the tools.

        This starts its clock, unless it wrote a plan first.
        """
        if not self.over.is_set() and not only(Listed, self.events):
            if not self.events and not self._plans_first:
                self._clock_start = anyio.current_time()
            self.log(Listed(client=client))

    async def call(self, tool: str, arguments: dict[str, Any], caller: Caller | None = None) -> str:
        """Carry out a tool call, or raise a Refusal. Calls take turns in their order of arrival."""
        if self._conversation and tool == "say":
            # A message uses no step and takes no lock. It is logged even after the episode ends.
            self._conversation.hear(parse_as(Say, arguments))
            return ""
        async with self._turn:
            if self.over.is_set():
                raise Refusal("The episode is over, and nothing more is accepted. Stop now.")
            try:
                result = await self._carry_out(tool, arguments, caller or Caller())
            except Refusal as refusal:
                self.log(refused_call(tool, arguments, str(refusal)))
                raise Refusal(f"{refusal}{self._count_step()}") from None
            except Exception as error:  # noqa: BLE001 (a server error must not lower a score)
                self.infra_error, self.fatal = (
                    _describe_error(error),
                    isinstance(error, FatalModelError),
                )
                self.end()
                # The error's text is withheld, since it could show the agent the key.
                raise Refusal("The episode cannot go on. Stop now.") from None
            warning = self._count_step()
            return "" if tool == "end_turn" and self.over.is_set() else result + warning

    async def answer(self, ask: Ask) -> str:
        """The reply to a question in a message. Empty, and using no step, if over the budget."""
        if steps(self.events) >= self.brief.budget.steps:
            return ""
        try:
            return (await self._ask(ask, Caller()))[0]
        except _NoQuestionsLeft:
            return ""
        except Refusal as refusal:
            arguments = ask.model_dump(exclude_defaults=True)
            self.log(Refused(tool="ask_user", arguments=arguments, reason=str(refusal)))
            return str(refusal)

    async def wait_for_end(self, limit: float) -> bool:
        """Waits until the episode is over. Returns False if the agent ran out of time."""
        while not self.over.is_set():
            async with self._turn:
                left = self._clock_start + limit - anyio.current_time()
            if left <= 0:
                self.end(f"The agent ran out of time ({limit:g} s).")
                return False
            with anyio.move_on_after(left):
                await self.over.wait()
        return True

    def extend_deadline(self, seconds: float) -> None:
        """Gives the agent back the time that it waited for the persona or a failing provider."""
        self._clock_start += seconds

    def end(self, agent_error: str | None = None) -> None:
        if not self.over.is_set():
            self.agent_error = agent_error
            if self.overdue and not self.infra_error:
                self.infra_error = TOO_SLOW
            self.over.set()

    def forget_unanswered(self) -> None:
        """Forgets undelivered replies, for when the agent crashed and did not time out."""
        self._unanswered.clear()

    @property
    def overdue(self) -> tuple[Question, ...]:
        """The questions whose reply the agent lacks because the persona was slow."""
        return tuple(asked for asked, caller in self._unanswered.items() if caller.waited_long)

    def restore_overdue(self, overdue: Sequence[Question]) -> None:
        """Restores the questions that were overdue before a restart."""
        caller = Caller()
        caller.waited_long = True
        self._unanswered.update(dict.fromkeys(overdue, caller))

    async def _carry_out(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str:
        if self._conversation and tool == "end_turn":
            began, clock_start = anyio.current_time(), self._clock_start
            reply = await self._conversation.end_turn(parse_as(EndTurn, arguments))
            # Time spent reading the message does not count against the agent either.
            self._clock_start = clock_start + anyio.current_time() - began
            return reply
        if self._workspace and tool == "shell":
            command = parse_as(Shell, arguments).command
            time_left = self._clock_start + self._time_limit - anyio.current_time()
            ran, result = await run_shell(command, self._workspace, time_left)
            self.log(ran)
            return result
        match parse(tool, arguments):
            case Ask() as ask if self._workspace:
                return await self._ask_without_a_count(ask, caller)
            case Ask() as ask:
                return "\n\n".join(filter(None, await self._ask(ask, caller)))
            case Inspect() if caller.has_left():
                raise Refusal(NOT_BEGUN)
            case Inspect() as inspect if self._inspector:
                event = self._inspector.inspect(inspect, self.events)
                self.log(event)
                return event.result
            case Submit() as submit if self._rules.submission:
                spec = self._rules.submission(self.brief, submit.spec, submit.final)
                return self._submit(spec, submit.final)
            case _:
                raise Refusal(f"This task has no tool {tool}. The work is what the folder holds.")

    async def _ask_without_a_count(self, ask: Ask, caller: Caller) -> str:
        """Asks on a build task, where no budget is shown and running out is a plain reply."""
        try:
            return (await self._ask(ask, caller))[0]
        except _NoQuestionsLeft:
            reply = self._rules.no_more_questions
            self.log(Refused(tool="ask_user", arguments={"question": ask.question}, reason=reply))
            return reply

    async def _ask(self, ask: Ask, caller: Caller) -> tuple[str, str]:
        """The reply, and a note of how many questions are left."""
        question = Question(text=ask.question, options=tuple(ask.options), item=ask.item or None)
        question = self._rules.question(self.brief, question)
        history = only(Asked, self.events)
        left = self.questions_left
        # A client that timed out sends its question again, and must not pay for it twice.
        for earlier in history:
            if earlier.question == question:
                if caller.has_left():
                    raise Refusal(NOT_BEGUN)
                self._unanswered.pop(question, None)
                self.log(Repeated(question=question))
                return earlier.reply.text, f"[Questions left: {left}. A repeat uses none.]"
        if left <= 0:
            raise _NoQuestionsLeft("No questions are left. Submit with what you know.")
        self._unanswered[question] = caller
        if caller.has_left():
            raise Refusal(NOT_BEGUN)
        began = anyio.current_time()
        changed = self._workspace is not None and await anyio.to_thread.run_sync(
            self._workspace.has_changed_code
        )
        try:
            reply = await self._persona.reply(question, history)
        except AskedBack as asked_back:
            self.extend_deadline(anyio.current_time() - began)
            self._unanswered.pop(question, None)
            arguments = ask.model_dump(exclude_defaults=True)
            self.log(Refused(tool="ask_user", arguments=arguments, reason=str(asked_back)))
            return str(asked_back), f"[Questions left: {left}]"
        self.extend_deadline(anyio.current_time() - began)
        delivered = not caller.has_left()
        self.log(
            Asked(
                question=question,
                thought=ask.thought or None,
                reply=reply,
                delivered=delivered,
                after_a_change=changed,
            )
        )
        if not delivered:
            # A client could cancel and still read the response, so the reply is left out of it.
            return "The call was cancelled. Send the same question again for its reply.", ""
        self._unanswered.pop(question, None)
        return reply.text, f"[Questions left: {left - 1}]"

    def _submit(self, spec: str, final: bool) -> str:
        if final and self.overdue:
            self.end()
            raise Refusal("A slow reply never reached you, so the episode is over and not scored.")
        self.log(Submitted(spec=spec, final=final))
        if not final:
            return "Draft saved."
        self.end()
        return "Submitted. The episode is over: stop now."

    def _count_step(self) -> str:
        left = self.brief.budget.steps - steps(self.events)
        if self.over.is_set() or left > LOW_ON_STEPS:
            return ""
        if left > 0:
            return (
                f"\n[Tool calls left: {left}.{'' if self._workspace else ' Keep one to submit.'}]"
            )
        self.end(f"The agent ran out of steps ({self.brief.budget.steps}).")
        return "\n[That was your last tool call. The episode is over.]"

    def log(self, event: Event) -> None:
        self.events.append(event)
        self._on_event(event)


def _describe_error(error: Exception) -> str:
    if isinstance(error, ModelError):
        return f"The persona failed. {error}"
    if isinstance(error, AskfirstError):
        return str(error)
    return f"askfirst could not carry out a tool call: {error!r}"
