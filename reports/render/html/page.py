"""Assembles the HTML page from its parts and writes it to a file."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from askfirst.core.files import write_atomically
from askfirst.core.storage.run_folder import RunFolder
from askfirst.reports.aggregate import distinct_folders
from askfirst.reports.naming import folder_names
from askfirst.reports.records import Report
from askfirst.reports.render.html.episode_list import entries_of, list_terms, listing
from askfirst.reports.render.html.overview import overviews
from askfirst.reports.render.html.templating import asset, render
from askfirst.reports.render.html.transcripts import transcripts
from askfirst.reports.render.tables.baseline import verdicts


def write_page(report: Report, folders: Sequence[RunFolder], path: Path) -> None:
    """List every episode from the folders' indexes, and read only those that get a transcript."""
    folders = distinct_folders(folders)
    entries = entries_of(report, folders)
    style = asset("overview.css") + asset("changes.css") + asset("episodes.css")
    script = asset("episodes.js")
    page = render(
        "page.html",
        title=", ".join(folder_names(str(folder.path) for folder in folders).values()),
        report=report,
        baseline_verdicts=verdicts(report),
        overviews=overviews(report),
        episodes=len(entries),
        listing=listing(report, folders, entries),
        list_terms=list_terms(report),
        transcripts=transcripts(entries),
        style=style,
        script=script,
        policy=_security_policy(style, script),
    )
    write_atomically(path, page)


def _security_policy(style: str, script: str) -> str:
    """A content security policy that allows only the page's own style and script."""
    css, js = (b64encode(sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{css}'; script-src 'sha256-{js}'; "
        "base-uri 'none'; form-action 'none'"
    )
