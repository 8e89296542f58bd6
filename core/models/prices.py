"""What a call cost, in US dollars. An unknown cost is None, never 0."""

from askfirst.core.calls import Usage


def at_given_price(price: tuple[float, float], usage: Usage | None) -> float | None:
    """`price` is per million input and output tokens. Cached input gets no discount."""
    if usage is None:
        return None if any(price) else 0.0
    return (usage.input * price[0] + usage.output * price[1]) / 1e6


def at_list_price(seller: str, model: str, usage: Usage | None) -> float | None:
    """From the table that ships inside genai-prices. Nothing is fetched."""
    if usage is None:
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return float(genai_prices.calc_price(tokens, model, provider_id=seller).total_price)
    except LookupError:
        return None
