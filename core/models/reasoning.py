"""Separates a model's reasoning from its answer, where a server leaves both in the reply's text.

Open models mark reasoning with special tokens, such as <think>. A token that a reply only mentions,
in code, in quotes or within a sentence, is not treated as a marker.
"""

from functools import cache

import regex

from askfirst.core.models.json_replies import is_json

_CHANNEL = r"(?:<\|start\|>\s?)?(?:assistant\s?)?<\|channel\|>\s?"
_MESSAGE = r"(?:[^<\n]{0,80}<\|constrain\|>)?[^<\n]{0,80}\n?<\|message\|>"
_FORMATS = [
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    (r"<\|think(?:ing)?\|>", r"<\|/think(?:ing)?\|>"),
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"<(?:seed|mm):think>", r"</(?:seed|mm):think>"),  # Seed, MiniMax
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (
        r"\AHere are my reasoning steps:(?=(?s:.*)\[BEGIN FINAL)",
        r"\[BEGIN FINAL RESPONSE\]",
    ),  # Apriel
]
"""Pairs of opening and closing markers. The opening one may be in the chat template, not the reply.
"""
_REASONING_TAGS = (r"<reasoning>", r"</reasoning>")
"""No chat template writes this opening tag, so the closing tag alone is ordinary text."""
_THINK = "think|thinking|thought"
# A spec about reasoning models may name the tags: as code, in quotes or inside a sentence.
_TAG = r"""(?ix) `</?(?:{0})>[^`\n]*` | "</?(?:{0})>"
    | (?<=\w[ ]) <(?:{0})> (?:[ .…]*|[ ]and[ ]) </(?:{0})>
    | (?<=\w[ ]) </?(?:{0})> (?=[ ](?:tag|block|token|marker|section)s?\b|[,.]\s)
    | <(?P<slash>/?)(?:{0})>"""

_MAX_BLOCKS = 20
_MAX_JSON_CHECKS = 200
"""Each JSON check may read the whole reply, so this limit avoids quadratic time."""
_CODE = r"(?m:^ *```(?s:.*?)(?:^ *```|\Z))|`[^`\n]+`"
_FIRST_TOKEN = regex.compile(r"<\|(?:START_RESPONSE|START_TEXT|begin_of_solution|begin_of_box)\|>")
_LAST_TOKENS = regex.compile(
    r"""(?: (?: <[|\uff5c][\w\u2581]+[|\uff5c]> | <end_of_turn> | <turn\|> | <(?:seed:)?eos>
            | \[\|endofturn\|\] | \[END[ ]FINAL[ ]RESPONSE\] | (?<!<s>(?s:.*))</s> ) \s* ){1,10}""",
    regex.VERBOSE | regex.REVERSE,
)
_ANSWER = regex.compile(r"<(answer|response)>(.*)</\1>", regex.DOTALL)
_compiled = cache(regex.compile)
"""A lookup in `regex`'s own cache is slow, and every reply needs dozens."""


def split_reasoning(text: str, from_persona: bool = False) -> tuple[str, str]:
    """Return the answer and the reasoning. Markers inside a JSON reply are left in place.

    A `<reasoning>` tag after the start of the reply is also left in place, unless `from_persona` is
    set.
    """
    whole_json = is_json(text)
    if whole_json and "<" not in text:
        return text.strip(), ""
    reply = text
    blocks: list[str] = []
    if not whole_json:
        reply, blocks = _split_channels(text.strip())
        reply, marked = _split_markers(reply)
        blocks += marked
    reply, tagged = _split_tags(reply, f"{_THINK}|reasoning" if from_persona else _THINK)
    reasoning = "\n\n".join(filter(None, map(str.strip, blocks + tagged)))
    return _without_control_tokens(reply, bool(reasoning)), reasoning


def _split_channels(text: str) -> tuple[str, list[str]]:
    """Split a gpt-oss reply into its answer and its other messages.

    The answer is the last `final` message, or else a closing `commentary`, or else unmarked text.
    """
    messages = []
    pattern, channel, position = _header_pattern(text), "", 0
    while header := _marker(pattern, text, position, in_reasoning=channel not in ("", "final")):
        messages.append((channel, text[position : header.start()]))
        channel, position = header["channel"], header.end()
    if not messages:
        return text, []
    last, _, unmarked = text[position:].partition("<|end|>")
    messages.append((channel, text[position:] if channel == "final" else last))
    if channel != "final" and not unmarked.lstrip().startswith("<|"):
        messages.append(("", unmarked))
    bodies = [body.strip().removesuffix("<|end|>").strip() for _, body in messages]
    for wanted in ("final", "commentary" if channel == "commentary" else "", ""):
        for place in reversed(range(len(messages))):
            if messages[place][0] == wanted and (bodies[place] or wanted == "final"):
                return bodies.pop(place), bodies
    return "", bodies


