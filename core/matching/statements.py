"""Splits a Markdown spec into statements, and finds those that assert a fact.

A statement does not assert what it negates, asks about, guesses at or puts out of scope.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from askfirst.core.matching.normalize import VALUE, content_words, is_keyword_list, plain
from askfirst.core.matching.patterns import Match, matches, matches_in_each
from askfirst.core.text import OTHER_STOPS, QUESTION_MARKS, split_words

_MAX_CONTEXT = 300
"""How many characters of a heading or lead-in are matched with each sentence under it."""
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[ap]\.m)(?<!\bmax)(?<!\bmin)(?<!\bvs)(?<!\bapprox)"
    rf"([.?!][*_\"'\u201d\u2019)]*(?=\s)|[{OTHER_STOPS}])\s*"
)
_REFERS_BACK = re.compile(r"\b(?:this|these|those|it|they|them|such|each (?:with|gets?|is))\b")
_TITLE = r"[\W\d]*+(?:\w+ly )?(?:{})(?: items| features)?(?: (?:for|in|with|by) [\w ]+)?\W*"
_TO_BE_DECIDED = r"tb[cd]|to be (?:confirmed|decided|determined)"
_OPEN_QUESTIONS = re.compile(
    _TITLE.format(
        r"(?:open|outstanding|unresolved|remaining) (?:question|issue|point|item)s?"
        rf"|questions (?:for|to) .*|unknowns|undecided|to (?:confirm|decide|clarify)"
        rf"|{_TO_BE_DECIDED}"
    )
)
_OUT_OF_SCOPE = re.compile(
    _TITLE.format(
        r"out(?:side)? (?:of |the )?scope|non goals?|not (?:in scope|included|covered|doing)"
        r"|will not do|future (?:work|ideas|enhancements)"
    )
)
_SETTLED = re.compile(
    _TITLE.format(r"(?:assumption|answer|decision|goal|requirement)s|(?:in )?scope|resolved")
)
_TITLE_PARTS = re.compile(r" and |[,/&(]")
_EXCLUSION = re.compile(r"\b(?:out of scope|left out|excluded|ignored|skipped|ineligible|gets? no)")
_UNDECIDED = re.compile(rf"\b(?:{_TO_BE_DECIDED})\b")
_HEDGE = re.compile(
    r"\b(?<!\bno )(?<!\bnot )(?<!\bnot a )"
    r"(?:maybe|perhaps|possibly|might be|could be|guess(?:e[sd]|ing)?|not sure|1 of the following"
    r"|(?:not true|not the case|false|no requirement) that"
    r"|(?:unclear|unknown|not known?|ask|confirm|decide) (?:whether|if))\b"
    r"|(?:^|[;:] )whether (?![^;]{0,200},)"
)
_NEGATION = re.compile(
    r"\b(?:(?:do|does|must|should|shall|will|need|is|are) not|never|no (?:need|requirement)"
    r"|rather than|instead of|(?P<bare>not|no|nor))\b(?! (?:forget|fail) )"
)
_CONDITION = re.compile(r"\b(?:(?:if|when|unless|whose) (?!.*\bthen\b).*|(?:who|that|which) )$")
"""A negation after these words is part of a rule's condition, and does not deny the rule."""
_WAIVER = re.compile(r" (?:required|needed|apply)\.?")
"""After "not", these negate what came before."""
_CLAUSE_END = re.compile(r"[,;:]\s|[()\u2014]| - | (?:but|and|so|because|instead) ")
_LIMIT = re.compile(
    r"\b(?:than|exceed\w*|before|after|until|unless|without|except|over|under|above|below"
    r"|beyond|within|past|outside|if|when|only)\b"
)
_NOT = r"(?:not?|never|nobody) (?:\w+ ){0,3}"
_MAXIMUM_WORDS = (
    r"at most|max(?:imum)?|cap(?:s|ped)?|ceiling|(?<!lower )limit(?:ed)?|or less|up to(?= \d| $)"
    rf"|{_NOT}(?:more than|exceeds?|above|over)"
)
_MINIMUM_WORDS = (
    rf"at least|minimum|floor|lower limit|guarantee[ds]?|or more"
    rf"|{_NOT}(?:(?:less|fewer) than|below|under)"
    r"|(?:top|bring|brought|rais|mak|made)\w* (?:\w+ ){0,3}up"
)
_OPENING_PHRASE = re.compile(r"\b(?:after|before|despite) (?:the|any) \w+ \w+")
"""In "after the bonus cap pay is 24", the cap is not on the value."""
_ALTERNATIVES = re.compile(
    rf"(?<![\d.:-]){VALUE}( [a-z]+|)"
    rf"(?:(?:, {VALUE}\1)+,? (?:and|or) {VALUE}\1|(?:(?:,? or |, | ?/ ?){VALUE}\1)+)"
)
"""Several values with one unit."""
_RANGE = re.compile(
    rf"(?:(between )|(?<![\d.:-]))(?P<low>(?>{VALUE}))(?P<unit> [a-z]+|)(?(1) and |(?:-| to ))"
    rf"(?P<high>(?>{VALUE}))(?P=unit)(?!-)"
)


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
    patterns: Sequence[str], candidates: Sequence[Statement], fact: str, conditions: bool = True
) -> Iterator[tuple[Statement, Match]]:
    """Each statement that asserts one of a fact's patterns, with the match of its first part.

    With `conditions`, "pupils who do not reach 90%" asserts "90%".
    """
    texts, fact = [statement.text for statement in candidates], plain(fact)
    for pattern in patterns:
        for statement, found in zip(candidates, matches_in_each(pattern, texts), strict=True):
            if not found or (statement.out_of_scope and not _may_exclude(statement, pattern, fact)):
                continue
            text = statement.text
            matched = {place for hits in found for hit in hits for place in range(*hit.span())}
            negated = _negated_positions(text, matched, fact, conditions)
            hedged = _hedged_positions(text, matched, fact)
            not_negated = [[hit for hit in hits if hit.start() not in negated] for hits in found]
            value = next((hit for hit in not_negated[0] if hit.start() not in hedged), None)
            if value and all(not_negated) and not _is_the_opposite_limit(value, fact):
                yield statement, value


