"""An episode in words: its conversation, its score and, on request, every model call."""

from collections.abc import Callable

from askfirst.core.types.call import Call
from askfirst.core.types.episode import Attempt, Episode
from askfirst.core.types.event import (
    Asked,
    Event,
    Inspected,
    Listed,
    Read,
    Refused,
    Repeated,
    Submitted,
)
from askfirst.core.types.score import Metrics, Verdict, judge_note

Print = Callable[[str, str], None]
ROWS_PREVIEW = 400
_COLOURS = {"matched": "green", "missing": "yellow", "contradicted": "red", "invented": "magenta"}


def print_event(event: Event, write: Print, *, raw: bool = False) -> None:
    match event:
        case Listed():
            pass
        case Asked(question=question, reply=reply):
            if event.thought:
                write(f"(thinks: {event.thought})", "dim")
            write("\n  - ".join([f"Agent: {question.text}", *question.options]), "cyan")
            if event.delivered:
                write(f"User:  {reply.text}\n", "")
            else:
                write(f"Not delivered, as the agent had stopped waiting: {reply.text}\n", "yellow")
        case Repeated():
            write(f"Agent, again: {event.question.text}\n(It gets the earlier reply.)\n", "dim")
        case Inspected() | Read():
            given = ", ".join(f"{name}={value}" for name, value in event.arguments.items())
            write(f"Agent inspects the data{f' ({given})' if given else ''}:", "cyan")
            cut = not raw and len(event.result) > ROWS_PREVIEW
            write(f"{event.result[:ROWS_PREVIEW]} ...\n" if cut else f"{event.result}\n", "dim")
        case Refused():
            write(f"Refused {event.tool}: {event.reason}\n", "yellow")
        case Submitted(final=False) if not raw:
            write("Agent saves a draft.\n", "cyan")
        case Submitted():
            write("Agent submits:" if event.final else "Agent saves a draft:", "cyan")
            write(f"{event.spec}\n", "")


def print_outcome(episode: Episode, write: Print) -> None:
    if episode.traceback:
        write(episode.traceback, "red")
    if episode.problem:
        write(episode.problem, "yellow")
    marks = [episode.status] + ["rehearsal, not a result"] * episode.rehearsal
    write(f"{episode.task} ({', '.join(marks)})  {_figures(episode.metrics or {})}", "bold")
    if episode.metrics and (note := judge_note(episode.judgings[-1].judges, episode.metrics)):
        write(note, "dim")


def print_verdict(verdict: Verdict, write: Print) -> None:
    if not verdict.score:
        write(f"Judge {verdict.judge} gave no score: {verdict.error}\n", "red")
        return
    write(f"Judge {verdict.judge}: {_figures(verdict.score.metrics)}", "bold")
    for metric, reason in verdict.score.reasons.items():
        write(f"  {metric}: {reason}", "")
    for finding in verdict.score.findings:
        source = f" ({finding.category.removesuffix('_specified')})" if finding.category else ""
        line = f"  {finding.status:<12} {finding.id}{source}: {finding.text}"
        write(line, _COLOURS.get(finding.status, ""))
        if finding.quote:
            write(f'{"":<15}"{" ".join(finding.quote.split())}"', "dim")
    write("", "")


def print_attempt(attempt: Attempt, write: Print, *, raw: bool) -> None:
    for event in attempt.events:
        print_event(event, write, raw=raw)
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


def _figures(metrics: Metrics) -> str:
    return "  ".join(f"{name} {round(value, 3):g}" for name, value in metrics.items())
