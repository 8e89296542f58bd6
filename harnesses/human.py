"""The `human` agent: a person at the terminal plays the agent, through the same MCP tools."""

from pathlib import Path

from askfirst.core.briefing import briefing
from askfirst.core.console import prompt_line, say
from askfirst.core.errors import UsageError
from askfirst.core.files import read_text
from askfirst.harnesses.agent import AgentOutcome, EpisodeHandle, Trace
from askfirst.harnesses.python.mcp_client import connections
from askfirst.harnesses.python.tools import Refused, Tools, connect

HELP = """Type a question to ask it; add options as `question | first | second ...`. Or:
  /inspect [WORDS]            see rows, or the task's texts
  /read ROW OFFSET [FIELD]    read on where a result was cut (row 0 for the task's texts)
  /draft [FILE]               save a draft
  /submit [FILE]              hand in; without a file, type it and end with a line of one dot
  /quit                       stop; your last draft counts"""


class Human:
    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        trace.unsupervised = True
        async with connections() as http:
            tools = await connect(handle, http, trace.notes.append)
            say(f"\n{briefing(handle.brief).text}\n\n{HELP}")
            while (
                line := await prompt_line(f"\n({tools.questions_left} questions left) > ")
            ) != "/quit":
                if line is None:
                    trace.outcome = AgentOutcome(infra_error="The input ended.", fatal=True)
                    return
                try:
                    say(await _run_command(line, tools))
                except (Refused, UsageError) as refusal:
                    say(str(refusal))
                else:
                    if line.split()[:1] == ["/submit"]:
                        return


async def _run_command(line: str, tools: Tools) -> str:
    rest = line.partition(" ")[2].strip()
    match line.split():
        case ["/inspect", *_]:
            return await tools.inspect_data(query=rest)
        case ["/read", row, offset, *field] if row.isdecimal() and offset.isdecimal():
            return await tools.inspect_data(row=int(row), offset=int(offset), field=" ".join(field))
        case ["/draft" | "/submit" as command, *_]:
            spec = read_text(Path(rest).expanduser()) if rest else await _read_until_dot()
            return await tools.submit_spec(spec, final=command == "/submit")
        case [first, *_] if not first.startswith("/"):
            question, *options = (part.strip() for part in line.split("|"))
            return f"User: {await tools.ask_user(question, options)}"
    return HELP


async def _read_until_dot() -> str:
    say("Type it, and end with a line of one dot.")
    lines = []
    while (line := await prompt_line("")) not in (".", None):
        lines.append(line or "")
    return "\n".join(lines)
