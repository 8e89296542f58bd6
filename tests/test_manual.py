"""The manual's links lead somewhere, and its walk-through prints what it says."""

import re
from pathlib import Path

import pytest
from cases import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARKDOWN = MarkdownIt().enable("table")


def parse(page):
    return MARKDOWN.parse(page.read_text())


def inline_tokens(page):
    return [child for token in parse(page) for child in token.children or ()]


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    tokens = parse(page)
    titles = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_their_anchors_resolve(page):
    links = (token.attrGet("href") or token.attrGet("src") for token in inline_tokens(page))
    relative = [link for link in links if link and "://" not in link]
    assert [link for link in relative if not resolves(page, link)] == []


def test_the_first_hour_prints_what_the_page_shows(askfirst, monkeypatch):
    """A `python` block is saved as mine.py. A `text` block is output of the command before it."""
    monkeypatch.setenv("COLUMNS", "100")
    output, compared = "", 0
    for block in parse(ROOT / "docs/first-hour.md"):
        if block.info == "python":
            Path("mine.py").write_text(block.content)
        elif block.info == "sh" and block.content.startswith("askfirst "):
            done = askfirst(block.content.removeprefix("askfirst "))
            assert done.code == 0, done.err
            output = " ".join(done.out.split())
        elif block.info == "text":
            for excerpt in block.content.split("...\n"):
                assert " ".join(excerpt.split()) in output
            compared += 1
    assert compared >= 6
