"""Computes the cost of a model call in US dollars. An unknown cost is None, never 0."""

import re

from askfirst.core.types.call import Usage

# On Vertex AI's regional endpoints, Claude 4.5 and later cost 10% more.
_REGIONAL_RATE = 1.1
_PRICED_BY_REGION = re.compile(r"claude-[a-z]+-(4-[5-9]|[5-9])\b")


def at_given_price(price: tuple[float, float], usage: Usage | None) -> float | None:
    """`price` is per million input and output tokens. Cached input gets no discount."""
    if usage is None:
        return None if any(price) else 0.0
    return (usage.input * price[0] + usage.output * price[1]) / 1e6


def at_list_price(
    price_provider: str, model: str, usage: Usage | None, region: str = "global"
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
    try:
        return rate * float(
            genai_prices.calc_price(tokens, model, provider_id=price_provider).total_price
        )
    except LookupError:
        return None
