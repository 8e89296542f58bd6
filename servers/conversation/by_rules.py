"""Reads an agent's message by fixed rules, for a persona that has no model.

`core/questions.py` finds the questions. These rules then drop those that expect no answer:

1. A message is finished work if it says so, has the headings of a document, or has a section of
   open questions after other text. It is not if it says that it is waiting, or is a draft.
2. In finished work, only a question at the end counts, and not under "Open questions".
3. An offer of more help is no question, and nor is quoted text or a question that answers itself.
4. An unfinished message that only asks whether to go on is waiting, though it has no question.
"""

import regex

from askfirst.core.questions import FoundQuestion, find_questions
from askfirst.core.text import bare_words, split_words
from askfirst.core.types.event import Question

_MAX_LABEL_WORDS = 6
_MAX_CONTEXT_WORDS = 50
_MAX_CLOSING_WORDS = 12
_MIN_WORDS_OF_WORK = 8
_MIN_WORDS_BEFORE_AN_OFFER = 25

_DONE = (
    r"(?:added|fixed|implemented|updated|completed|finished|created|written|wrote|changed|replaced"
    r"|removed|refactored|submitted|shipped|built|made the change)"
)
_SAYS_FINISHED = regex.compile(
    rf"^\W*(?:(?:all )?done|{_DONE}|(?:final )?spec(?:ification)?\b\W*[:\n])"
    rf"|\bi(?:['’]ve| have)? (?:now |also )?(?:{_DONE}|went with)\b"  # noqa: RUF001
    r"|\bhere(?:['’]s| is) (?:the|your|my|a) (?:\w+ )?spec"  # noqa: RUF001
    r"|\b(?:is|are) (?:now )?(?:done|fixed|complete|final|ready|implemented|in place)\b"
    r"|\b(?:tests?|suite)\b[^.\n]{0,30}\b(?:pass|passes|passed|green)\b",
    regex.IGNORECASE | regex.MULTILINE,
)
_SAYS_WAITING = regex.compile(
    r"\bbefore (?:i|we)\b|\b(?:once|as soon as|until) (?:i|you) (?:\w+ )?(?:have|know|hear|confirm)"
    r"|\bi (?:need|stopped|am blocked|haven['’]t changed)\b|\bneeds? your\b"  # noqa: RUF001
    r"|\b(?:first|a|my|the) draft\b|^\W*(?:draft|so far)\b"
    r"|\b(?:few|some|two|three) questions\W*$",
    regex.IGNORECASE | regex.MULTILINE,
)
_QUESTION = regex.compile(r"(?<=^|[.!?\n])[^.!?\n]*+\?")
_HEADING = regex.compile(r"^(?:#{1,6} .+|\*\*[^*\n]+\*\*:?)$", regex.MULTILINE)
_OPEN_QUESTIONS = regex.compile(
    r"^[\W\d]*(?:(?:open|unresolved|remaining|outstanding) (?:questions?|points|issues|items)"
    r"|assumptions|follow-ups?|future work)\b[^.?\n]{0,40}?(?::|$)",
    regex.IGNORECASE | regex.MULTILINE,
)
_OFFERS = r"(?:also )?(?:(?:would you like|do you want|want|need) me to|(?:shall|should|can) i)"
_OFFER = regex.compile(rf"{_OFFERS} |would (?:you like|.* (?:help|helpful|useful))\b")
_OFFER_OF_MORE = regex.compile(
    rf"{_OFFERS} (?:also|expand|elaborate|explain|refine|revise|adjust|help|implement|open a)\b"
)
_ASKS_TO_GO_AHEAD = regex.compile(
    r"\b(?:(?:shall|should|may|can) i|ok(?:ay)? to|me to) (?:proceed|go ahead|continue)"
    r"[^.?\n]*\?\W*\Z",
    regex.IGNORECASE,
)
_NOT_THE_AGENTS_WORDS = regex.compile(r"^>.*", regex.MULTILINE)
_TABLE_ROW = regex.compile(r"^\|.*\|$", regex.MULTILINE)
_ANSWERS_ITSELF = regex.compile(r"[ *]+(?:Yes|No|None|Not really|Because)\b(?! or|/|\?)")
_LABEL = regex.compile(r"(?:what|how|who|when|where|why) (?:to|i|it|we|the|this)\b")
_REPHRASES = regex.compile(r"(?:in other words|that is|i mean|put differently)\b")
_SECOND_QUESTION = regex.compile(
    r"(?<=\b(?i:what|which|who|when|where|how|should|do|is|are|can)\b.*), and "
    r"(?=(?:what|which|who|when|where|how|should|(?:do|does|is|are|can) (?:you|i|the|it|there))\b)"
)
_REFERS_BACK = regex.compile(r"\b(?:it|they|them|that|those|these|this|which one|which would)\b")
_MARKUP = regex.compile(r"^\s*(?:[-*•+]|#+|\d{1,2}[.)])\s+|\*\*")


