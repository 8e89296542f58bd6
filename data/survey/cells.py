"""When two cells say the same, and in what order a question's options stand."""

import re
import unicodedata
from collections.abc import Sequence

from askfirst.data.survey.scales import step

_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\ufeff]")
_NO_VALUE = re.compile(r"nan|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!)")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([,. ])\d{3}(\1\d{3})*(?!\d)")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(?P<exponent>e[-+]?\d{1,2})?")
_LEADING = re.compile(r"(?P<under><|under |less than |up to )?[^\w-]*(?P<number>-?\d+([.,]\d+)?)")
_STOCK = re.compile(
    r"yes|no|true|false|maybe|other|n/?a|not applicable|not sure|unsure|no (opinion|preference)"
    r"|(i )?(don'?t|do not) know|(i )?prefer not to (say|answer)|(none|all) of (the above|these)"
)


def tidy(cell: str) -> str:
    """The cell as it is shown, without stray spaces or a spreadsheet's way with numbers."""
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).split())
    folded = unicodedata.normalize("NFKC", text).casefold()
    if _NO_VALUE.fullmatch(folded):
        return ""
    if folded in ("true", "false"):
        return folded.title()
    if _THOUSANDS.fullmatch(folded) and " " in folded:
        return folded.replace(" ", "")
    if not (number := _NUMBER.fullmatch(folded)) or _THOUSANDS.fullmatch(folded):
        return text
    written = folded.replace(",", ".")
    # 3.10 stays apart from 3.1, since they may be versions.
    return re.sub(r"\.0+$", "", str(float(written)) if number["exponent"] else written)


def meaning(text: str) -> str:
    """Equal for tidy cells that differ only in how they were typed."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES)
    return folded.removesuffix(".") or folded


def filled(row: Sequence[str]) -> int:
    """How many of the row's cells are not empty."""
    return len(row) - row.count("")


def is_stock(option: str) -> bool:
    """Whether any question may offer it."""
    return bool(_STOCK.fullmatch(option))


def on_scale(option: str) -> bool:
    return step(option) is not None or bool(re.fullmatch(r"-?\d|10", option))


def place(option: str) -> tuple[int, float, str]:
    """Numbers by size, then the words of a scale from low to high, then the rest by alphabet.

    It looks at one option alone, so that the order says nothing of who chose what.
    """
    plain = _THOUSANDS.sub(lambda found: found[0].replace(found[1], ""), option)
    if found := _LEADING.match(plain):
        return 0, float(found["number"].replace(",", ".")) - 1e-6 * bool(found["under"]), option
    if (height := step(option)) is not None:
        return 1, height, option
    return 2, 0, unicodedata.normalize("NFD", option)
