"""What a Markdown spec states: its sentences, less what they deny, ask or guess."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from askfirst.core.patterns import Match, matches, matches_in_each
from askfirst.core.spelling import VALUE, content_words, is_heap, plain
from askfirst.core.text import OTHER_STOPS, QUESTION_MARKS, split_words

_MOST_CONTEXT = 300
"""Characters of a heading or lead-in that are read again with each sentence under it."""
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[ap]\.m)(?<!\bmax)(?<!\bmin)(?<!\bvs)(?<!\bapprox)"
    rf"([.?!][*_\"'\u201d\u2019)]*(?=\s)|[{OTHER_STOPS}])\s*"
)
_REFERS_BACK = re.compile(r"\b(?:this|these|those|it|they|them|such|each (?:with|gets?|is))\b")
_TITLE = r"[\W\d]*+(?:{})(?: (?:for|in) [\w ]+| \(.*?\))?(?:[:.]| ; | - |$)"
_OPEN_QUESTIONS = re.compile(_TITLE.format("(?:open |outstanding )?questions|open issues"))
_OUT_OF_SCOPE = re.compile(_TITLE.format("out of scope|not in scope|non goals?"))
_EXCLUSION = re.compile(r"\b(?:out of scope|left out|excluded|ignored|skipped|ineligible|gets? no)")
_UNDECIDED = re.compile(r"\b(?:tb[cd]|to be (?:confirmed|decided|determined))\b")
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|might be|could be|guess\w*|not sure"
    r"|(?:not true|not the case|false) that|(?:unclear|ask|confirm|decide) whether)\b"
    r"|(?:^|[;:] )whether (?![^;]{0,200},)"
)
_NEGATION = re.compile(
    r"\b(?:(?:do|does|must|should|shall|will|need|is|are) not|never|no need|rather than|instead of"
    r"|(?P<bare>not|no|nor))\b"
)
_WAIVER = re.compile(r" (?:required|needed|apply)\.?")
"""After "not", these negate what came before."""
_CLAUSE_END = re.compile(r"[,;:]\s|[()\u2014]| - | (?:but|and|so|because|instead) ")
_LIMIT = re.compile(
    r"\b(?:than|exceed\w*|before|after|until|unless|without|except|over|under|above|below"
    r"|beyond|within|past|outside|if|when|only)\b"
)
_CEILING = (
    r"at most|max(?:imum)?|cap(?:s|ped)?|ceiling|upper limit|limited to"
    r"|(?:not?|never|nobody) (?:\w+ ){0,2}(?:more than|exceeds?)"
)
_FLOOR = (
    r"at least|minimum|floor|lower limit|guarantee[ds]?|top(?:s|ped)? (?:\w+ )?up"
    r"|(?:not?|never|nobody) (?:\w+ ){0,2}(?:less|fewer) than"
)
_ALTERNATIVES = re.compile(
    rf"(?<![\d.:-])(?:{VALUE}( [a-z]+|)(?:(?:,? or |, | ?/ ?){VALUE}\1)+"
    r"|[1-9][\d.]*+(?:-| to )[\d.]++(?![:-]))"
)
"""Several values with one unit, or a range that does not start at zero."""


@dataclass(frozen=True)
class Statement:
    quote: str
    """One sentence or table row, in the spec's own words."""
    sentence: str
    """The same in plain form."""
    context: str
    """The heading, lead-in and table header that it stands under, in plain form."""
    text: str
    """What patterns are matched against: context and sentence, joined by ` ; `."""
    out_of_scope: bool


def statements(spec: str) -> list[Statement]:
    tree = SyntaxTreeNode(_markdown().parse(spec))
    found = (one for block in _blocks(tree, "", "") for one in _sentences(*block))
    return list(dict.fromkeys(found))


def stated(
    patterns: Sequence[str], said: Sequence[Statement], fact: str
) -> Iterator[tuple[Statement, Match]]:
    """Each statement that asserts one of a fact's patterns, with the match of its first part."""
    texts, fact = [statement.text for statement in said], plain(fact)
    for pattern in patterns:
        for statement, found in zip(said, matches_in_each(pattern, texts), strict=True):
            if not found or (statement.out_of_scope and not _may_exclude(statement, pattern, fact)):
                continue
            text = statement.text
            matched = {place for hits in found for hit in hits for place in range(*hit.span())}
            negated, guessed = _negated(text, matched, fact), _guessed(text, matched)
            firm = [[hit for hit in hits if hit.start() not in negated] for hits in found]
            value = next((hit for hit in firm[0] if hit.start() not in guessed), None)
            if value and all(firm) and not _is_the_opposite_limit(value, fact):
                yield statement, value


def _may_exclude(statement: Statement, pattern: str, fact: str) -> bool:
    """Whether the fact is itself an exclusion, or what is out of scope lies past a limit."""
    asks_to_omit = any(matches(part, "out of scope") for part in pattern.split(" & "))
    limits = set(_LIMIT.findall(statement.sentence)) - set(_LIMIT.findall(fact))
    return bool(asks_to_omit or _EXCLUSION.search(fact) or limits)


def _negated(text: str, matched: set[int], fact: str) -> set[int]:
    """The positions that a negation covers, unless the pattern matches that negation itself."""
    covered: set[int] = set()
    for negation in _NEGATION.finditer(text):
        start = negation.end()
        clause = _CLAUSE_END.split(text[start : start + 200], maxsplit=1)[0]
        if matched.isdisjoint(range(*negation.span())) and not _sets_a_limit(clause, fact):
            words = clause.split()[: 2 if negation["bare"] else 9]
            covered.update(range(start, start + 1 + len(" ".join(words))))
            if _WAIVER.fullmatch(clause) and not _NEGATION.search(fact):
                subject = _CLAUSE_END.split(text[max(start - 200, 0) : start])[-1]
                covered.update(range(start - len(subject), start))
    return covered


