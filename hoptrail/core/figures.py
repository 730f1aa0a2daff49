"""Ratios, tables and spreads."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from hoptrail.core.values import UserValue


class Ratio(UserValue):
    """A figure that is worked out from standard items and other ratios, such as "capex / revenue"."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    formula: str = Field(max_length=500)
    unit: Literal["amount", "percent", "times", "days"] = "times"
    names: tuple[str, ...] = ()  # what else a question may call it