def _may_exclude(statement: Statement, pattern: str, fact: str) -> bool:
    """Whether the fact is itself an exclusion, or what is out of scope lies past a limit."""
    asks_to_omit = any(matches(part, "out of scope") for part in pattern.split(" & "))
    limits = set(_LIMIT.findall(statement.sentence)) - set(_LIMIT.findall(fact))
    return bool(asks_to_omit or _EXCLUSION.search(fact) or limits)


def _negated_positions(text: str, matched: set[int], fact: str, conditions: bool) -> set[int]:
    """The positions that a negation covers, unless the pattern matches that negation itself."""
    covered: set[int] = set()
    for negation in _NEGATION.finditer(text):
        start = negation.end()
        clause = _CLAUSE_END.split(text[start : start + 200], maxsplit=1)[0]
        before = _CLAUSE_END.split(text[max(start - 200, 0) : negation.start()])[-1]
        if conditions and _CONDITION.search(before):
            continue
        if matched.isdisjoint(range(*negation.span())) and not _sets_a_limit(clause, fact):
            words = clause.split()[: 2 if negation["bare"] else 9]
            covered.update(range(start, start + 1 + len(" ".join(words))))
            if _WAIVER.fullmatch(clause) and not _NEGATION.search(fact):
                covered.update(range(negation.start() - len(before), start))
    return covered


def _sets_a_limit(clause: str, fact: str) -> bool:
    """Whether a negated clause sets a limit, as "not lost before 45 days" does.

    A clause that repeats the fact's own verb and limit denies the fact instead.
    """
    limits = set(_LIMIT.findall(clause))
    after_the_subject = re.split(" (?:is|are) ", fact, maxsplit=1)[-1]
    repeats_the_fact = limits <= set(_LIMIT.findall(fact)) and (
        next(content_words(clause), "")[:4] in after_the_subject
    )
    return bool(limits) and (not repeats_the_fact or bool(_NEGATION.search(fact)))


def _limit_words(fact: str) -> tuple[str, str] | None:
    """The patterns for the fact's sort of limit and for the opposite sort.

    None unless the fact sets only a minimum or only a maximum.
    """
    rest, minimums = re.subn(rf"\b(?:{_MINIMUM_WORDS})\b", "", fact)
    if bool(minimums) == bool(re.search(rf"\b(?:{_MAXIMUM_WORDS})\b", rest)):
        return None
    return (_MINIMUM_WORDS, _MAXIMUM_WORDS) if minimums else (_MAXIMUM_WORDS, _MINIMUM_WORDS)


