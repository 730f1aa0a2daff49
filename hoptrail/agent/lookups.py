"""What a hop of the local reasoner can do. A tool is a value: its query and parameters are what the trail shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hoptrail.graph.query.lookups import Leg, chunks_linked_to, claims_along, links_among
from hoptrail.retrieval import document_first
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.snapshot import Snapshot

MAX_ROWS = 100_000
LINKED_CHUNKS = 120  # the most that one hop fetches; past it, full-text search picks among them
MOST_EDGES = 10_000
VAST = 5000  # chunks; those of an entity that has more are searched, not listed
HUB_CHUNKS = 150  # an entity that more chunks mention is no bridge between two of them


@dataclass(frozen=True)
class Linked:
    """Chunks that the graph ties to some entities."""

    hits: dict[str, Hit] = field(default_factory=dict)
    about: dict[str, list[str]] = field(default_factory=dict)  # the entities of each chunk
    mentions: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class ChunksOf:
    """The chunks that are about some entities or mention others, in one round trip to the graph."""

    about: tuple[str, ...]
    mentioning: tuple[str, ...]
    topic: str  # picks among them when they are too many
    limit: int = LINKED_CHUNKS

    name = "cypher"

    @property
    def query(self) -> str:
        return chunks_linked_to(self.about, self.mentioning).cypher

    @property
    def parameters(self) -> dict[str, Any]:
        return chunks_linked_to(self.about, self.mentioning).parameters

    def run(self, snapshot: Snapshot, timeout: float) -> Linked:
        linked = Linked()
        for row in sorted(self._rows(snapshot, timeout), key=lambda row: (row["chunk"], row["entity"])):
            if snapshot.searcher.allows(row["document"]):
                (linked.about if row["about"] else linked.mentions).setdefault(row["chunk"], []).append(row["entity"])
        chunk_ids = list(linked.about | linked.mentions)
        if len(chunk_ids) > self.limit:
            # Chunks about an entity are kept whatever their words, unless they are themselves too many.
            kept = list(linked.about) if len(linked.about) <= self.limit // 2 else []
            matching = snapshot.searcher.by_text(self.topic, self.limit - len(kept), among=chunk_ids)
            chunk_ids = list(dict.fromkeys([*kept, *matching]))
        linked.hits.update({hit.chunk.id: hit for hit in snapshot.searcher.fetch(chunk_ids)})
        return linked

    def _rows(self, snapshot: Snapshot, timeout: float) -> list[dict[str, Any]]:
        counts = snapshot.catalog.chunk_counts
        about, mentioning = (
            tuple(one for one in ids if counts(one)[place] <= VAST)
            for place, ids in ((1, self.about), (0, self.mentioning))
        )
        rows = snapshot.graph.look_up(chunks_linked_to(about, mentioning), timeout=timeout, max_rows=MAX_ROWS)
        for link, vast in (
            ("ABOUT", set(self.about) - set(about)),
            ("MENTIONS", set(self.mentioning) - set(mentioning)),
        ):
            for entity in snapshot.catalog.get(sorted(vast)):
                found = list(snapshot.searcher.by_text(f"{self.topic} {entity.name}", self.limit))
                rows += snapshot.graph.look_up(links_among(link, entity.id, found), timeout=timeout, max_rows=MAX_ROWS)
        return rows


@dataclass(frozen=True)
class Search:
    """Hybrid search, joined by the chunks that the graph ties to the entities that the query names."""

    query: str
    k: int
    about: tuple[str, ...] = ()
    mentioning: tuple[str, ...] = ()

    name = "search"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"k": self.k, "about": list(self.about), "mentioning": list(self.mentioning)}

    def run(self, snapshot: Snapshot, timeout: float) -> tuple[list[Hit], Linked]:
        linked = ChunksOf(self.about, self.mentioning, self.query, self.k).run(snapshot, timeout)
        return document_first.search(snapshot, self.query, self.k), linked


@dataclass(frozen=True)
class Read:
    """Passages that earlier hops found, to be read for the answer."""

    query: str
    hits: tuple[Hit, ...]

    name = "read"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"chunks": [hit.chunk.id for hit in self.hits]}

    def run(self, snapshot: Snapshot, timeout: float) -> tuple[Hit, ...]:
        return self.hits


@dataclass(frozen=True)
class Edge:
    """A claim seen from one end. `evidence` holds each quote with its chunk, the best first."""

    leg: int
    start: str
    end: str
    claim: dict[str, Any]
    evidence: list[tuple[str, Hit]]


@dataclass(frozen=True)
class Edges:
    """Every claim along some legs, in one round trip to the graph. It is never cut to a top k."""

    legs: tuple[Leg, ...]
    modality: str = "asserted"  # other claims are not edges, and come from the record

    _QUOTES_PER_EDGE = 12

    @property
    def name(self) -> str:
        return "cypher" if self.modality == "asserted" else "facts"

    @property
    def query(self) -> str:
        if self.modality != "asserted":
            return f"{self.modality} {' or '.join(dict.fromkeys(leg.relation for leg in self.legs))} facts"
        return claims_along(self.legs).cypher

    @property
    def parameters(self) -> dict[str, Any]:
        return claims_along(self.legs).parameters

    def run(self, snapshot: Snapshot, timeout: float) -> list[Edge]:
        if self.modality == "asserted":
            rows = snapshot.graph.look_up(claims_along(self.legs), timeout=timeout, max_rows=MAX_ROWS)
        else:
            rows = list(self._unasserted(snapshot))
        rows.sort(key=lambda row: (row["leg"], row["target"], row["chunk_ids"], row["quotes"]))
        # Under `where`, the quotes in scope may be any of them.
        limit = self._QUOTES_PER_EDGE if snapshot.searcher.scope is None else None
        chunk_ids = list(dict.fromkeys(one for row in rows for one in row["chunk_ids"][:limit]))
        hits = {hit.chunk.id: hit for hit in snapshot.searcher.fetch(chunk_ids)}
        edges = []
        for row in rows:
            quoted = zip(row["quotes"], row["chunk_ids"], strict=True)
            if evidence := [(quote, hits[one]) for quote, one in quoted if one in hits]:
                edges.append(Edge(row["leg"], row["origin"], row["target"], row, evidence))
        return edges

    def _unasserted(self, snapshot: Snapshot) -> Iterator[dict[str, Any]]:
        for number, leg in enumerate(self.legs):
            near, far = ("subject_id", "object_id") if leg.outward else ("object_id", "subject_id")
            for fact in snapshot.catalog.claims(leg.entity_ids, [self.modality]):
                if fact["relation"] == leg.relation and fact[near] in leg.entity_ids:
                    quoted = {"quotes": [fact["quote"]], "chunk_ids": [fact["chunk_id"]]}
                    yield fact | quoted | {"leg": number, "origin": fact[near], "target": fact[far]}
