"""Finds the sentences of one document that are on a point: by a fitted clause type, or else by a general ranker."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

from hoptrail.extraction.contracts.classifier import shipped_classifier, shipped_weights
from hoptrail.extraction.contracts.contract import Contract, Provision
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.models.network import Floats
from hoptrail.retrieval.columns import FRAME, Column
from hoptrail.retrieval.terms import terms
from hoptrail.storage.record import Record

ON_THE_POINT = 0.04  # of the classifier
RELATED = 0.25  # the least cosine of a sentence that is on the point
RERANKED = 14


class Scored(NamedTuple):
    provision: Provision
    probability: float


@lru_cache(maxsize=2048)
def _vector(embedder: Embedder, text: str) -> Floats:
    return embedder.embed(text)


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

    def is_sure(self, name: str, scored: Scored) -> bool:
        return scored.probability >= _sigmoid(shipped_classifier().fitted[name]["sure"])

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
            Scored(one, _sigmoid(sum(weights[name] * value for name, value in own.items())))
            for one, own in found
            if own["sentence"] >= RELATED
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
            if (vector := self._vectors.get(provision.chunk.id)) is None:  # the ingest has not come so far
                vector = _vector(embedder, provision.chunk.indexed_text)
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
        return self._record.vectors([one.id for one in self.contract.chunks], "id")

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
