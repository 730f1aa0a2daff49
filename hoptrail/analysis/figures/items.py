"""The standard items and ratios, from `items.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import resources
from typing import Any

from hoptrail.core.figures import Ratio
from hoptrail.extraction.tables.cells import TableCell


@dataclass(frozen=True)
class StandardItem:
    name: str
    statement: str
    labels: Sequence[str]
    concepts: Sequence[str]
    names: Sequence[str] = ()
    measure: str = "amount"
    positive: bool = False
    otherwise: str = ""

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(label.replace(" ", "")) for label in self.labels]

    def rank(self, cell: TableCell) -> int | None:
        """How well a row fits, 0 being best. None if it is not this item."""
        if cell.unit.measure != self.measure or cell.members:
            return None
        if cell.concept in self.concepts:
            return 0
        label, group = _letters(cell.label), _letters("".join(cell.groups[-1:]))
        if label in ("", "total"):
            forms = [group, f"total{group}"]
        else:
            forms = [group + label] if self.measure == "per share" else [label, group + label]
        fitting = (n for n, pattern in enumerate(self._patterns, 1) if any(map(pattern.fullmatch, forms)))
        return next(fitting, None)


@lru_cache(maxsize=20_000)
def _letters(label: str) -> str:
    """A PDF may have gaps inside words, so spaces go too."""
    label = re.sub(r"(?i)^\W*\((loss|used in|used for)\)(?! ?/? ?(?:income|earnings|profit|provided))", r"\1", label)
    return re.sub(r"\([^()]*\)|[^a-z]", "", label.lower().replace("&", "and"))


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("items.toml").read_text("utf-8"))


@cache
def standard_items() -> dict[str, StandardItem]:
    return {name: StandardItem(name, **fields) for name, fields in _shipped()["items"].items()}


@cache
def standard_ratios() -> dict[str, Ratio]:
    return {name: Ratio(name=name, **fields) for name, fields in _shipped()["ratios"].items()}
