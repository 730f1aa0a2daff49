"""One published revision, open for reading."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, TypeVar, cast

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.errors import GraphError, HoptrailError, QueryError
from hoptrail.core.figures import Ratio
from hoptrail.core.passages import Citation, Passage, Passages, SearchMode, describe_place
from hoptrail.core.unfinished import NOT_READ, PARTLY_READ, Unfinished
from hoptrail.graph.query.catalog import Catalog
from hoptrail.graph.query.communities import Group, find_communities
from hoptrail.graph.query.schema import describe_schema, with_valid_names
from hoptrail.graph.stores.base import GraphStore, Result
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.retrieval import document_first
from hoptrail.retrieval.choice import DocumentIndex
from hoptrail.retrieval.clauses import finder_of
from hoptrail.retrieval.filters import Where, select_documents
from hoptrail.retrieval.migration import up_to_date
from hoptrail.retrieval.outline import SectionStart, outline, select_chunks
from hoptrail.retrieval.phrases import absent_names
from hoptrail.retrieval.search import Searcher, checked_query
from hoptrail.retrieval.terms import Rarity
from hoptrail.storage.folder import FORMAT, Folder, Published
from hoptrail.storage.record import Record, StoredDocument
from hoptrail.storage.table import Cache

SHORT_DOCUMENT = 10  # chunks
LARGE_CORPUS = 20_000  # chunks
MOST_DERIVED = 256  # results of `derived` that are kept

Derived = TypeVar("Derived")


class Snapshot:
    """The record, the graph and what is derived from them, all at the same revision."""

    def __init__(
        self,
        folder: Folder,
        published: Published,
        graph: GraphStore,
        reranker: Reranker,
        ratios: Sequence[Ratio],
        pages: Cache,
    ) -> None:
        self.ratios = ratios
        self.generation = generation = folder.generation(published.revision)
        record = Record(folder.record, published.record_version, pages)
        self.published, self.record = published, record
        self.catalog = Catalog(generation)
        try:
            self.rarity = Rarity.load(generation)
        except (OSError, ValueError, TypeError) as error:
            raise GraphError(
                f"The term counts in {generation} cannot be read. `hoptrail check --repair` rebuilds them."
            ) from error
        rarity = self.rarity if len(self.catalog.projection.chunks) >= LARGE_CORPUS else None
        index = cache(partial(_document_index, record, published.settings.format))
        self.searcher = Searcher(record, Embedder(published.settings.embedder), reranker, index, rarity=rarity)
        self.graph = graph
        graph.open(self.catalog.projection, published.revision)
        self._manifests: dict[str, Manifest] = {}
        self._has_all_manifests = False
        self._openings: dict[str, str] = {}
        self._communities: list[Group] | None = None
        self._whole: Snapshot | None = None
        self._derived = lru_cache(MOST_DERIVED)(lambda *_: [])
        self.original = folder.original
        self.has_tables = cache(record.has_tables)
        self.failures = cache(record.failures)
        self._lacking = cache(record.unfinished)

    def unfinished(self) -> Unfinished:
        """Of the documents in scope. A file that is not read has no metadata, so no scope can rule it out."""
        lacking, scope = self._lacking(), self.searcher.scope
        ids = sorted(lacking if scope is None else (one for one in scope if one in lacking))
        return Unfinished(
            unread=[one.source for one in self.failures() if one.reason in (NOT_READ, PARTLY_READ)],
            without_vectors=[one for one in ids if lacking[one] == "vectors"],
            without_graph=ids,
        )

    def derived(self, make: Callable[[Snapshot, str], Derived], document_id: str) -> Derived:
        """What `make` works out from a whole document, such as its tables. It is kept for the next question."""
        if not (kept := self._derived(make, document_id)):
            kept.append(make(self, document_id))
        return cast("Derived", kept[0])

    def within(self, where: Where | None) -> Snapshot:
        """A view that sees only the documents that meet `where`."""
        if where is None:
            return self
        return self.only(filter(self.searcher.allows, select_documents(self.manifests().values(), where)))

    def known_by(self, day: str | None) -> Snapshot:
        """Less the documents that are dated, or report on a period that ends, after that day."""
        if day is None:
            return self
        dates = {one.id: one.date or one.period_end or str(one.fiscal_year or "") for one in self.manifests().values()}
        return self.only(one for one, date in dates.items() if date[: len(day)] <= day and self.searcher.allows(one))

    def only(self, document_ids: Iterable[str]) -> Snapshot:
        return self._view(replace(self.searcher, scope=frozenset(document_ids)))

    def without(self, chunk_ids: Collection[str]) -> Snapshot:
        return self._view(replace(self.searcher, struck=frozenset(chunk_ids))) if chunk_ids else self

    def _view(self, searcher: Searcher) -> Snapshot:
        view = copy.copy(self)
        view._whole = self  # the graph closes when the whole snapshot is let go
        view.searcher = searcher
        view._communities = None
        return view

    def communities(self) -> list[Group]:
        if self._communities is None:
            self._communities = find_communities(self.catalog.projection, self.searcher.scope)
        return self._communities

    def manifests(self) -> Mapping[str, Manifest]:
        if not self._has_all_manifests:
            self._load_manifests(None)
            self._has_all_manifests = True
        return self._manifests

    def manifests_of(self, document_ids: set[str]) -> dict[str, Manifest]:
        if missing := document_ids - self._manifests.keys():
            self._load_manifests(missing)
        return {one: self._manifests[one] for one in document_ids if one in self._manifests}

    def rows(self, cypher: str, parameters: dict[str, Any], *, timeout: float, max_rows: int) -> list[dict[str, Any]]:
        columns, rows = self.graph.query(cypher, parameters, timeout=timeout, max_rows=max_rows)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def cypher(self, query: str, parameters: Mapping[str, Any] | None, *, timeout: float, max_rows: int) -> Result:
        """A user's or a model's own query."""
        try:
            return self.graph.query(query, dict(parameters or {}), timeout=timeout, max_rows=max_rows)
        except QueryError as error:
            raise with_valid_names(error, self.catalog.projection) from None

    def schema(self) -> dict[str, Any]:
        return describe_schema(self.catalog.projection, on_neo4j=self.published.settings.graph is not None)

    def search(self, query: str, k: int, mode: SearchMode = "hybrid", rerank: bool = False) -> Passages:
        searcher, query = self.searcher, checked_query(query)
        hits, total = (
            searcher.phrase(query, k)
            if mode == "phrase"
            else (document_first.search(self, query, k, mode, rerank), None)
        )
        found = Passages(self.passages([(hit.chunk, hit.score) for hit in hits]))
        found.total = total
        found.absent = (
            absent_names(query, [hit.chunk.indexed_text for hit in hits], searcher.occurs) if total is None else []
        )
        return found

    def outline(self, document_id: str, section: str | None = None) -> list[SectionStart]:
        return outline(*self._document(document_id), section)

    def read(self, document_id: str, page: int | None, section: str | None, around: str | None) -> list[Passage]:
        chunks = select_chunks(*self._document(document_id), page, section, around)
        return self.passages([(chunk, 1.0) for chunk in chunks if chunk.id not in self.searcher.struck])

    def read_clause(self, document_id: str, number: str) -> list[Passage]:
        """All of a numbered clause, and nothing of its neighbours."""
        contract = self.derived(finder_of, self.known_manifest(document_id).id).contract
        if not (clause := contract.clause(str(number))):
            raise HoptrailError(
                f"{document_id} has no clause {number!r:.40}. `clauses` and `outline` show those that it has."
            )
        parts = [one for one in contract.parts(clause.start, clause.end) if one.chunk.id not in self.searcher.struck]
        return self.passages([(one.chunk.model_copy(update={"text": one.text}), 1.0) for one in parts])

    def known_manifest(self, document_id: str) -> Manifest:
        is_known = isinstance(document_id, str) and self.searcher.allows(document_id)
        if not is_known or not (found := self.manifests_of({document_id.encode(errors="replace").decode()})):
            raise HoptrailError(f"There is no document {document_id!r:.200}. `documents` lists their ids.")
        return found.popitem()[1]

    def _document(self, document_id: str) -> tuple[Manifest, list[Chunk]]:
        return (manifest := self.known_manifest(document_id)), self.searcher.record.chunks([manifest.id])

    def passages(self, scored: list[tuple[Chunk, float]]) -> list[Passage]:
        manifests = self.manifests_of({chunk.document_id for chunk, _ in scored})
        return [
            Passage(
                document_id=chunk.document_id,
                chunk_id=chunk.id,
                text=chunk.text,
                score=score,
                title=manifests[chunk.document_id].title if chunk.document_id in manifests else chunk.context,
                section=chunk.section,
                page=chunk.page,
            )
            for chunk, score in scored
        ]

    def manifest(self, document_id: str) -> Manifest:
        return self.manifests_of({document_id})[document_id]

    def opening(self, document_id: str) -> str:
        """The start of a document, where it names its parties; all of a short one."""
        if document_id not in self._openings:
            chunks = SHORT_DOCUMENT if self.manifest(document_id).chunks <= SHORT_DOCUMENT else 1
            self._openings[document_id] = self.searcher.record.text_between(document_id, 0, chunks)
        return self._openings[document_id]

    def cite(self, chunk: Chunk, quote: str) -> Citation:
        page, manifest = chunk.page_of(quote), self.manifest(chunk.document_id)
        is_numbered = manifest.kind == "agreement"
        clause = self.derived(finder_of, manifest.id).contract.number_of(chunk, quote) if is_numbered else None
        section = manifest.section_of(chunk, quote)
        return Citation(
            clause=clause,
            document_id=chunk.document_id,
            document_hash=manifest.hash,
            chunk_id=chunk.id,
            quote=quote,
            page=page,
            location=describe_place(chunk.document_id, page, section, clause),
        )

    def _load_manifests(self, ids: set[str] | None) -> None:
        record = self.searcher.record
        self._manifests.update(_manifests(record, record.documents(ids), self.published.settings.format))


def _manifests(record: Record, stored: dict[str, StoredDocument], stored_format: int) -> dict[str, Manifest]:
    stored = up_to_date(record, stored) if stored_format < FORMAT else stored
    return {one: document.manifest for one, document in stored.items()}


def _document_index(record: Record, stored_format: int) -> DocumentIndex:
    return DocumentIndex(_manifests(record, record.business_documents(), stored_format).values())
