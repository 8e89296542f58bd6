"""Reads the price table: what a call costs in US dollars, and which models are rerouted.

An unknown cost is None, never 0.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

from askfirst.core.models.identity import bare_name
from askfirst.core.types.call import Usage

# On Vertex AI's regional endpoints, Claude 4.5 and later cost 10% more.
_REGIONAL_RATE = 1.1
_PRICED_BY_REGION = re.compile(r"claude-[a-z]+-(4-[5-9]|[5-9])\b")
_REROUTED = re.compile(
    r"rout(?:es|ed) `?(?P<model>[\w.-]+)`?(?: requests)? to `?(?P<target>[\w. -]+?)"
    r"(?= and |\s?[(,;:`]|\.?$)"
)


@dataclass(frozen=True)
class Rerouting:
    """A provider answers the requests for one model with another model."""

    model: str
    target: str
    start: date | None
    spares_vertex: bool

    @property
    def has_begun(self) -> bool:
        return not self.start or self.start <= datetime.now(UTC).date()


@cache
def rerouting(name: str) -> Rerouting | None:
    """What the price table says, for a name in any form that askfirst or an agent CLI takes.

    The table has no field for this, so it is read from the comment on the model's price.
    """
    import genai_prices

    head, *url = re.split(r"@(?=\w+://)", name, maxsplit=1)
    try:
        entry = genai_prices.calc_price(
            genai_prices.Usage(), bare_name(head), provider_api_url=url[0] if url else None
        ).model
    except LookupError:
        return None
    comment = entry.price_comments or ""
    spares_vertex = bool(re.search(r"Vertex AI[^.]* (unaffected|not affected)", comment))
    if spares_vertex and "vertex" in head.rpartition("/")[0]:
        return None
    for sentence in re.split(r"(?<=[.;]) ", comment):
        if (found := _REROUTED.search(sentence)) and entry.is_match(found["model"]):
            day = re.search(r"\b\d{4}-\d\d-\d\d\b", sentence[: found.start()])
            start = date.fromisoformat(day[0]) if day else None
            return Rerouting(found["model"], found["target"], start, spares_vertex)
    return None


def at_given_price(price: tuple[float, float], usage: Usage | None) -> float | None:
    """`price` is per million input and output tokens. Cached input gets no discount."""
    if usage is None:
        return None if any(price) else 0.0
    return (usage.input * price[0] + usage.output * price[1]) / 1e6


def at_list_price(
    price_provider: str,
    model: str,
    usage: Usage | None,
    region: str = "global",
    *,
    on_vertex: bool = False,
) -> float | None:
    """The cost according to the price table bundled with genai-prices. Nothing is downloaded."""
    if usage is None:
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    rate = _REGIONAL_RATE if region != "global" and _PRICED_BY_REGION.match(model) else 1
    when = _before_rerouting(model) if on_vertex else None
    try:
        price = genai_prices.calc_price(
            tokens, model, provider_id=price_provider, genai_request_timestamp=when
        )
    except LookupError:
        return None
    return rate * float(price.total_price)


def _before_rerouting(model: str) -> datetime | None:
    """The last day on which the table had the model's own price, if Vertex AI still charges it."""
    route = rerouting(model)
    if route and route.spares_vertex and route.start and route.has_begun:
        return datetime.combine(route.start - timedelta(days=1), time(), UTC)
    return None
