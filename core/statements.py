"""What a Markdown spec commits to: its sentences, less those that deny, hedge or ask."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from askfirst.core.patterns import VALUE, content_words, is_heap, matches, plain

_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[ap]\.m)(?<!\bmax)(?<!\bmin)(?<!\bvs)(?<!\bapprox)"
    r"([.?!][*_\"'\u201d\u2019)]*)\s+"
)
_REFERS_BACK = re.compile(r"\b(?:this|these|those|it|they|them|such|each (?:with|gets?|is))\b")
_CLAUSE_END = re.compile(r"[,;:()\u2014]\s|[()\u2014]| - | (?:but|and|so|because|instead) |$")
_DENIAL = re.compile(
    r"\b(?:(?:do|does|must|should|shall|will|need|is|are) not|never|no need|no requirement"
    r"|rather than|instead of)\b|\b(?:not|no|nor)\b(?P<bare>)"
)
_FALSEHOOD = re.compile(r"\b(?:not (?:true|the case)|false|wrong to say) that\b")
_OVERRULED = re.compile(
    r"\A\W*(?:(?:do not|don't|never) (?:follow|implement)|ignore|disregard) "
    r"the (?:rule|requirement):? [\"\u201c][^\"\u201d]*[\"\u201d]",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b(?:than|exceed\w*|before|after|until|unless|without|except|(?<!roll )over|under|above|below"
    r"|beyond|within|past|outside|if|when|only|forget|fail)\b"
)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|might be|could be|1 of the following|guess\w*|not sure"
    r"|(?:unclear|unknown|ask|confirm|decide|not know) (?:whether|if))\b"
    r"|(?:^|[;:] )whether (?!.*\bor\b.*,)"
)
_UNDECIDED = re.compile(r"\b(?:tb[cd]|to be (?:confirmed|decided|determined))\b")
_OUT = r"out of scope|outside (?:the |of )?scope|not in scope|non goals?"
_LATER = r"not (?:included|covered|doing)|will not do|future (?:work|ideas|enhancements)"
_OPEN = (
    r"(?:(?:open|outstanding|unresolved|remaining) (?:questions?|issues?|points?|items?)"
    r"|questions|unknowns|undecided|tb[cd]|to (?:be )?(?:confirm|decide|clarif)\w*)"
)
_TITLE = r"[\W\d]*(?:explicitly )?(?:{})(?: (?:for|in) [\w ]+| \(.*?\))?(?:[:.]| ; | - |$)"
_EXCLUDING = re.compile(_TITLE.format(f"{_OUT}|{_LATER}"))
_EXCLUDED = re.compile(rf"\b(?:is|are) (?:{_OUT})\W*$")
_ASKING = re.compile(_TITLE.format(_OPEN))
_EXCLUSION = re.compile(rf"\b(?:{_OUT}|left out|excluded|ignored|skipped|ineligible|gets? no)\b")
_CEILING = re.compile(r"\b(?:at most|exceed|maximum)")
_UNDOES_A_RULE = re.compile(r"appl|enforc|use|defer|postpon|roll|flag|reject|refus|exclud|skip")
_MEASURE = r"(?:sec|min|h(?:ou)?r|day|week|month|year|percent|pound|dollar|euro|cent|k[gm]|kilo)"
_LINK = r"(?:,? or |, | ?/ ?|-| to )"
_OPPOSITES = {
    "more|extra|bonus": (
        r"(?:reduc|cut|lower|decreas)\w* (?:\w+ ){0,3}by|subtract|deduct|minus",
        "less|fewer|lower|off|reduction",
    ),
    "less|fewer": (r"(?:increas|rais)\w* (?:\w+ ){0,3}by|add|plus", "more|extra|higher"),
    "early": ("late by", "late"),
    "late": ("early by", "early"),
}
"""For the word after a fact's value, what reverses it before the value and what after."""


@dataclass(frozen=True)
class Statement:
    quote: str
    """The spec's own words."""
    text: str
    """In plain form, after the heading, label or table header that it stands under."""
    excluded: bool = False
    """Whether the spec lists it as out of scope."""


def statements(spec: str) -> list[Statement]:
    tree = SyntaxTreeNode(_markdown().parse(spec))
    return [found for block in _blocks(tree, "", "") for found in _sentences(*block)]


def stated(
    patterns: Sequence[str], said: Sequence[Statement], fact: str
) -> Iterator[tuple[Statement, re.Match[str]]]:
    """Each place that asserts a pattern, with the match of the pattern's first part."""
    for pattern in patterns:
        for statement in said:
            found = matches(pattern, statement.text)
            if found and statement.excluded and not _rightly_excluded(pattern, found[0][0], fact):
                continue
            spans = [hit.span() for hits in found for hit in hits]
            firm = [[hit for hit in hits if not _denied(hit, spans, fact)] for hits in found]
            if firm and all(firm):
                for hit in firm[0]:
                    if not (_hedged(hit, spans) or _reversed(hit, fact)):
                        yield statement, hit


