"""Vector, full-text and hybrid search over one version of the record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lance.query import MatchQuery

from hoptrail.core.documents import Chunk
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Extraction
from hoptrail.core.passages import SearchMode
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.models.network import Floats, on_all_cores
from hoptrail.retrieval.choice import Choice, DocumentIndex
from hoptrail.retrieval.phrases import find_phrase
from hoptrail.retrieval.terms import Rarity, terms
from hoptrail.storage.partitions import MOST_ROWS
from hoptrail.storage.record import CHUNK_COLUMNS, Record, chunks_of, vectors_of
from hoptrail.storage.table import sql_in

FUSION_DEPTH = 40  # how far down each list hybrid search looks
FUSION_DAMPING = 20
RERANK_DEPTH = 20
# Lists of the vector index to look in: so many in all, but within these bounds for each partition of the record.
PROBES, LEAST_PROBES, MOST_PROBES = 240, 8, 48
FEW_DOCUMENTS = 200
MAX_QUERY_CHARACTERS = 4000


def checked_query(text: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise HoptrailError(f"A question or query must be some text, not {text!r:.80}.")
    if len(text) > MAX_QUERY_CHARACTERS:
        raise HoptrailError(f"A question or query may have {MAX_QUERY_CHARACTERS} characters; this has {len(text)}.")
    return text.encode(errors="replace").decode()


@dataclass(frozen=True)
class Hit:
    chunk: Chunk
    vector: Floats
    stored_extraction: str
    score: float = 0.0

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.chunk.indexed_text)

    @cached_property
    def extraction(self) -> Extraction:
        return Extraction.model_validate_json(self.stored_extraction)


@dataclass(frozen=True)
class Searcher:
    record: Record
    embedder: Embedder
    reranker: Reranker
    load_index: Callable[[], DocumentIndex]
    scope: frozenset[str] | None = None  # the only documents to look in
    struck: frozenset[str] = frozenset()  # chunks that a person has set aside
    rarity: Rarity | None = None  # given for a large corpus
    kind: str | None = None  # only "table" or only "prose"

    def ranked(self, query: str, k: int, mode: SearchMode = "hybrid", rerank: bool = False) -> list[Hit]:
        """With no choice of document. Reranking reorders the best 20, or `k` if that is more."""
        if self.scope is not None and not self.scope:
            return []
        wanted = max(k, RERANK_DEPTH) if rerank else k
        if mode == "hybrid":
            depth = max(wanted, FUSION_DEPTH)
            scores = _fuse(on_all_cores(lambda find: find(query, depth), [self._by_telling_words, self.by_vector]))
        else:
            scores = self.by_text(query, wanted) if mode == "text" else self.by_vector(query, wanted)
        best = list(scores)[:wanted]
        hits = [replace(hit, score=scores[hit.chunk.id]) for hit in self.fetch(best)]
        if rerank:
            logits = self.reranker.score([(query, hit.chunk.indexed_text) for hit in hits])
            hits = [replace(hit, score=logit) for hit, logit in zip(hits, logits, strict=True)]
            hits.sort(key=lambda hit: -hit.score)
        return hits[:k]

    def phrase(self, words: str, k: int) -> tuple[list[Hit], int]:
        """The first `k` chunks that have these very words, and how many have them in all."""
        check_k(k)
        counts = find_phrase(self.record, words, self.scope)
        ids = [one for one in counts if one not in self.struck]
        return [replace(hit, score=counts[hit.chunk.id]) for hit in self.fetch(ids[:k])], len(ids)

    def occurs(self, word: str) -> bool:
        return bool(self.by_text(word, 1))

    @property
    def index(self) -> DocumentIndex:
        return self.load_index()

    def choose(self, query: str) -> Choice:
        return self.index.choose(query, self.allows)

    def by_text(self, query: str, k: int, among: Collection[str] | None = None) -> dict[str, float]:
        """BM25 scores by chunk id, best first."""
        # A MatchQuery has no syntax, so quotes, brackets and operators in the query are only text.
        return _best_first(self._run("_score", among, full_text_query=MatchQuery(query, "indexed_text"), limit=k))

    def by_vector(self, query: str, k: int) -> dict[str, float]:
        """Cosine similarities by chunk id, best first."""
        nearest = {"column": "vector", "q": self.embedder.embed(query), "k": k, "metric": "dot"}
        if self.scope is not None and len(self.scope) <= FEW_DOCUMENTS:
            nearest["use_index"] = False  # their chunks may lie in none of the lists that are probed
        else:
            probes = PROBES * MOST_ROWS // max(self.record.rows, 1)
            nearest |= {"nprobes": min(max(probes, LEAST_PROBES), MOST_PROBES), "refine_factor": 2}
        distances = self._run("_distance", None, nearest=nearest)
        return _best_first({one: 1 - distance for one, distance in distances.items()})

    def fetch(self, chunk_ids: Sequence[str]) -> list[Hit]:
        """These chunks in this order, less any that are unknown or out of scope."""
        if not (chunk_ids := [one for one in chunk_ids if one not in self.struck]):
            return []
        rows = self.record.select(sql_in("id", chunk_ids), [*CHUNK_COLUMNS, "vector", "body"])
        hits = {hit.chunk.id: hit for hit in map(Hit, chunks_of(rows), vectors_of(rows), rows["body"].to_pylist())}
        return [hits[one] for one in chunk_ids if one in hits and self.allows(hits[one].chunk.document_id)]

    def allows(self, document_id: str) -> bool:
        return self.scope is None or document_id in self.scope

    def _by_telling_words(self, query: str, k: int) -> dict[str, float]:
        """A word that most chunks have hardly changes the ranking, but to fill a list by it means scoring them all."""
        telling = self.rarity.without_ubiquitous(query) if self.rarity and self.scope is None else query
        return (telling != query and self.by_text(telling, k)) or self.by_text(query, k)

    def _run(self, column: str, among: Collection[str] | None, **search: Any) -> dict[str, float]:
        if not self.record.rows:  # an empty table has no index to ask
            return {}
        limits = (("document_id", self.scope), ("id", among), ("kind", self.kind and [self.kind]))
        condition = " AND ".join(sql_in(name, values) for name, values in limits if values is not None)
        rows = self.record.table.select(condition or None, ["id", column], prefilter=True, **search)
        return dict(zip(rows["id"].to_pylist(), rows[column].to_pylist(), strict=True))


def check_k(k: int) -> None:
    if not isinstance(k, int) or k < 1:
        raise HoptrailError(f"k must be a whole number of at least 1, not {k!r}.")


def _best_first(scores: dict[str, float]) -> dict[str, float]:
    # Ties go by id, so that the order of ingestion does not show.
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


def _fuse(rankings: Sequence[dict[str, float]]) -> dict[str, float]:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)."""
    fused: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, chunk_id in enumerate(ranking):
            fused[chunk_id] += 1 / (FUSION_DAMPING + rank)
    return _best_first(fused)