def _is_the_opposite_limit(value: Match, fact: str) -> bool:
    """Whether the spec states the fact's minimum as a maximum, or its maximum as a minimum."""
    if not value[0][:1].isdigit() or not (words := _limit_words(fact)):
        return False
    wanted, opposite = words
    before = _OPENING_PHRASE.sub("", value.string[max(value.start() - 100, 0) : value.start()])
    after = value.string[value.end() : value.end() + 100]
    return not re.search(rf"\b(?:{wanted})\b", value.string) and bool(
        re.search(rf"(?<!\bno )\b(?:{opposite})(?: [a-z]+){{0,3}}(?::| ;)? $", before)
        or re.match(rf"\d*(?:[ /][a-z]+){{0,5}} (?<! no )(?:{opposite})\W*$", after)
    )


def _hedged_positions(text: str, matched: set[int], fact: str) -> set[int]:
    """The positions after "maybe", before "TBD", or in a list or range of possible values."""
    hedge, undecided = _HEDGE.search(text), _UNDECIDED.search(text)
    covered = set(range(hedge.end(), len(text))) if hedge else set()
    covered.update(range(undecided.start() if undecided else 0))
    for listed in _ALTERNATIVES.finditer(text):
        values = [listed.start() + value.start() for value in re.finditer(VALUE, listed[0])]
        only_a_comma = len(values) == 2 and ", " in listed[0] and " or " not in listed[0]
        if not only_a_comma and not matched.issuperset(values):
            covered.update(range(*listed.span()))
    for span in _RANGE.finditer(text):
        if not matched.issuperset((span.start("low"), span.start("high"))):
            covered.update(range(*span.span()) if _range_is_a_guess(span, fact) else ())
    return covered


def _range_is_a_guess(span: re.Match[str], fact: str) -> bool:
    """False if the range starts at zero or lasts over two hours, or if the fact is a maximum."""
    low, high = as_number(span["low"]), as_number(span["high"])
    if ":" in span[0]:
        return ":" in span["low"] and ":" in span["high"] and 0 < high - low <= 2
    return low > 0 and _limit_words(fact) != (_MAXIMUM_WORDS, _MINIMUM_WORDS)


def as_number(value: str) -> float:
    """The value as a number. A time of day such as 16:30 becomes hours: 16.5."""
    whole, _, minutes = value.partition(":")
    return float(whole) + float(minutes or 0) / 60


def _blocks(parent: SyntaxTreeNode, outer: str, section: str) -> Iterator[tuple[str, str, str]]:
    """Yields (section headings, lead-in, text) for each heading, paragraph and table row."""
    heading = label = ""
    headings = {"": section}
    for node in parent.children:
        lead = _joined(outer, heading, label)[-_MAX_CONTEXT:]
        if node.type == "heading":
            heading, label = node.children[0].content, ""
            headings = {tag: h for tag, h in headings.items() if tag < node.tag}
            headings[node.tag] = heading
            section = _joined(*headings.values())[-_MAX_CONTEXT:]
            yield section, outer, heading
            heading = heading[-_MAX_CONTEXT:]
        elif node.type == "paragraph":
            text = node.children[0].content
            yield section, lead, text
            leads_in = text.rstrip("*_").endswith((":", "\uff1a")) or len(split_words(text)) <= 5
            is_label = text and (leads_in or parent.type == "list_item")
            label = _split(text)[-1][-_MAX_CONTEXT:] if is_label else ""
        elif node.type == "table":
            header, *rows = (
                " | ".join(cell.children[0].content for cell in row.children)
                for row in node.walk()
                if row.type == "tr"
            )
            yield from ((section, f"{lead} | {header[:_MAX_CONTEXT]}", row) for row in rows)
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
        label, *labelled = re.split(": | ; | - ", sentence, maxsplit=1)
        if labelled and _is_titled(_OPEN_QUESTIONS, label):
            continue
        listed = under_out_of_scope or bool(labelled and _is_titled(_OUT_OF_SCOPE, label))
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
        any(_is_titled(_OPEN_QUESTIONS, title) for title in titles),
        any(_is_titled(_OUT_OF_SCOPE, title) for title in titles),
    )


def _is_titled(pattern: re.Pattern[str], title: str) -> bool:
    """True of "Open questions and risks", but not of "Assumptions and open questions"."""
    parts = _TITLE_PARTS.split(title)
    return any(map(pattern.fullmatch, parts)) and not any(map(_SETTLED.fullmatch, parts))


def _split(block: str) -> list[str]:
    return [part for part in _SENTENCE_END.sub("\\1\0", block).split("\0") if part]


def _asserts(text: str) -> bool:
    return not (text.endswith(tuple(QUESTION_MARKS)) or is_keyword_list(text, 30))


def _joined(*texts: str) -> str:
    return " ; ".join(filter(None, texts))


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default").disable(["code", "reference", "inline"])
