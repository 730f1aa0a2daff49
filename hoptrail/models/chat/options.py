"""Which model plays each role, and what each model costs."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, SecretStr

from hoptrail.core.values import UserValue

Role = Literal["synthesiser", "retriever", "checker", "expert", "extractor"]

HAIKU, SONNET, OPUS = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
CLAUDE: dict[Role, str] = {
    "synthesiser": SONNET,
    "retriever": HAIKU,
    "checker": HAIKU,
    "expert": OPUS,
    "extractor": HAIKU,
}
CACHE_WRITE = 1.25  # times the input price, for the five-minute cache
BATCH_SHARE = 0.5
SEARCH_FEE = 0.01  # dollars for each web search
JOB_DOLLARS = 10.0  # the default cap on one ingest, batch or review


class Price(UserValue):
    """Dollars per million tokens. A prompt of more than `long_after` tokens costs `long_factor` times as much.

    `cache_read` is the share of the input price that a cached token costs.
    """

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cache_read: float = Field(default=0.1, ge=0, le=1)
    long_after: int | None = None
    long_factor: float = Field(default=1.0, ge=1)

    def of(self, fresh: int = 0, output: int = 0, *, written: int = 0, read: int = 0) -> float:
        """The cost of one call, whose input is fresh, written to the cache or read from it."""
        is_long = self.long_after is not None and fresh + written + read > self.long_after
        dollars = (fresh + CACHE_WRITE * written + self.cache_read * read) * self.input + output * self.output
        return dollars * (self.long_factor if is_long else 1) / 1e6

    def batched(self) -> Price:
        return self.model_copy(update={"input": self.input * BATCH_SHARE, "output": self.output * BATCH_SHARE})


FREE = Price(input=0, output=0)
PRICES = {
    HAIKU: Price(input=0.10, output=0.50, long_after=100_000, long_factor=5),
    SONNET: Price(input=2, output=10, cache_read=0.05),
    OPUS: Price(input=4, output=20, cache_read=0.05),
}


class ModelOptions(UserValue):
    """How to use the models that `reasoner` and `extractor` have chosen. Giving these sends nothing.

    A role takes another model of the same provider, or "PROVIDER:MODEL". `prices` adds to the built-in ones, or
    overrides them. `context_tokens` is for a server that does not say how large its context is.
    """

    synthesiser: str | None = None
    retriever: str | None = None
    checker: str | None = None
    expert: str | None = None
    extractor: str | None = None
    prices: dict[str, Price] = Field(default_factory=dict)
    context_tokens: int | None = Field(default=None, ge=1)
    timeout: float | None = Field(default=None, gt=0)  # seconds, for one attempt at one call
    concurrency: int = Field(default=8, ge=1, le=64)
    whole_tokens: int = Field(default=50_000, ge=0)  # the most that `ask(whole=True)` puts in one prompt


class ClaudeOptions(ModelOptions):
    """With a key and an address for Anthropic, in place of ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL."""

    api_key: SecretStr | None = None
    base_url: str | None = None
