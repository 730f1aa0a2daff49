"""Which kind of clause a review's column, or a query, asks for. benchmarks/fit_columns.py fits the weights."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import resources
from itertools import pairwise
from typing import Any

import numpy as np

from hoptrail.extraction.contracts.classifier import ClauseType, clause_types, shipped_classifier, stems
from hoptrail.models.encoders import Embedder
from hoptrail.models.language import load_language
from hoptrail.retrieval.terms import terms

LIKELY, SURE = 0.25, 0.5  # enough to look for that type's clauses, and to answer from them
# Words that only frame a column.
FRAME = terms(
    """clause provision section language contract agreement document say state contain include mention provide party
    parties either side counterparty one anyone must may shall need require right information"""
)
_LEAD_IN = re.compile(
    r"(?i)^(?:.{0,40}\? +(?=\w)|(?:which|what) (?:of \w+ )?(?:contract|agreement|document|NDA)s? "
    r"(?:ha(?:ve|s)|contains?|includes?) (?:an? )?)"
)
_ROLES = terms("receiving disclosing confidential recipient discloser nda target company parent")


@dataclass(frozen=True)
class Column:
    """A point to look for, and the clause type that it means, if there is one."""

    text: str
    type: ClauseType | None = None
    probability: float = 0.0
    is_reversed: bool = False

    @property
    def is_fitted(self) -> bool:
        return bool(self.type and self.type.name in shipped_classifier().fitted)

    @property
    def is_sure(self) -> bool:
        return self.probability >= SURE and not self.is_reversed

    @cached_property
    def own_terms(self) -> frozenset[str]:
        """What it says that no wording of its type does."""
        return terms(self.text) - FRAME - set(_fitted()["terms"].get(self.type.name, ()) if self.type else ())

    @cached_property
    def particulars(self) -> frozenset[str]:
        """Those that narrow it: names, figures, and words that make one term with the type's, as "cyber insurance"."""
        if not (own := self.own_terms - _ROLES):
            return own
        words = [] if self.text.istitle() else re.findall(r"(?<=[a-z] )[A-Z][a-z]+|\d+", self.text)
        for token in load_language()(self.text):
            pair = f"{token.text} {token.head.text}"
            if token.dep_ in ("compound", "amod") and terms(pair) - own - FRAME:
                words.append(pair)
        return own & terms(" ".join(words))


def wording_features(text: str) -> set[str]:
    words = stems(text)
    return {*words, *map(" ".join, pairwise(["^", *words]))}


def without_lead_in(question: str) -> str:
    return _LEAD_IN.sub("", " ".join(question.split())) or question


@cache
def _fitted() -> dict[str, Any]:
    fitted: dict[str, Any] = json.loads(resources.files(__package__).joinpath("columns.json").read_bytes())
    return fitted | {"vectors": np.array(fitted["vectors"]) / fitted["scale"]}


@lru_cache(maxsize=1024)
def read_column(question: str) -> Column:
    """A softmax over the types, on its words and on its vector from the default embedder."""
    text, fitted = without_lead_in(question), _fitted()
    scores = fitted["vectors"] @ Embedder().embed(text) + fitted["bias"]
    features = wording_features(text)
    for feature in features:
        for at, weight in fitted["words"].get(feature, ()):
            scores[at] += weight / len(features) ** 0.5
    odds = np.exp(scores - scores.max())
    name, _, reverse = fitted["labels"][int(odds.argmax())].partition(":")
    if name not in clause_types() or (probability := float(odds.max() / odds.sum())) < LIKELY:
        return Column(text)
    return Column(text, clause_types()[name], probability, bool(reverse))
