"""The list prices of hosted models, from the table that ships with genai-prices."""

from __future__ import annotations

from typing import Any

from hoptrail.models.chat.options import Price


def listed_price(model: str, **provider: Any) -> Price | None:
    """`provider` is its `provider_id` or its `provider_api_url`."""
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(input_tokens=1), model, **provider).model_price
    except LookupError:
        return None
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    rates: tuple[Any, ...] = (listed.input_mtok, listed.output_mtok, listed.cache_read_mtok or listed.input_mtok)
    fresh, output, read = (float(getattr(rate, "base", rate)) for rate in rates)
    # A long prompt may raise the two rates unequally. The larger rise stands for both, so that a cap holds.
    tiers = [
        (tier.start, float(tier.price) / base)
        for rate, base in zip(rates, (fresh, output), strict=False)
        for tier in getattr(rate, "tiers", ())
        if base
    ]
    return Price(
        input=fresh,
        output=output,
        cache_read=min(read / fresh, 1) if fresh else 1,
        long_after=min((start for start, _ in tiers), default=None),
        long_factor=max([1.0, *(factor for _, factor in tiers)]),
    )
