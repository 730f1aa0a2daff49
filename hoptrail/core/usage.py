"""What a question or a job may spend, and what it has spent."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from hoptrail.core.values import UserValue, Value


class Usage(Value):
    """`input_tokens` includes the `cached_tokens`. `roles` has the same figures for each role that a model played.

    `dollars` is None if a model's price is not known.
    """

    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    calls: int = 0
    cached_tokens: int = 0
    roles: dict[str, Usage] = {}

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> str:
        return "dollars unknown" if self.dollars is None else f"${self.dollars:.4f}"

    def __add__(self, other: Usage) -> Usage:
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in Usage.model_fields if name != "roles"}
        sums: dict[str, Any] = {name: None if None in pair else sum(pair) for name, pair in pairs.items()}
        roles = {role: self.roles.get(role, Usage()) + used for role, used in other.roles.items()}
        return Usage(**sums, roles=self.roles | roles)


class Budget(UserValue):
    """The most that one question may spend."""

    hops: int = Field(default=24, ge=0)
    seconds: float = Field(default=60.0, ge=0)
    dollars: float = Field(default=0.25, ge=0)
    tokens: int | None = Field(default=None, ge=0)  # in and out together
