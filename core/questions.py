"""Finds the real questions in a message, each with the options that are written after it.

The rules, which know English words and the punctuation of other scripts:

1. A sentence asks if it ends in a question mark, or begins as a request ("Tell me the fee.").
   Code and quoted text ask nothing.
2. A courtesy is no question. It has only words about the conversation itself, such as "Ready for
   the next one?", "Does that make sense?" or "Let me know if you need anything else."
3. A list under a question holds its options, with or without question marks, unless the items are
   questions of their own. So does a list under a line such as "I see three options:".
4. What only continues a question is an option too: "JSON?", "Or should it be CSV?". A bare "Which
   do you prefer?" after the options is part of the same question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import regex

from askfirst.core.text import OTHER_STOPS, QUESTION_MARKS, UNSPACED, bare_words, split_words

_MAX_OPTIONS_THAT_ARE_QUESTIONS = 6
"""A longer list of whole questions is a questionnaire, and not one question's options."""
_MAX_FRAGMENT_WORDS = 4

_CODE_OR_QUOTED = regex.compile(
    r"""```.*?``` | `[^`\n]*+`
    | (?<=\w[,:]?[ ]) (?: "[^"\n]*+" | “[^“”\n]*+” )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_CLOSERS = r"[*_)\"'”’»]*+"  # noqa: RUF001
_MARKER = r"(?:[-*•+]|[*_]*+\(?(?:\d{1,2}|[A-Za-z]|(?i:option [a-z\d]))[.):][*_]*+)"
_SENTENCE = regex.compile(
    rf"""(?P<marker>{_MARKER.replace(" ", "[ ]")}[ \t]++)?
    (?P<text>\S.*?(?:
        (?: [?!] | (?<!\.\w|\b(?:vs|etc)|[:,][ ]\w)\. ) {_CLOSERS} (?=\s|{UNSPACED})
        | [{OTHER_STOPS}፧]++ {_CLOSERS}
        | $
    ))""",
    regex.VERBOSE | regex.MULTILINE,
)
_LETTERS, _DIGITS = regex.compile(r"[A-Za-z]+"), regex.compile(r"\d+")
_QUESTION_END = regex.compile(rf"[{QUESTION_MARKS}]!?{_CLOSERS}$")

_WH = r"(?:what|which|who|whom|whose|when|where|why|how)\b"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|have|has|can|could|shall|should|will|would|may|must)"
_OPEN_QUESTION = regex.compile(rf"(?:\w+ )?{_WH}")
_WHOLE_QUESTION = regex.compile(rf"(?:\w+ )?{_WH}|{_AUXILIARY}(?:n t)? ")
_HAS_QUESTION_WORD = regex.compile(rf"\b(?:{_WH}|{_AUXILIARY} (?:i|we|you|it|the|they)\b)")
_REQUEST = regex.compile(
    r"(?:(?:now|next|first|also|and|so|please) )*"
    r"(?:(?:tell|give|show|send|walk) me|let me know(?! if)"
    r"|i (?:need|want|d like|would like) to know)\b"
    r"|please (?:confirm|specify|clarify|describe|explain|list|share|pick|choose|provide|paste)\b"
)
_LEAD_IN = regex.compile(r"(?<=^(?:Before (?:I|we)\b[^,:]*|\*\*[^*]+|Decision needed))[,:]")
_INTRODUCES_OPTIONS = regex.compile(r"\b(?:options|choices|alternatives|pick|choose)\b")
_CONTINUES = regex.compile(r"(?:or|for (?:example|instance)|e g|such as|like|maybe|perhaps)\b")
_CHANGES_TOPIC = regex.compile(r"(?:and|also|any|next|finally|lastly)\b")
_ASKS_TO_CHOOSE = regex.compile(
    r"(?:\w+ ){0,3}(?:which|what)(?: (?:one|option|of|these|those|them|do|would|should|you|i|we|is"
    r"|it|be|prefer|want|like|choose|pick|use|suits|works|fits|best|for|your|preference))*"
)

_ABOUT_THE_CONVERSATION = (
    r"(?:ready|next|another|more|other|else|further|questions?|ask(?:ing)?|answer(?:ing)?|things?"
    r"|continue|proceed|begin|start(?:ed)?|move|moving|carry|go on|going|ahead|dive|follow(?:ing)?"
    r"|ok|okay|alright|good|great|fair|sense|sounds?|clear|helps?|helpful|mind|thoughts|think"
    r"|moment|minute|sec|second|miss(?:ed|ing)?|forgot(?:ten)?|overlooked|thanks?|hi|hello|hey"
    r"|add|know|mention)"
)
_NAMES_NO_TOPIC = (
    rf"(?:{_AUXILIARY}|i|me|my|we|us|you|your|it|that|this|these|there|a|an|the|to|for|of|on|in"
    r"|with|if|and|so|or|all|any|anything|something|some|few|couple|one|two|three|last|final|quick"
    r"|just|now|far|still|before|up|go|get|got|keep|makes?|let|tell|share|cover"
    r"|check|clarify|clarifying|discuss|need|like|want|be|please|time for|good time|happy|works?"
    r"|looks?|seems?|today|topic|point|round|bit|right|am|s|d|ll|m|ve|re|t|haven|not)"
)
_COURTESY = regex.compile(
    rf"(?=.*\b{_ABOUT_THE_CONVERSATION}\b)"
    rf"(?:(?:{_NAMES_NO_TOPIC}|{_ABOUT_THE_CONVERSATION})\b ?)++"
    r"|(?:shall we|(?:are you )?(?:still )?(?:with me|there)(?: so far)?|(?:are you )?all set)"
    r"|how (?:are you(?: doing| today)?|s it going|(?:does|would) (?:that|this) (?:sound|look))"
    r"|what (?:do you think|else(?: \w+){0,4} (?:know|add)|else|(?:have|did|am) i miss\w*)"
)
_GREETING = regex.compile(r"^(?:Hi|Hello|Hey|Thanks) \p{Lu}\w+|, \p{Lu}\w+(?=\W*$)")
_LAST_CLAUSE = regex.compile(r"(?i)(?!.*\b(?:if|when|once|unless)\b).*(?:[,;—]| [-–] )(.*)")  # noqa: RUF001


@dataclass(frozen=True)
class FoundQuestion:
    text: str
    options: tuple[str, ...]
    """The options that the message gives, without their bullets or letters."""
    end: int
    """Where in the message the question and its options end."""


@dataclass(frozen=True)
class _Sentence:
    text: str
    words: str
    """Its bare words, without code or quoted text."""
    has_question_mark: bool
    is_request: bool
    marker: str
    """For the start of a list item, its indent and kind of marker, alike for the whole list."""
    line_marker: str
    """The marker with which its line begins."""
    starts_line: bool
    start: int
    end: int

    @property
    def asks(self) -> bool:
        introduces = self.text.rstrip("*_").endswith(":") and _OPEN_QUESTION.match(self.words)
        return bool(self.has_question_mark or introduces or self.is_request)


def find_questions(message: str) -> list[FoundQuestion]:
    """The questions of a message, in order. Empty if it asks nothing, or only courtesies."""
    sentences = list(_sentences(message))
    found: list[FoundQuestion] = []
    index = 0
    while index < len(sentences):
        head = sentences[index]
        index += 1
        asks = head.asks and not _is_courtesy(head)
        if not asks and not (head.text.endswith(":") and _INTRODUCES_OPTIONS.search(head.words)):
            continue
        if found and found[-1].options and _ASKS_TO_CHOOSE.fullmatch(head.words):
            found[-1] = FoundQuestion(found[-1].text, found[-1].options, head.end)
            continue
        groups = _listed_options(head, sentences, index) or _continuations(head, sentences, index)
        if asks or _is_asked_about(groups, sentences, index):
            index += sum(map(len, groups))
            options = tuple(" ".join(part.text for part in group) for group in groups)
            found.append(FoundQuestion(head.text, options, sentences[index - 1].end))
    return found


def without_courtesies(message: str) -> str:
    """The message without the courtesies that are put as questions or requests."""
    kept, start = [], 0
    for sentence in _sentences(message):
        if sentence.asks and _is_courtesy(sentence):
            kept.append(message[start : sentence.start])
            start = sentence.end
    return "".join([*kept, message[start:]]).strip()


def _sentences(message: str) -> Iterator[_Sentence]:
    masked = _CODE_OR_QUOTED.sub(lambda found: "x" * len(found[0]), message)
    previous_end, line_marker = 0, ""
    for found in _SENTENCE.finditer(masked):
        gap = masked[previous_end : found.start()]
        starts_line = not previous_end or "\n" in gap
        indent = gap.rpartition("\n")[2] if starts_line else ""
        kind = _LETTERS.sub("a", _DIGITS.sub("1", found["marker"] or "").strip())
        text, marker = found["text"].strip(), kind and indent + kind
        line_marker = marker if starts_line else line_marker
        yield _Sentence(
            text=message[found.start("text") : found.end()].strip(),
            words=bare_words(text),
            has_question_mark=bool(_QUESTION_END.search(text) and bare_words(text)),
            is_request=any(_REQUEST.match(bare_words(part)) for part in _LEAD_IN.split(text, 1)),
            marker=marker,
            line_marker=line_marker,
            starts_line=starts_line,
            start=found.start(),
            end=(previous_end := found.end()),
        )


def _is_courtesy(sentence: _Sentence) -> bool:
    """Thanks may come before it in the same sentence, so its last clause is tried too."""
    text = _GREETING.sub("", sentence.text)
    clause = _LAST_CLAUSE.match(text)
    last = bare_words(clause[1]) if clause else ""
    if last.count(" ") > 1 and not _CONTINUES.match(last) and _COURTESY.fullmatch(last):
        return True
    return bool(_COURTESY.fullmatch(bare_words(text)))


def _listed_options(
    head: _Sentence, sentences: Sequence[_Sentence], start: int
) -> list[list[_Sentence]]:
    """The sentences of each item in the list that begins at `start`, if it is a list of options."""
    items: list[list[_Sentence]] = []
    for index in range(start, len(sentences)):
        sentence = sentences[index]
        if sentence.marker and sentence.marker == (items[0][0] if items else sentence).marker:
            items.append([sentence])
        elif items and not sentence.starts_line and not sentence.asks:
            items[-1].append(sentence)
        else:
            break
    if not items or items[0][0].marker == head.line_marker:
        return []
    asking = [item[0].words for item in items if item[0].has_question_mark]
    whole = sum(bool(_WHOLE_QUESTION.match(words)) for words in asking)
    if any(map(_OPEN_QUESTION.match, asking)) or whole > _MAX_OPTIONS_THAT_ARE_QUESTIONS:
        return []
    return items


def _continuations(
    head: _Sentence, sentences: Sequence[_Sentence], start: int
) -> list[list[_Sentence]]:
    """The sentences from `start` on that only offer answers to the question."""
    in_english = _HAS_QUESTION_WORD.search(head.words) or _REQUEST.match(head.words)
    longest = min(_MAX_FRAGMENT_WORDS, len(split_words(head.words)) - 2)

    def continues(sentence: _Sentence) -> bool:
        if sentence.marker or not sentence.has_question_mark or _is_courtesy(sentence):
            return False
        if _CONTINUES.match(sentence.words):
            return True
        if any(p.match(sentence.words) for p in (_WHOLE_QUESTION, _CHANGES_TOPIC)):
            return False
        if _HAS_QUESTION_WORD.search(sentence.words):
            return False
        return bool(in_english) or len(split_words(sentence.words)) <= longest

    following = (sentences[index] for index in range(start, len(sentences)))
    return [[sentence] for sentence in takewhile(continues, following)]


def _is_asked_about(
    options: Sequence[Sequence[_Sentence]], sentences: Sequence[_Sentence], start: int
) -> bool:
    """Whether options that no question introduced are put to the reader, and not just reported."""
    end = start + sum(map(len, options))
    return bool(options) and (
        any(option[0].has_question_mark for option in options)
        or any(s.asks and _ASKS_TO_CHOOSE.fullmatch(s.words) for s in sentences[end : end + 1])
    )