def _blocks(parent: SyntaxTreeNode, outer: str, section: str) -> Iterator[tuple[str, str, str]]:
    """Each paragraph or table row, after all the headings above it and the words that lead in."""
    heading = label = ""
    headings = {"": section}
    for node in parent.children:
        lead = " ; ".join(filter(None, (outer, heading, label)))
        if node.type == "heading":
            heading, label = node.children[0].content, ""
            headings = {tag: h for tag, h in headings.items() if tag < node.tag}
            headings[node.tag] = heading
            section = " ; ".join(filter(None, headings.values()))
            yield section, outer, heading
        elif node.type == "paragraph":
            text = node.children[0].content
            yield section, lead, text
            leads_in = text.rstrip("*_").endswith(":") or len(text.split()) <= 5
            label = _split(text)[-1] if text and (leads_in or parent.type == "list_item") else ""
        elif node.type == "table":
            header, *rows = (
                [cell.children[0].content for cell in row.children]
                for row in node.walk()
                if row.type == "tr"
            )
            yield from ((section, " | ".join([lead, *header]), " | ".join(row)) for row in rows)
        elif node.type in ("fence", "code_block"):
            yield from ((section, lead, line) for line in node.content.splitlines())
        else:
            yield from _blocks(node, lead, section)
            label = "" if node.type.endswith("_list") else label


def _sentences(section: str, lead: str, block: str) -> Iterator[Statement]:
    # One column that is headed "Out of scope" says nothing of the others.
    above = f"{section} ; {lead.split(' | ')[0]}".split(" ; ")
    titles = [plain(title) for title in above]
    lead = " ; ".join(text for text in map(plain, re.split(" [;|] ", lead)) if _asserts(text))
    previous = ""
    for quote in _split(block):
        own = plain(_OVERRULED.sub("", quote)).replace(" | ", " ; ")
        if not _asserts(own):
            continue
        joined = _REFERS_BACK.search(own) or len(previous.split()) <= 3
        sentence = " ; ".join(filter(None, (previous if joined else "", own)))
        previous = own
        if any(map(_ASKING.fullmatch, titles)) or _ASKING.match(sentence):
            continue
        listed = any(map(_EXCLUDING.fullmatch, titles)) or _EXCLUDING.match(sentence)
        text = " ; ".join(filter(None, (lead, "out of scope" if listed else "", sentence)))
        yield Statement(quote, text, excluded=bool(listed or _EXCLUDED.search(own)))


def _split(block: str) -> list[str]:
    return [part for part in _SENTENCE_END.sub("\\1\0", block).split("\0") if part]


def _asserts(text: str) -> bool:
    return not (text.endswith("?") or is_heap(text, 30) or _FALSEHOOD.search(text))


def _rightly_excluded(pattern: str, hit: re.Match[str], fact: str) -> bool:
    """Whether the fact is itself an exclusion, or a ceiling and only the excess is excluded."""
    if any(matches(part, "out of scope") for part in pattern.split(" & ")):
        return True
    excess = re.search(r"\b(?:over|above|beyond|than|exceeding) $", hit.string[: hit.start()])
    return bool(_EXCLUSION.search(plain(fact)) or (excess and _CEILING.search(plain(fact))))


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
        reached = len(gap) <= len(clause) and len(gap.split()) <= reach
        if reached and not wanted and not _sets_limit(clause, plain(fact)):
            return True
    return False


def _sets_limit(denied: str, fact: str) -> bool:
    """Of "late orders move after 5", "do not move after 5" is the reverse; "do not accept" not."""
    limits = set(_LIMIT.findall(denied))
    if not limits:
        return False
    if _DENIAL.search(fact) or limits - set(_LIMIT.findall(fact)):
        return True
    verb = next(iter(content_words(denied)), "")
    return not (_UNDOES_A_RULE.match(verb) or re.search(rf"\b{verb[:4]}", fact))


def _reversed(hit: re.Match[str], fact: str) -> bool:
    """Whether the value points the other way: 7 percent less, where the fact has 7 percent more."""
    before, after = hit.string[: hit.start()], hit.string[hit.end() :]
    return any(
        re.search(rf"\b(?:{leading}) $", before)
        or re.match(rf"(?: {_MEASURE}\w*)? (?:{trailing})\b", after)
        for way, (leading, trailing) in _OPPOSITES.items()
        if re.search(rf"\b{re.escape(hit[0])}(?: {_MEASURE}\w*)? (?:{way})\b", plain(fact))
    )


def _hedged(hit: re.Match[str], spans: Sequence[tuple[int, int]]) -> bool:
    before, onward = hit.string[: hit.start()], hit.string[hit.start() :]
    if _HEDGE.search(before) or _UNDECIDED.search(onward):
        return True
    if not (number := re.match(rf"({VALUE})( (?!or\b|to\b)[a-z]+)?", onward)):
        return False
    value, unit, after = number[1], number[2] or "", onward[number.end() :]
    asked = {hit.string[start:end] for start, end in spans} - {value}
    left = re.search(rf"({VALUE})({unit})?({_LINK})$", before)
    if left and left[1] not in asked:
        rest = "" if left[2] else onward[len(value) :]
        if _alternatives(left[1], left[3], value, rest):
            return True
    right = re.match(rf"(?!-\d+-)({_LINK})({VALUE}){unit}", after)
    if right and right[2] not in asked:
        return _alternatives(value, right[1], right[2], "" if unit else after[right.end() :])
    return False


def _alternatives(first: str, link: str, second: str, rest: str) -> bool:
    """Whether two linked values are tries at one quantity, and not a span or two quantities."""
    if (":" in first) != (":" in second):
        return False
    if link in ("-", " to "):
        if ":" in first:
            return abs(_minutes(second) - _minutes(first)) <= 120
        return float(first) != 0
    counts_another_thing = rf" (?!{_MEASURE}|or\b|and\b)[a-z]+ (?:per|an?|to|each|in|on)\b"
    return not (link == ", " and re.match(counts_another_thing, rest))


def _minutes(time: str) -> int:
    hours, minutes = time.split(":")
    return 60 * int(hours) + int(minutes)


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default").disable(["code", "reference", "inline"])
