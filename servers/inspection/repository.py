"""What `inspect_data` shows of a repository: a list of files, a search's matches, or one file."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from askfirst.core.files import MAX_FILE_BYTES
from askfirst.core.types.episode import Job
from askfirst.core.types.event import Event, Inspected, only
from askfirst.servers.inspection.repository_files import Reader
from askfirst.servers.inspection.rows import page
from askfirst.servers.inspection.secret_files import masked
from askfirst.servers.tools import Inspect, Refusal

PAGE_BYTES = 12_000
"""Less than a page of rows, since an agent keeps dozens of these in its context."""
MAX_LISTED_IN_FULL = 200
"""A folder with more files below it is listed only one level deep."""
MAX_MATCHING_FILES = 100
MAX_MATCHES_PER_FILE = 5
MATCH_CHARACTERS = 200
_FILE_HEADING = "File: "
_MATCH = re.compile(r"^(.+?):\d+: (.*)", re.MULTILINE)
_LEFT_OUT = (
    "Ignored files, secrets, links, binary files and files over "
    f"{MAX_FILE_BYTES >> 20} MB are left out. No inspection was used."
)


class RepositoryInspector:
    def __init__(self, job: Job) -> None:
        assert job.repository
        self._folder, self._files = job.repository.folder, job.repository.files
        self._inspections = job.arm.inspections

    def inspect(self, request: Inspect, events: Sequence[Event]) -> Inspected:
        left = self._inspections - len(only(Inspected, events))
        if left <= 0:
            raise Refusal("No inspections are left. Go on with what you have seen.")
        # A path is only ever looked up in the list, so no spelling of it can reach another file.
        path = posixpath.normpath(request.field).strip("/")
        prefix = "" if path in ("", ".") else f"{path}/"
        files = [name for name in self._files if name == path or name.startswith(prefix)]
        if not files:
            raise Refusal(f"There is no {request.field!r}. Paths are relative. {_LEFT_OUT}")
        reader = Reader(self._folder)
        given = request.model_dump(include={"field", "query"}, exclude_defaults=True)
        address = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in given.items())
        heading, offset = "", request.offset
        if request.query:
            text = _search(reader, files, request.query)
        elif files == [path]:
            heading, text = f"{_FILE_HEADING}{path}\n", _read(reader, path)
            offset = offset or _start_of_line(text, request.row)
        else:
            text = _list(reader, files, prefix)
        shown = page(text, offset, address or "no field", PAGE_BYTES)
        return Inspected(
            arguments=request.model_dump(exclude_defaults=True),
            rows=(),
            result=f"{heading}{shown}\n\n[Inspections left: {left - 1}]",
        )


def file_read(event: Inspected) -> str | None:
    """The file that an inspection read. None for a list or a search."""
    heading = event.result.partition("\n")[0]
    return heading.removeprefix(_FILE_HEADING) if heading.startswith(_FILE_HEADING) else None


def passages(events: Sequence[Event]) -> list[tuple[str, str]]:
    """Each page and matching line that the agent was shown, after the path of its file."""
    found = []
    for event in only(Inspected, events):
        if file := file_read(event):
            found.append((file, event.result.partition("\n")[2]))
        elif "query" in event.arguments:
            found += _MATCH.findall(event.result)
    return found


def _read(reader: Reader, name: str) -> str:
    if (text := reader.text(name)) is None:
        raise Refusal(f"{name} cannot be shown. {_LEFT_OUT}")
    return masked(text)


def _start_of_line(text: str, number: int) -> int:
    if number <= 1:
        return 0
    if number > (lines := text.count("\n") + (not text.endswith("\n"))):
        raise Refusal(f"The row is past the end: there are {lines} lines.")
    return len(text) - len(text.split("\n", number - 1)[-1])


def _list(reader: Reader, files: Sequence[str], prefix: str) -> str:
    folders: Counter[str] = Counter()
    names = []
    for name in files:
        first, slash, _ = name.removeprefix(prefix).partition("/")
        if slash and len(files) > MAX_LISTED_IN_FULL:
            folders[first] += 1
        elif reader.is_text(name):
            names.append(name)
    lines = [f"{prefix}{folder}/ (files: {count})" for folder, count in folders.items()]
    return "\n".join([f"In {prefix or 'the repository'}:", *lines, *names])


def _search(reader: Reader, files: Sequence[str], query: str) -> str:
    """Plain text is searched for, since a regular expression could run without end."""
    terms = [term.strip() for term in query.lower().split("|") if term.strip()] or [query]
    by_path, by_content = [], []
    for name in files:
        if (text := reader.text(name)) is None:
            continue
        if _has_any(name, terms):
            by_path.append(name)
        # A match inside a secret would confirm a guess at it. Masking is slow, so it comes last.
        if _has_any(text, terms) and _has_any(masked(text), terms):
            by_content.append(name)
    if not by_path and not by_content:
        raise Refusal(
            "Nothing contains that. A query is one phrase of plain text, or several with | between "
            "them. No inspection was used."
        )
    lines = [f"Matching paths: {len(by_path)}. Files with matching lines: {len(by_content)}."]
    if max(len(by_path), len(by_content)) > MAX_MATCHING_FILES:
        lines.append(f"[Only {MAX_MATCHING_FILES} of each are shown. Narrow `query` or `field`.]")
    lines += by_path[:MAX_MATCHING_FILES]
    for name in by_content[:MAX_MATCHING_FILES]:
        limit = None if len(files) == 1 else MAX_MATCHES_PER_FILE
        lines += _matching_lines(name, masked(reader.text(name) or ""), terms, limit)
    return "\n".join(lines)


def _matching_lines(name: str, text: str, terms: Sequence[str], limit: int | None) -> list[str]:
    matches = [(n, line) for n, line in enumerate(text.split("\n"), 1) if _has_any(line, terms)]
    lines = [f"{name}:{number}: {_excerpt(line, terms)}" for number, line in matches[:limit]]
    if more := len(matches) - len(lines):
        lines.append(f"[{more} more in {name}. Give it as `field` to see them.]")
    return lines


def _excerpt(line: str, terms: Sequence[str]) -> str:
    """The line, or the part of a long one around its first match."""
    line = line.strip()
    if len(line) <= MATCH_CHARACTERS:
        return line
    first = min(at for term in terms if (at := line.lower().find(term)) >= 0)
    start = max(first - MATCH_CHARACTERS // 2, 0)
    return f"…{line[start : start + MATCH_CHARACTERS]}…"


def _has_any(text: str, terms: Sequence[str]) -> bool:
    lowered = text.lower()
    return any(term in lowered for term in terms)
