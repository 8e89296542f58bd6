"""Sets apart the reasoning that open models mark with tokens of their own, if a server left it in.

A reply may also only mention such a token: as code, in quotes, or as a word of a sentence.
"""

import regex

_CHANNEL = r"(?:<\|start\|>\s?)?(?:assistant\s?)?<\|channel\|>\s?"
_MESSAGE = r"(?:[^<\n]{0,80}<\|constrain\|>)?[^<\n]{0,80}\n?<\|message\|>"
_ANALYSIS = rf"(?:{_CHANNEL})?(?:analysis|commentary){_MESSAGE}"
_FORMATS = [
    (_ANALYSIS, rf"{_CHANNEL}final(?:{_MESSAGE})?"),  # gpt-oss
    (  # gpt-oss, from a server that strips special tokens
        r"""\A(?:assistant)?analysis(?=\p{Lu}|(?s:.*)(?<![`"']|\w )assistantfinal)""",
        r"assistantfinal(?: ?json(?=\s*[{\[]))?",
    ),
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
    (r"<reasoning>", r"</reasoning>"),
]
"""What opens the reasoning and what closes it. A chat template may have written the opening."""
_WITHOUT_A_FINAL_CHANNEL = rf"{_CHANNEL}commentary{_MESSAGE}(?=\s*\{{)|<\|end\|>(?!\s*<\|)"
"""What else comes before an answer of gpt-oss."""

_MOST_BLOCKS = 20
_CODE = r"(?m:^ *```(?s:.*?)(?:^ *```|\Z))|`[^`\n]+`"
_FIRST_TOKEN = regex.compile(r"<\|(?:START_RESPONSE|START_TEXT|begin_of_solution|begin_of_box)\|>")
_LAST_TOKENS = regex.compile(
    r"""(?: (?: <[|\uff5c][\w\u2581]+[|\uff5c]> | <end_of_turn> | <turn\|> | <(?:seed:)?eos>
            | \[\|endofturn\|\] | \[END[ ]FINAL[ ]RESPONSE\] | (?<!<s>(?s:.*))</s> ) \s* ){1,10}""",
    regex.VERBOSE | regex.REVERSE,
)
_ANSWER = regex.compile(r"<(answer|response)>(.*)</\1>", regex.DOTALL)


def split_marked_reasoning(text: str) -> tuple[str, str]:
    """The reply proper, and the reasoning that came before it."""
    reply = text.strip()
    blocks: list[str] = []
    while len(blocks) < _MOST_BLOCKS and (split := _opened_block(reply)):
        reply, block = split
        blocks.append(block)
    return (reply, "\n\n".join(filter(None, blocks))) if blocks else _unopened_block(reply)


def without_control_tokens(reply: str, reasoned: bool) -> str:
    """Without the tokens around it, such as the one that ends a model's turn."""
    if first := _FIRST_TOKEN.match(reply):
        reply = reply[first.end() :]
    last = _LAST_TOKENS.match(reply)
    if last and not regex.match(r"(?r)[\w:,-] ", reply[: last.start()]):
        reply = reply[: last.start()]
    wrapped = _ANSWER.fullmatch(reply.strip()) if reasoned else None
    return (wrapped[2] if wrapped else reply).strip()


def _opened_block(text: str) -> tuple[str, str] | None:
    for opener, closer in _FORMATS:
        if opened := regex.match(opener, text):
            rest = text[opened.end() :]
            closed = _unquoted(closer, rest)
            if not closed and opener == _ANALYSIS:
                closed = _unquoted(_WITHOUT_A_FINAL_CHANNEL, rest)
            if closed:
                return _split_at(closed)
            return None if _is_a_word(opened) else ("", _without_channels(rest))
    return None


def _unopened_block(text: str) -> tuple[str, str]:
    for opener, closer in _FORMATS:
        closed = _unquoted(closer, text, skip=_CODE)
        if closed and not _is_a_word(closed) and not regex.search(opener, text[: closed.start()]):
            return _split_at(closed)
    return text, ""


def _unquoted(token: str, text: str, skip: str = "(?!)") -> regex.Match[str] | None:
    quoted = rf"""(?P<quote>[`"'])(?:{token})(?P=quote)"""
    found = regex.finditer(rf"{skip}|{quoted}|(?P<token>{token})", text)
    return next((match for match in found if match["token"]), None)


def _is_a_word(token: regex.Match[str]) -> bool:
    """Whether it stands within a sentence, as in: Cut the text at [/THINK] first."""
    before, after = token.string[: token.start()], token.string[token.end() :]
    follows_a_word = regex.match(r"(?r)[\w,:|-] |[(\u201c\u2026]|\.\.\.", before)
    return bool(follows_a_word or regex.match(r"[,.:;)]|[ ](?:\p{Ll}|[|(-])", after))


def _split_at(closer: regex.Match[str]) -> tuple[str, str]:
    text = closer.string
    return text[closer.end() :].strip(), _without_channels(text[: closer.start()])


def _without_channels(reasoning: str) -> str:
    between = rf"{_CHANNEL}\w+{_MESSAGE}|<\|end\|>|assistant(?:analysis|commentary)"
    return "\n\n".join(filter(None, map(str.strip, regex.split(between, reasoning))))