def _header_pattern(reply: str) -> str:
    """Matches the header of each message in this reply from gpt-oss.

    If the server strips special tokens, a header is plain words, such as `assistantfinal`. Unless
    the reply starts with one, only `final` counts, and not as the start of a longer word.
    """
    plain = r"(?P<channel>final)(?=json|\P{Ll})"
    if reply.startswith(("assistant", "analysis", "commentary", "final")):
        plain = r"(?P<channel>analysis|commentary|final)"
    return (
        rf"(?:{_CHANNEL}|\A)(?P<channel>analysis|commentary|final){_MESSAGE}"
        rf"|{_CHANNEL}(?P<channel>final)"
        rf"|assistant{plain}(?: to=[\w.]+)?(?: ?json(?=\s*[{{\[]))?"
        r"""|\A(?P<channel>analysis|final)"""
        r"""(?=(?s:.*)(?<![`"']|\w )assistant(?:analysis|commentary|final))"""
    )


def _split_markers(reply: str) -> tuple[str, list[str]]:
    blocks: list[str] = []
    while len(blocks) < _MAX_BLOCKS and (split := _opened_block(reply)):
        reply, block = split
        blocks.append(block)
    for opener, closer in [] if blocks else _FORMATS:
        closed = _marker(closer, reply, 0, in_reasoning=False)
        if closed and not regex.search(opener, reply[: closed.start()]):
            return reply[closed.end() :].strip(), [reply[: closed.start()]]
    return reply, blocks


def _split_tags(text: str, names: str) -> tuple[str, list[str]]:
    reply: list[str] = []
    reasoning: list[str] = []
    position, inside = 0, False
    for tag in _compiled(_TAG.format(names)).finditer(text):
        if tag["slash"] is None:
            continue
        if not inside and len(reasoning) < _MAX_JSON_CHECKS and is_json(text[position:]):
            break
        (reasoning if inside else reply).append(text[position : tag.start()])
        if tag["slash"] and not inside:
            # The chat template opened the tag, so everything so far was reasoning.
            reasoning += reply
            reply = []
        position, inside = tag.end(), not tag["slash"]
    (reasoning if inside else reply).append(text[position:])
    return "".join(reply).strip(), reasoning


def _without_control_tokens(reply: str, reasoned: bool) -> str:
    """Strip special tokens from both ends of the reply, such as an end-of-turn token."""
    if first := _FIRST_TOKEN.match(reply):
        reply = reply[first.end() :]
    last = _LAST_TOKENS.match(reply)
    if last and not regex.match(r"(?r)[\w:,-] ", reply[: last.start()]):
        reply = reply[: last.start()]
    wrapped = _ANSWER.fullmatch(reply.strip()) if reasoned else None
    return (wrapped[2] if wrapped else reply).strip()


def _opened_block(text: str) -> tuple[str, str] | None:
    for opener, closer in (*_FORMATS, _REASONING_TAGS):
        if opened := _compiled(opener).match(text):
            if closed := _marker(closer, text, opened.end(), in_reasoning=True):
                return text[closed.end() :].strip(), text[opened.end() : closed.start()]
            return None if _is_a_word(opened) else ("", text[opened.end() :])
    return None


def _marker(token: str, text: str, start: int, in_reasoning: bool) -> regex.Match[str] | None:
    """The next unquoted `token`. Outside reasoning, also skip those in code or in a sentence."""
    skipped = rf"""(?P<quote>[`"'])(?:{token})(?P=quote)""" + ("" if in_reasoning else f"|{_CODE}")
    found = _compiled(rf"{skipped}|(?P<token>{token})").finditer(text, pos=start)
    return next((m for m in found if m["token"] and (in_reasoning or not _is_a_word(m))), None)


def _is_a_word(token: regex.Match[str]) -> bool:
    """Whether the token is part of a sentence, as in: Cut the text at [/THINK] first."""
    before, after = token.string[: token.start()], token.string[token.end() :]
    if before.rstrip().endswith("<|end|>") or (not before and "<|end|>" in after):
        return False
    follows_a_word = regex.match(r"(?r)[\w,:|-] |[(\u201c\u2026]|\.\.\.", before)
    return bool(follows_a_word or regex.match(r"[,.:;)]|[ ](?:\p{Ll}|[|(-])", after))