def _sets_a_limit(clause: str, fact: str) -> bool:
    """True of "not lost before 45 days", but not if the clause has the fact's verb and limit."""
    limits = set(_LIMIT.findall(clause))
    repeats_the_fact = limits <= set(_LIMIT.findall(fact)) and (
        next(content_words(clause), "")[:4] in fact
    )
    return bool(limits) and (not repeats_the_fact or bool(_NEGATION.search(fact)))


def _is_the_opposite_limit(value: Match, fact: str) -> bool:
    """Whether the spec makes a maximum of the fact's minimum, or a minimum of its maximum."""
    before = value.string[max(value.start() - 100, 0) : value.start()]
    after = value.string[value.end() : value.end() + 100]
    return value[0][:1].isdigit() and any(
        re.search(rf"\b(?:{wanted})\b", fact)
        and not re.search(rf"\b(?:{opposite})\b", fact)
        and not re.search(rf"\b(?:{wanted})\b", value.string)
        and (
            re.search(rf"(?<!\bno )\b(?:{opposite})(?: [a-z]+){{0,3}}(?::| ;)? $", before)
            or re.match(rf"\d*(?:[ /][a-z]+){{0,5}} (?<! no )(?:{opposite})\W*$", after)
        )
        for wanted, opposite in ((_FLOOR, _CEILING), (_CEILING, _FLOOR))
    )


def _guessed(text: str, matched: set[int]) -> set[int]:
    """The positions after "maybe", before "TBD", and among values that were not all asked for."""
    hedge, undecided = _HEDGE.search(text), _UNDECIDED.search(text)
    covered = set(range(hedge.end(), len(text))) if hedge else set()
    covered.update(range(undecided.start() if undecided else 0))
    for listed in _ALTERNATIVES.finditer(text):
        values = [listed.start() + value.start() for value in re.finditer(VALUE, listed[0])]
        only_a_comma = len(values) == 2 and ", " in listed[0] and " or " not in listed[0]
        if not only_a_comma and not matched.issuperset(values):
            covered.update(range(*listed.span()))
    return covered


def _blocks(parent: SyntaxTreeNode, outer: str, section: str) -> Iterator[tuple[str, str, str]]:
    """Each paragraph or table row, after all the headings above it and the words that lead in."""
    heading = label = ""
    headings = {"": section}
    for node in parent.children:
        lead = _joined(outer, heading, label)[-_MOST_CONTEXT:]
        if node.type == "heading":
            heading, label = node.children[0].content, ""
            headings = {tag: h for tag, h in headings.items() if tag < node.tag}
            headings[node.tag] = heading
            section = _joined(*headings.values())[-_MOST_CONTEXT:]
            yield section, outer, heading
            heading = heading[-_MOST_CONTEXT:]
        elif node.type == "paragraph":
            text = node.children[0].content
            yield section, lead, text
            leads_in = text.rstrip("*_").endswith((":", "\uff1a")) or len(split_words(text)) <= 5
            is_label = text and (leads_in or parent.type == "list_item")
            label = _split(text)[-1][-_MOST_CONTEXT:] if is_label else ""
        elif node.type == "table":
            header, *rows = (
                " | ".join(cell.children[0].content for cell in row.children)
                for row in node.walk()
                if row.type == "tr"
            )
            yield from ((section, f"{lead} | {header[:_MOST_CONTEXT]}", row) for row in rows)
        elif node.type in ("fence", "code_block"):
            yield from ((section, lead, line) for line in node.content.splitlines())
        else:
            yield from _blocks(node, lead, section)
            label = "" if node.type.endswith("_list") else label


def _sentences(section: str, lead: str, block: str) -> Iterator[Statement]:
    context, open_questions, under_out_of_scope = _context(section, lead)
    previous = ""
    for quote in [] if open_questions else _split(block):
        own = plain(quote).replace(" | ", " ; ")
        if not _asserts(own):
            continue
        continues = _REFERS_BACK.search(own) or len(split_words(previous)) <= 3
        sentence = _joined(previous if continues else "", own)
        previous = own
        if _OPEN_QUESTIONS.match(sentence):
            continue
        listed = under_out_of_scope or bool(_OUT_OF_SCOPE.match(sentence))
        text = _joined(context, "out of scope" if listed else "", sentence)
        out_of_scope = listed or own.rstrip(".").endswith("out of scope")
        yield Statement(quote, own, context, text, out_of_scope)


@lru_cache(maxsize=64)
def _context(section: str, lead: str) -> tuple[str, bool, bool]:
    """The lead in plain form, and whether its titles say "Open questions" and "Out of scope"."""
    # One column that is headed "Out of scope" says nothing of the others.
    titles = [plain(title) for title in _joined(section, lead.partition(" | ")[0]).split(" ; ")]
    return (
        _joined(*filter(_asserts, map(plain, re.split(" [;|] ", lead)))),
        any(map(_OPEN_QUESTIONS.fullmatch, titles)),
        any(map(_OUT_OF_SCOPE.fullmatch, titles)),
    )


def _split(block: str) -> list[str]:
    return [part for part in _SENTENCE_END.sub("\\1\0", block).split("\0") if part]


def _asserts(text: str) -> bool:
    return not (text.endswith(tuple(QUESTION_MARKS)) or is_heap(text, 30))


def _joined(*texts: str) -> str:
    return " ; ".join(filter(None, texts))


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default").disable(["code", "reference", "inline"])
