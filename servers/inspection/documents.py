"""What `inspect_data` shows where a task has no rows: the brief's own texts, in pages."""

import json
from collections.abc import Sequence

from askfirst.core.prompts import render
from askfirst.core.types.episode import Job
from askfirst.core.types.event import Event, Read
from askfirst.servers.inspection.rows import page
from askfirst.servers.tools import Inspect, Refusal


class DocumentInspector:
    def __init__(self, job: Job) -> None:
        self._job = job

    def inspect(self, request: Inspect, events: Sequence[Event]) -> Read:
        texts = self._texts(bool(self._job.priors_file and request.field))
        if not request.field:
            whole = "\n\n".join(f"# {name}\n{texts[name]}" for name in texts)
            result = page(whole, request.offset, "no field")
        elif request.field in texts:
            result = page(texts[request.field], request.offset, f'field="{request.field}"')
        else:
            raise Refusal(f"There is no such field. There are: {', '.join(texts)}.")
        return Read(arguments=request.model_dump(exclude_defaults=True), result=result)

    def _texts(self, with_priors: bool) -> dict[str, str]:
        brief = self._job.brief
        texts = {
            "proposal": brief.request,
            "summary": brief.summary,
            "checklist": render("core/briefs/checklist.md", brief=brief).text,
            "history": brief.history,
            "priors": "\n".join(map(json.dumps, self._job.task.priors)) if with_priors else "",
        }
        return {name: text for name, text in texts.items() if text}
