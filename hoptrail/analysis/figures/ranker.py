"""Ranks the candidates for a question. benchmarks/fit_figures.py fits the weights, on TAT-QA (Zhu et al., 2021)."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hoptrail.analysis.figures.candidates import Candidate
from hoptrail.analysis.figures.series import GRAMMAR, PERIOD, Asked, Signals
from hoptrail.extraction.text.lexicon import MONTHS
from hoptrail.retrieval.terms import stem

_MONTHS = {stem(month.lower()) for month in MONTHS}
LABEL = "label"  # stands for the words of a candidate's labels
_CHOICES = ("highest", "lowest", "past", "count_past", "members", "reversed", "spans")


class Ranked(NamedTuple):
    candidate: Candidate
    probability: float  # of its answer, however that is reached


def kinds_of(candidate: Candidate) -> list[str]:
    """Its operation and how its cells were chosen, each alone and together. Wording has weights for each."""
    parts = [
        candidate.operation,
        *["pair"] * (len(candidate.series) > 1),
        *(one for one in _CHOICES if one in candidate.signals),
    ]
    return [f"{' '.join(parts)}.", *parts]


def covered_by(candidate: Candidate) -> set[str]:
    return set().union(*(one.covered for one in candidate.series))


def wording(asked: Asked, candidate: Candidate) -> list[str]:
    """Its words and pairs, with the candidate's labels masked. So "weighted average shares" is no average."""
    covered = covered_by(candidate)
    masked = [LABEL if word in covered else word for word in asked.words if word not in ("the", "a", "s")]
    # A label's own small words are part of it.
    inside = {at for at in range(1, len(masked) - 1) if masked[at - 1] == masked[at + 1] == LABEL}
    masked = [
        word for at, word in enumerate(masked) if not (at in inside and word in GRAMMAR and len(candidate.series) == 1)
    ]
    words = ["^", *(word for before, word in pairwise(["", *masked]) if word != before or word != LABEL), "$"]
    words = [word for word in words if word not in _MONTHS]
    words = [{"is": "was", "are": "were"}.get(word, word) for word in words]
    return sorted({*words[1:-1], *map(" ".join, pairwise(words))})


def unmet(asked: Asked, candidate: Candidate) -> set[str]:
    """The question's words that neither the candidate's labels nor the text above its table have."""
    return set(asked.content) - covered_by(candidate) - candidate.series[0].elsewhere[2]


def signals_of(asked: Asked, candidate: Candidate) -> Signals:
    series, cells = candidate.series, candidate.basis or candidate.cells
    left = set(asked.content) - covered_by(candidate)
    rows, columns, context = series[0].elsewhere
    signals = dict(candidate.signals) | {
        f"operation {candidate.operation}": 1.0,
        f"periods {min(len(asked.periods), 3)}": 1.0,
        "pair": len(series) > 1,
        "left_in_rows": min(asked.weight(left & rows), 3),
        "left_in_rows_any": min(len(left & rows), 3) / 2,
        "left_in_rows_only": min(asked.weight(left & rows - context), 3),
        "left_telling": min(sum(series[0].telling.get(word, 0.0) for word in left), 3),
        "left_in_columns": min(asked.weight(left & columns), 3),
        "left_in_columns_any": bool(left & columns),
        "left_in_context": min(asked.weight(left & context), 3),
        "unmet": min(asked.weight(left - context), 4) / 2,
        "unmet_most": max((asked.weights[word] for word in left - context), default=0.0),
        "covered_share": asked.weight(covered_by(candidate)) / (asked.weight(set(asked.content)) or 1),
        "says_percent": "percent" in left,
        "says_total": "total" in left,
        "has_threshold": asked.threshold is not None,
        "periods_said": min(asked.words.count(PERIOD), 3) / 2,
        "negative": any(cell.number < 0 for cell in cells),
        "all_negative": bool(cells) and all(cell.number < 0 for cell in cells),
        "nil": any(not cell.number for cell in cells),
        "result_negative": bool(candidate.outcome and candidate.outcome.value < 0),
    }
    if candidate.operation == "none":
        return {f"none {name}": value for name, value in (signals | series[0].signals).items()}
    if len(series) == 1:
        return signals | series[0].signals
    first, second = series
    own = [asked.weight(one.covered - other.covered) for one, other in (series, series[::-1])]
    return (
        signals
        | {name: (value + second.signals[name]) / 2 for name, value in first.signals.items()}
        | {"least_own": min(*own, 2), "both_own": min(own) > 0, "second_is_total": second.signals["is_total"]}
        | {"least_share": min(max(one.signals["row_share"], one.signals["column_share"]) for one in series)}
    )


class Ranker:
    """A softmax over the candidates. A score is a small network on their signals, plus weights on the wording."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.word_weights: dict[str, float] = weights["words"]  # low for a word that is seldom part of a label
        self._names: list[str] = weights["signals"]
        self._linear, self._output = np.array(weights["linear"]), np.array(weights["output"])
        self._hidden = np.array(weights["hidden"])
        self._wording: dict[str, dict[str, float]] = weights["wording"]

    def rank(self, asked: Asked, candidates: Sequence[Candidate]) -> list[Ranked]:
        """The best candidate for each answer, the likeliest first. "None" is among them."""
        signals = [signals_of(asked, one) for one in candidates]
        rows = np.array([[*(one.get(name, 0.0) for name in self._names), 1.0] for one in signals])
        scores = rows @ self._linear + np.maximum(rows @ self._hidden.T, 0) @ self._output
        for at, candidate in enumerate(candidates):
            features = wording(asked, candidate)
            for own in filter(None, map(self._wording.get, kinds_of(candidate))):
                scores[at] += sum(own.get(feature, 0.0) for feature in features)
        odds = np.exp(scores - scores.max())
        return by_answer(candidates, list(odds / odds.sum()))


def by_answer(candidates: Sequence[Candidate], probabilities: Sequence[float]) -> list[Ranked]:
    alike: dict[str, list[Ranked]] = defaultdict(list)
    for candidate, probability in zip(candidates, probabilities, strict=True):
        alike[str(candidate.outcome and candidate.outcome.text)].append(Ranked(candidate, float(probability)))
    best = (Ranked(max(one, key=lambda each: each[1])[0], sum(each[1] for each in one)) for one in alike.values())
    return sorted(best, key=lambda one: -one.probability)


@cache
def shipped_ranker() -> Ranker:
    return Ranker(json.loads(resources.files(__package__).joinpath("ranker.json").read_bytes()))
