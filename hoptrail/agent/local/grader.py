"""Fitted graders: from named signals to a probability. benchmarks/fit_graders.py makes their weights."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

Signals = dict[str, float]


class Grader:
    """Logistic regression over the signals and over one layer of ReLU units. A signal that is not given is 0."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._names: list[str] = weights["signals"]
        self._linear = np.array(weights["linear"])
        self._hidden = np.array(weights["hidden"]).reshape(-1, len(self._names) + 1)
        self._output = np.array(weights["output"])

    def grade(self, items: Sequence[Mapping[str, float]]) -> list[float]:
        if not items:
            return []
        rows = np.array([[*(item.get(name, 0.0) for name in self._names), 1.0] for item in items])
        logits = rows @ self._linear + np.maximum(rows @ self._hidden.T, 0) @ self._output
        return list(map(float, 1 / (1 + np.exp(-np.clip(logits, -30, 30)))))


@dataclass(frozen=True)
class Graders:
    span: Grader  # do these words answer this sub-question?
    business: Grader  # the same, for words of a filing or a contract
    business_passage: Grader  # does this passage of a filing or a contract hold the answer?
    passage: Grader  # is this passage part of the evidence?
    answer: Grader  # is this the answer to the whole question?


@cache
def shipped_graders() -> Graders:
    weights = json.loads(resources.files(__package__).joinpath("graders.json").read_bytes())
    return Graders(**{name: Grader(one) for name, one in weights.items()})
