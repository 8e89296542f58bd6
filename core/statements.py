"""What a Markdown spec commits to: its sentences, less those that deny, hedge or ask."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from askfirst.core.patterns import is_heap, matches, plain

_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[ap]\.m)(?<!\bmax)(?<!\bmin)(?<!\bvs)(?<!\bapprox)"
    r"([.?!][*_\"'\u201d\u2019)]*)\s+"
)
_REFERS_BACK = re.compile(r"\b(?:this|these|those|it|they|them|such)\b")
_CLAUSE_END = re.compile(r"[,;:()\u2014]\s|[()\u2014]| - | (?:but|and|so|because|instead) |$")
_DENIAL = re.compile(
    r"\b(?:(?:do|does|must|should|shall|will|need|is|are) not|never|no need|no requirement"
    r"|rather than|instead of)\b|\b(?:not|no|nor)\b(?P<bare>)"
)
_FALSEHOOD = re.compile(r"\b(?:not (?:true|the case)|false|wrong to say) that\b")
_LIMIT = re.compile(
    r"\b(?:than|exceed\w*|before|after|until|unless|without|except|over|under|above|below|beyond"
    r"|within|past|outside|if|when|only|forget|fail)\b"
)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|might be|could be|1 of the following|guess\w*|not sure"
    r"|(?:unclear|unknown|ask|confirm|decide|not know) (?:whether|if))\b"
)
_UNDECIDED = re.compile(r"\b(?:tb[cd]|to be (?:confirmed|decided|determined))\b")


@dataclass(frozen=True)
class Statement:
    quote: str
    """The spec's own words."""
    text: str
    """In plain form, after the heading, label or table header that it stands under."""


def statements(spec: str) -> list[Statement]:
    tree = SyntaxTreeNode(_markdown().parse(spec))
    return [found for lead, block in _blocks(tree, "") for found in _sentences(lead, block)]


def stated(
    patterns: Sequence[str], said: Sequence[Statement], fact: str
) -> Iterator[tuple[Statement, re.Match[str]]]:
    """Each place that asserts a pattern, with the match of the pattern's first part."""
    for pattern in patterns:
        for statement in said:
            found = matches(pattern, statement.text)
            spans = [hit.span() for hits in found for hit in hits]
            firm = [[hit for hit in hits if not _denied(hit, spans, fact)] for hits in found]
            if firm and all(firm):
                yield from ((statement, hit) for hit in firm[0] if not _hedged(hit))


def _blocks(parent: SyntaxTreeNode, outer: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or table row, with the words that lead in to it."""
    heading = label = ""
    for node in parent.children:
        lead = " ; ".join(filter(None, (outer, heading, label)))
        if node.type == "heading":
            heading, label = node.children[0].content, ""
            yield outer, heading
        elif node.type == "paragraph":
            text = node.children[0].content
            yield lead, text
            leads_in = text.rstrip("*_").endswith(":") or len(text.split()) <= 5
            label = _split(text)[-1] if text and (leads_in or parent.type == "list_item") else ""
        elif node.type == "table":
            header, *rows = (
                [cell.children[0].content for cell in row.children]
                for row in node.walk()
                if row.type == "tr"
            )
            yield from ((" ; ".join([lead, *header]), " | ".join(row)) for row in rows)
        elif node.type in ("fence", "code_block"):
            yield from ((lead, line) for line in node.content.splitlines())
        else:
            yield from _blocks(node, lead)


def _sentences(lead: str, block: str) -> Iterator[Statement]:
    lead = " ; ".join(text for text in map(plain, lead.split(" ; ")) if _asserts(text))
    previous = ""
    for quote in _split(block):
        text = plain(quote).replace(" | ", " ; ")
        if not _asserts(text):
            continue
        joined = _REFERS_BACK.search(text) or len(previous.split()) <= 3
        yield Statement(quote, " ; ".join(filter(None, (lead, previous if joined else "", text))))
        previous = text


def _split(block: str) -> list[str]:
    return [part for part in _SENTENCE_END.sub("\\1\0", block).split("\0") if part]


def _asserts(text: str) -> bool:
    return not (text.endswith("?") or is_heap(text, 30) or _FALSEHOOD.search(text))


def _denied(hit: re.Match[str], spans: Sequence[tuple[int, int]], fact: str) -> bool:
    """A denial that the pattern itself asks for, or that only sets a limit, denies nothing."""
    text = hit.string
    if re.match(r"\w*(?: \w+)? (?:is|are|does) not (?:required|needed|apply)", text[hit.end() :]):
        return not any(start > hit.end() for start, _ in spans if text.startswith("not", start))
    for denial in _DENIAL.finditer(text, 0, hit.start()):
        clause = _CLAUSE_END.split(text[denial.end() :], maxsplit=1)[0]
        gap = text[denial.end() : hit.start()]
        reach = 8 if denial["bare"] is None else 1
        wanted = any(start < denial.end() and denial.start() < end for start, end in spans)
        if len(gap) <= len(clause) and len(gap.split()) <= reach and not wanted:
            own = plain(fact)
            reversed_limits = () if _DENIAL.search(own) else _LIMIT.findall(own)
            if all(limit in reversed_limits for limit in _LIMIT.findall(clause)):
                return True
    return False


def _hedged(hit: re.Match[str]) -> bool:
    before, onward = hit.string[: hit.start()], hit.string[hit.start() :]
    if _HEDGE.search(before) or _UNDECIDED.search(onward):
        return True
    if not (number := re.match(r"[\d.]+( (?!or\b|to\b)[a-z]+)?", onward)):
        return False
    unit = number[1] or ""
    return bool(
        re.search(rf"\d(?:{unit})?(?:,? or |, | ?/ ?|-| to )$", before)
        or re.match(rf"(?:,? or |, | ?/ ?|-(?!\d+-)| to )\d[\d.]*{unit}", onward[number.end() :])
    )


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default").disable(["code", "reference", "inline"])
