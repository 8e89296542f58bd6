"""Prints an episode in the terminal: its conversation, its outcome and its model calls."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from askfirst.cli.output.work import Print, print_command, print_work
from askfirst.core.metrics import format_metric
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Attempt, Episode
from askfirst.core.types.event import (
    Asked,
    Briefed,
    Event,
    Inspected,
    Listed,
    Question,
    Ran,
    Read,
    Refused,
    Repeated,
    Said,
    Submitted,
    Told,
    only,
)
from askfirst.core.types.score import Metrics, MetricScale, judge_note
from askfirst.core.types.unheard import ended_on_a_question, unheard, unheard_advice
from askfirst.reports.render.messages import (
    counted_as,
    is_last_message,
    question_number,
    shown_text,
)
from askfirst.reports.render.work import AFTER_A_CHANGE, work_warnings

MAX_RESULT_LENGTH = 400


def print_event(event: Event, earlier: Sequence[Event], write: Print, *, raw: bool = False) -> None:
    """`earlier` are the episode's events before this one."""
    match event:
        case Listed() | Briefed():
            pass
        case Said():
            _print_message("Agent says:", event.text, write)
        case Told():
            write(f"User:  {event.text}\n", "")
        case Submitted(from_message=True, final=False):
            if raw:
                write("(That message is saved as a draft.)\n", "dim")
        case Submitted(from_message=True) if is_last_message(event.spec, earlier):
            write("(That message is its submission.)\n", "dim")
        case Asked(question=question, reply=reply):
            if event.thought:
                write(f"(thinks: {event.thought})", "dim")
            _print_question(question, earlier, write)
            if event.after_a_change:
                write(f"({AFTER_A_CHANGE})", "yellow")
            if event.delivered:
                write(f"User:  {reply.text}\n", "")
            else:
                write(f"Not delivered, as the agent had stopped waiting: {reply.text}\n", "yellow")
        case Repeated():
            write(f"Agent, again: {event.question.text}\n(It gets the earlier reply.)\n", "dim")
        case Inspected() | Read():
            given = ", ".join(f"{name}={value}" for name, value in event.arguments.items())
            write(f"Agent inspects the data{f' ({given})' if given else ''}:", "cyan")
            cut = not raw and len(event.result) > MAX_RESULT_LENGTH
            write(
                f"{event.result[:MAX_RESULT_LENGTH]} ...\n" if cut else f"{event.result}\n", "dim"
            )
        case Ran():
            print_command(event, write, raw=raw)
        case Refused():
            write(f"Refused {event.tool}: {event.reason}\n", "yellow")
        case Submitted(final=False) if not raw:
            write("Agent saves a draft.\n", "cyan")
        case Submitted():
            write("Agent submits:" if event.final else "Agent saves a draft:", "cyan")
            write(f"{event.spec}\n", "")


def _print_message(title: str, text: str, write: Print) -> None:
    """The text is indented, so that none of its lines can pass for the user's."""
    write(f"{title}\n{indent(text.strip(), '  ')}\n", "cyan")


def _print_question(question: Question, earlier: Sequence[Event], write: Print) -> None:
    if counted := counted_as(question, earlier):
        write(counted, "dim")
        return
    who = f"Agent, question {question_number(earlier)}" if only(Said, earlier) else "Agent"
    write("\n  - ".join([f"{who}: {question.text}", *question.options]), "cyan")


def print_unheard(attempt: Attempt, conversation: bool, write: Print, *, raw: bool = False) -> None:
    """These follow the events, since their order among the tool calls is not recorded."""
    for each in unheard(attempt, conversation):
        title = f"Agent {'printed' if each.is_output else 'wrote'}, unseen by the user:"
        _print_message(title, each.text if raw else shown_text(each), write)
    if ended_on_a_question(attempt, conversation):
        advice = unheard_advice(builds=attempt.work is not None)
        write(f"It ended its only turn on a question that nobody heard. {advice}\n", "yellow")


def print_outcome(episode: Episode, write: Print) -> None:
    if episode.traceback:
        write(episode.traceback, "red")
    if episode.problem:
        write(episode.problem, "yellow")
    for warning in work_warnings(episode):
        write(warning, "yellow")
    for problem in episode.usage_problems:
        write(f"The agent's usage gives no cost. {problem}", "yellow")
    status = f"{episode.status}, rehearsal, not a result" if episode.rehearsal else episode.status
    judging = episode.judgings[-1] if episode.judgings else None
    metrics = _format_metrics(episode.metrics or {}, judging.scales if judging else {})
    write(f"{episode.task} ({status})  {metrics}", "bold")
    for judge, score in judging.scores.items() if judging and episode.metrics else ():
        if note := judge_note([judge], score.metrics):
            write(note, "dim")


def print_attempt(attempt: Attempt, conversation: bool, write: Print, *, raw: bool) -> None:
    for index, event in enumerate(attempt.events):
        print_event(event, attempt.events[:index], write, raw=raw)
    print_unheard(attempt, conversation, write, raw=raw)
    if attempt.work:
        print_work(attempt.work, write, raw=raw)
    for note in attempt.notes if raw else ():
        write(f"Note, {note.topic}:\n{note.text}\n", "dim")


def print_call(call: Call, write: Print) -> None:
    cost = "cost unknown" if call.cost_usd is None else f"${call.cost_usd:.4f}"
    write(
        f"Call by the {call.role} to {call.model}: {call.usage}, {cost}, sent {call.sent}", "bold"
    )
    parts = [(message.role, message.content) for message in call.prompt.messages]
    after = [("reasoning", call.reasoning), ("reply", call.reply), ("not used", call.problem)]
    for title, text in [*parts, *after]:
        if text:
            write(f"--- {title}", "cyan")
            write(text, "")
    write("", "")


def _format_metrics(metrics: Metrics, scales: Mapping[str, MetricScale]) -> str:
    return "  ".join(
        f"{name} {format_metric(value, scales.get(name))}" for name, value in metrics.items()
    )
