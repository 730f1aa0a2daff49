"""The kinds of clause, and how likely a sentence is to be of each.

benchmarks/fit_clauses.py fits the weights, on CUAD (Hendrycks et al., 2021), ContractNLI (Koreeda and Manning, 2021)
and MAUD (Wang et al., 2023), all under CC BY 4.0.
"""

from __future__ import annotations

import json
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import pairwise
from typing import Any

from hoptrail.extraction.contracts.contract import Provision

STEM = 6  # letters of a word that count
_WORD = re.compile(r"[a-z]+|\d+|%")
_SKIPPED = frozenset(("the", "a", "an", "of", "and", "or", "such", "this", "its", "s"))


@dataclass(frozen=True)
class ClauseType:
    name: str
    asks: Sequence[str]
    opposite: Sequence[str] = ()
    like: Sequence[str] = ()


@cache
def clause_types() -> dict[str, ClauseType]:
    listed = tomllib.loads(resources.files(__package__).joinpath("clause_types.toml").read_text("utf-8"))
    return {
        name: ClauseType(
            name,
            *(own[key].split("|") if key in own else () for key in ("asks", "opposite", "like")),
        )
        for name, own in listed.items()
    }


def stems(text: str) -> list[str]:
    return [
        "0" if word.isdigit() else word[:STEM].rstrip("s") or word
        for word in _WORD.findall(text.lower())
        if word not in _SKIPPED
    ]


def features(provision: Provision) -> dict[str, float]:
    """Its words and pairs of words, and more faintly those of its list's lead-in, each group scaled by its size."""
    words = stems(provision.text)
    groups = {
        "": {*words, *map(" ".join, pairwise(words))},
        "#": set(stems(provision.heading)),
        ":": set(stems(provision.lead_in)),
    }
    weights = {"": 1.0, "#": 0.4, ":": 0.3}
    return {
        mark + one: weights[mark] / math.sqrt(len(own) + (0 if mark else 20))
        for mark, own in groups.items()
        for one in own
    }


class Classifier:
    """A logistic regression for each fitted type. "NAME:no" is for the sentences that contradict a statement."""

    def __init__(self, fitted: Mapping[str, Any]) -> None:
        self.fitted = fitted
        self._by_feature: dict[str, list[tuple[str, float]]] = {}
        for name, own in fitted.items():
            for feature, weight in own["weights"].items():
                self._by_feature.setdefault(feature, []).append((name, weight))

    def logits(self, provisions: Sequence[Provision]) -> dict[str, list[float]]:
        found = {name: [own["bias"]] * len(provisions) for name, own in self.fitted.items()}
        for at, provision in enumerate(provisions):
            for feature, value in features(provision).items():
                for name, weight in self._by_feature.get(feature, ()):
                    found[name][at] += weight * value
        return found


@cache
def shipped_weights() -> dict[str, Any]:
    weights: dict[str, Any] = json.loads(resources.files(__package__).joinpath("classifier.json").read_bytes())
    return weights


@cache
def shipped_classifier() -> Classifier:
    return Classifier(shipped_weights()["types"])