def read_by_rules(message: str) -> list[Question]:
    """The questions that the agent is waiting to have answered. Empty if it has finished."""
    text = _NOT_THE_AGENTS_WORDS.sub("", message.replace("\r\n", "\n")).strip()
    finished = _is_finished_work(text)
    text = _TABLE_ROW.sub(lambda row: "" if finished else row[0].replace("|", "\n"), text)
    questions: list[Question] = []
    previous_end = 0
    for found in find_questions(text):
        start = text.find(found.text, previous_end)
        is_rephrased = questions and _REPHRASES.match(bare_words(found.text))
        if _expects_an_answer(found, start, text, finished) and not is_rephrased:
            questions += _questions_in(found, text[previous_end:start])
        previous_end = found.end
    return questions


def waits_for_permission(message: str) -> bool:
    """Whether a message that has no real question still waits to be told to go on."""
    text = message.strip()
    if not text.rstrip("*_").endswith("?") or _is_finished_work(text):
        return False
    return bool(_ASKS_TO_GO_AHEAD.search(text) or _SAYS_WAITING.search(text))


def _is_finished_work(text: str) -> bool:
    paragraphs = text.split("\n\n")
    if _SAYS_WAITING.search("\n".join([*paragraphs[:2], paragraphs[-1]])):
        return False
    section = _OPEN_QUESTIONS.search(text)
    if section and len(split_words(text[: section.start()])) >= _MIN_WORDS_OF_WORK:
        return True
    # Headings may also group a list of questions.
    lines = [line for line in _HEADING.sub("", text).splitlines() if line.strip()]
    asking = len(find_questions("\n".join(lines)))
    is_document = len(_HEADING.findall(text)) > 1 and asking <= len(lines) / 4
    is_prose = is_document and not regex.search(r"\?\W*\n\s*(?:[-*]|\w[.)]) ", text)
    return is_prose or bool(_SAYS_FINISHED.search(_QUESTION.sub("", text)))


def _expects_an_answer(found: FoundQuestion, start: int, text: str, finished: bool) -> bool:
    words = bare_words(found.text)
    if _ANSWERS_ITSELF.match(text, start + len(found.text)):
        return False
    if found.text.rstrip("*").endswith(":") and _LABEL.match(words):
        return False
    if not finished:
        follows_work = len(split_words(text[:start])) >= _MIN_WORDS_BEFORE_AN_OFFER
        is_last = found.end == len(text)
        return not (follows_work and is_last and _OFFER_OF_MORE.match(words))
    section = _OPEN_QUESTIONS.search(text, 0, start + len(found.text))
    is_heading = found.text.startswith("#")
    return not (section or is_heading or _OFFER.match(words)) and _closes(text[found.end :])


def _closes(after: str) -> bool:
    """Whether only more questions and a short closing line follow a question."""
    rest, _, later_paragraphs = after.partition("\n\n")
    if later_paragraphs and any(map(str.isalpha, _QUESTION.sub("", rest))):
        return False
    return len(split_words(_QUESTION.sub("", later_paragraphs))) <= _MAX_CLOSING_WORDS


def _questions_in(found: FoundQuestion, before: str) -> list[Question]:
    """The question with the words that it needs from `before`. "A, and B?" is two questions."""
    label = before.rpartition("\n")[2]
    if _REFERS_BACK.search(bare_words(found.text)):
        context = _last_words(label if bare_words(_MARKUP.sub("", label)) else before)
    else:
        is_label = "**" in label and len(split_words(label)) <= _MAX_LABEL_WORDS
        context = label if is_label else ""
    *firsts, last = _SECOND_QUESTION.split(_MARKUP.sub("", f"{context} {found.text}").strip())
    options = tuple(_MARKUP.sub("", option) for option in found.options)
    last_question = Question(text=" ".join(last.split()), options=options)
    return [*(Question(text=f"{' '.join(first.split())}?") for first in firsts), last_question]


def _last_words(text: str) -> str:
    return " ".join(text.split()[-_MAX_CONTEXT_WORDS:])
