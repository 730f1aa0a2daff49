"""Finds the sentences of one document that are on a point: by a fitted clause type, or else by a general ranker."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from hoptrail.extraction.contracts.classifier import ClauseType, clause_types, shipped_classifier, shipped_weights
from hoptrail.extraction.contracts.contract import Contract, Provision
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.models.network import Floats
from hoptrail.retrieval.terms import terms
from hoptrail.storage.record import Record

ON_THE_POINT = 0.04  # of the classifier
ALIKE = 0.62  # the least cosine between a column and a wording of its type
SURELY = 0.7
RERANKED = 14
# Words that only frame a column.
FRAME = terms(
    """clause provision section language contract agreement document say state contain include mention provide party
    parties either side counterparty one anyone must may shall need require right information"""
)
_LEAD_IN = re.compile(
    r"(?i)^(?:.{0,80}[?:] +(?=\w)|(?:which|what) (?:of \w+ )?(?:contract|agreement|document|NDA)s? (?:ha(?:ve|s)|contains?|includes?) (?:an? )?"
    r"|(?:is there|do(?:es)? (?:it|they|the \w+) (?:have|contain|include)) an? (?=[\w -]{1,40} (?:clause|provision)))"
)
_NEGATION = re.compile(
    r"(?i)\b(?:not?|never|cannot|bar(?:red|s)?|ban|prohibit\w*|forbid\w*|prevent\w*|refrain)\b|n['’]t\b"
)


@dataclass(frozen=True)
class Column:
    """A point to look for, and the clause type that it means, if there is one."""

    text: str
    type: ClauseType | None = None
    likeness: float = 0.0
    is_reversed: bool = False

    @property
    def is_fitted(self) -> bool:
        return bool(self.type and self.type.name in shipped_classifier().fitted)

    @property
    def is_sure(self) -> bool:
        return self.likeness >= SURELY and not self.is_reversed

    @cached_property
    def particulars(self) -> frozenset[str]:
        """The names and figures among its own terms."""
        names = "" if self.text.istitle() else " ".join(re.findall(r"(?<=[a-z] )[A-Z]\w+|\d+", self.text))
        return self.own_terms & terms(names) - terms("receiving disclosing confidential")

    @cached_property
    def own_terms(self) -> frozenset[str]:
        """What it says beyond its type, such as "in Germany"."""
        known = (*self.type.asks, *self.type.like, *self.type.opposite) if self.type else ()
        return terms(self.text) - FRAME - terms(" ".join(known))


class Scored(NamedTuple):
    provision: Provision
    probability: float


@lru_cache(maxsize=4)
def _wordings(embedder: Embedder) -> tuple[list[tuple[ClauseType, str]], Floats]:
    listed = [(kind, one) for kind in clause_types().values() for one in (*kind.asks, *kind.opposite)]
    return listed, np.stack([_vector(embedder, one) for _, one in listed])


@lru_cache(maxsize=2048)
def _vector(embedder: Embedder, text: str) -> Floats:
    return embedder.embed(text)


def read_column(embedder: Embedder, question: str) -> Column:
    """By meaning, with a little weight on shared words, since an embedding makes little of one that matters."""
    text = _LEAD_IN.sub("", " ".join(question.split())) or question
    listed, vectors = _wordings(embedder)
    own = terms(text) - FRAME
    shared = [len(own & terms(" ".join(kind.asks))) / max(len(own), 1) for kind, _ in listed]
    scores = vectors @ _vector(embedder, text) + 0.25 * (np.array(shared) - 0.5)
    (kind, wording), likeness = listed[int(scores.argmax())], float(scores.max())
    if likeness < ALIKE:
        return Column(text)
    is_negated = (
        kind.states
        and " " in wording
        and wording[-1] in ".?"
        and bool(_NEGATION.search(text)) != bool(_NEGATION.search(wording))
    )
    return Column(text, kind, likeness, wording in kind.opposite or is_negated)


class HasRecord(Protocol):
    @property
    def record(self) -> Record: ...


def finder_of(snapshot: HasRecord, document_id: str) -> ClauseFinder:
    return ClauseFinder(snapshot.record, document_id)


class ClauseFinder:
    def __init__(self, record: Record, document_id: str) -> None:
        self._record = record
        self.contract = Contract(record.chunks([document_id]))

    @cached_property
    def _logits(self) -> dict[str, list[float]]:
        return shipped_classifier().logits(self.contract.provisions)

    def of_type(self, name: str) -> list[Scored]:
        """The likeliest first. Empty for a type that has no weights."""
        pairs = zip(self.contract.provisions, self._logits.get(name, ()), strict=False)
        return sorted((Scored(one, _sigmoid(logit)) for one, logit in pairs), key=lambda one: -one.probability)

    def best_of(self, column: Column) -> list[Scored]:
        """For a fitted type: the sentences that bear on it, for or against."""
        assert column.type
        both = (*self.of_type(column.type.name), *self.of_type(f"{column.type.name}:no"))
        ranked = sorted((one for one in both if one.probability >= ON_THE_POINT), key=lambda one: -one.probability)
        return [
            one for at, one in enumerate(ranked) if all(one.provision is not other.provision for other in ranked[:at])
        ]

    def verdict(self, column: Column) -> str | None:
        """ "Yes", or of a statement "no", where the classifier is as sure as that type needs."""
        assert column.type
        names = {"yes": column.type.name, "no": f"{column.type.name}:no"}
        best = {word: max(self._logits.get(name, ()), default=-math.inf) for word, name in names.items()}
        word = max(best, key=best.__getitem__)
        return word if best[word] >= shipped_classifier().fitted.get(names[word], {"sure": math.inf})["sure"] else None

    def on_point(self, column: Column, embedder: Embedder, reranker: Reranker) -> list[Scored]:
        weights = shipped_weights()["general"]
        found = self.candidates(column, embedder, reranker)
        scored = (
            Scored(one, _sigmoid(sum(weights[name] * value for name, value in own.items()))) for one, own in found
        )
        return sorted(scored, key=lambda one: -one.probability)

    def candidates(
        self, column: Column, embedder: Embedder, reranker: Reranker
    ) -> list[tuple[Provision, dict[str, float]]]:
        """The sentences that are worth the cross-encoder's time, with their signals."""
        like = " ".join(column.type.like) if column.type else ""
        asked, examples = terms(column.text) - FRAME, terms(like) - FRAME
        query, example = _vector(embedder, column.text), _vector(embedder, like or column.text)
        rows = []
        for provision, own in zip(self.contract.provisions, self._terms, strict=True):
            vector = self._vectors[provision.chunk.id]
            signals = {
                "words": self._share(asked, own | terms(provision.lead_in)),
                "heading": self._share(asked | examples, terms(provision.heading)) * 3
                if like
                else self._share(asked, terms(provision.heading)),
                "example_words": self._share(examples or asked, own),
                "chunk": float(vector @ query),
                "example_chunk": float(vector @ example),
                "size": math.log(len(own) + 1) / 4,
                "defines": float(bool(re.search(r"[”\"] (?:shall )?means?\b", provision.text))),
            }
            rows.append((provision, signals))
        rows.sort(key=lambda row: -_promise(row[1]))
        rows = rows[:RERANKED]
        texts = [f"{one.heading}. {one.lead_in} {one.text}"[:700] for one, _ in rows]
        logits = reranker.score([(column.text, text) for text in texts])
        likeness = [float(_vector(embedder, text) @ example) for text in texts]
        for (_, signals), logit, alike in zip(rows, logits, likeness, strict=True):
            signals |= {"reranker": logit / 5, "behind": (logit - max(logits)) / 5, "bias": 1.0}
            signals |= {"sentence": alike, "sentence_behind": alike - max(likeness)}
            signals |= {"has_example": float(bool(like)), "example_sentence": alike * bool(like)}
        return rows

    @cached_property
    def _terms(self) -> list[frozenset[str]]:
        return [terms(one.text) for one in self.contract.provisions]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(term for own in self._terms for term in own)

    @cached_property
    def _vectors(self) -> Mapping[str, Floats]:
        return self._record.vectors_by_id([one.id for one in self.contract.chunks])

    def _share(self, wanted: frozenset[str], found: frozenset[str]) -> float:
        """By how rare each word is in this document."""

        def weight(words: Sequence[str] | frozenset[str]) -> float:
            return sum(math.log((len(self._terms) + 2) / (self._counts[word] + 1)) for word in words)

        return weight(shared) / weight(wanted) if (shared := wanted & found) else 0.0


def _promise(signals: Mapping[str, float]) -> float:
    return (
        signals["words"]
        + signals["example_words"]
        + 0.5 * min(signals["heading"], 1)
        + signals["chunk"]
        + signals["example_chunk"]
    )


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(min(logit, 30), -30)))
