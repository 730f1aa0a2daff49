"""Changing a knowledge base."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.api.base import Base
from hoptrail.core.documents import Document, IngestReport, Manifest, Notice
from hoptrail.core.entities import Decision
from hoptrail.core.errors import GraphError, HoptrailError
from hoptrail.graph import decisions
from hoptrail.graph.query.catalog import Catalog
from hoptrail.models.chat.options import JOB_DOLLARS
from hoptrail.retrieval.browsing import TAGS, tags_of

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction
    from hoptrail.ingestion.progress import Progress
    from hoptrail.ingestion.sources.finding import FoundSources, Source

LONGEST_TAG = 80


class IngestMethods(Base):
    def ingest(
        self,
        sources: Source | Iterable[Source],
        *,
        prune: bool = False,
        metadata: Mapping[str, Any] | None = None,
        workers: int | None = None,
        ray: str | None = None,
        progress: bool | Progress = True,
        dollars: float = JOB_DOLLARS,
        batch: bool = False,
        dry_run: bool = False,
    ) -> IngestReport:
        """Add or update files, folders and `Document`s. What fails is reported, and the rest go in.

        `prune` also removes documents whose files have left the given folders. `metadata` is added to every document.
        `ray` is the address of a Ray cluster to do the work on, in place of this machine's `workers`.
        `progress` is a bar on stderr, nothing, or a function of the share done and the current document.
        `dollars` caps what a model as extractor spends, and `batch` halves Anthropic's price. `dry_run` only estimates.
        """
        from hoptrail.ingestion.runs import IngestRun
        from hoptrail.ingestion.sources.finding import find_sources

        found, llm_extraction = find_sources(sources), self._llm_extraction(dollars, batch)
        if dry_run:
            return self._estimate(found, llm_extraction)
        run = IngestRun(self._connection.writing, llm_extraction, progress)
        return run.ingest(found, metadata or {}, prune=prune, workers=workers, ray=ray)

    def watch(
        self,
        folders: Source | Iterable[Source],
        *,
        metadata: Mapping[str, Any] | None = None,
        workers: int | None = None,
        ray: str | None = None,
        dollars: float = JOB_DOLLARS,
        settle: float = 2.0,
        stop: threading.Event | None = None,
    ) -> Iterator[IngestReport]:
        """Ingest and prune these folders whenever they change, with a report each time, until `stop` is set."""
        from hoptrail.ingestion.runs import IngestRun
        from hoptrail.ingestion.sources.watcher import watch

        run = IngestRun(self._connection.writing, self._llm_extraction(dollars, batch=False), progress=False)
        given = [folders] if isinstance(folders, str | os.PathLike | Document) else list(folders)
        ingest = partial(run.ingest, metadata=metadata or {}, prune=True, workers=workers, ray=ray)
        return watch(given, ingest, settle, stop or threading.Event())

    def upgrade(
        self,
        *,
        progress: bool | Progress = True,
        dollars: float = JOB_DOLLARS,
        batch: bool = False,
        dry_run: bool = False,
    ) -> IngestReport:
        """Read again what an older version stored, and have the extractor's model read what it has not."""
        from hoptrail.ingestion.runs import IngestRun

        llm_extraction = self._llm_extraction(dollars, batch)
        return (
            self._estimate(None, llm_extraction)
            if dry_run
            else IngestRun(self._connection.writing, llm_extraction, progress).upgrade()
        )

    def _llm_extraction(self, dollars: float, batch: bool) -> LlmExtraction | None:
        if self._extractor is None:
            return None
        from hoptrail.ingestion.llm.llm_extraction import LlmExtraction

        return LlmExtraction(self._extractor, dollars=dollars, batch=batch)

    def _estimate(self, sources: FoundSources | None, llm_extraction: LlmExtraction | None) -> IngestReport:
        from hoptrail.ingestion.estimate import estimate
        from hoptrail.ingestion.writer import full_ontology

        return self._connection.read(
            lambda shown: estimate(
                shown.searcher.record, full_ontology(shown.published.settings), sources, llm_extraction
            )
        )

    def load_register(self, path: str | os.PathLike[str]) -> IngestReport:
        """Load a CSV or XLSX table of entities or relations, as a document whose rows are the quotes."""
        from hoptrail.ingestion.registers import load_register

        with self._connection.writing() as writer:
            return load_register(writer, path)

    def remove(self, document_ids: str | Iterable[str], /, *more: str) -> list[str]:
        """Remove documents and erase their text. If any id is unknown, nothing is removed."""
        removed = list(dict.fromkeys([*([document_ids] if isinstance(document_ids, str) else document_ids), *more]))
        with self._connection.writing() as writer:
            writer.remove(removed)
        return removed

    def dismiss_failures(self, sources: Collection[str]) -> None:
        """Take files off the list of `failures`. No document is touched."""
        dismissed = {sources} if isinstance(sources, str) else set(sources)
        with self._connection.writing() as writer:
            writer.note_failures([one for one in writer.failures if one.source not in dismissed])

    def tag(self, document_ids: str | Iterable[str], *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Add tags to documents, or take them off. `where={"tags": "deal A"}` then chooses those that have one."""
        ids, added, removed = ([one] if isinstance(one, str) else list(one) for one in (document_ids, add, remove))
        if not all(isinstance(one, str) and one.strip() and len(one) <= LONGEST_TAG for one in added):
            raise HoptrailError(f"A tag is text of 1 to {LONGEST_TAG} characters.")

        def tags(manifest: Manifest) -> dict[str, Any]:
            kept = [one for one in tags_of(manifest) if one not in (*added, *removed)]
            return {TAGS: [*kept, *dict.fromkeys(added)]}

        with self._connection.writing() as writer:
            writer.label(ids, tags)

    @property
    def uploads_folder(self) -> Path:
        return self._connection.folder.uploads

    def merge(self, first: str, second: str, *, reason: str = "") -> None:
        """Rule that two names or entity ids are one entity."""
        self._decide(lambda catalog: decisions.merge_decision(catalog, first, second, reason))

    def split(self, name: str, *, document_id: str | None = None, reason: str = "") -> None:
        """Rule that a name, or its use in one document, is not the entity that it was merged into."""
        self._decide(lambda catalog: decisions.split_decision(catalog, name, document_id=document_id, reason=reason))

    def reject_fact(self, fact_id: str, *, reason: str = "") -> None:
        """Rule that a fact, by its id in `facts()`, is wrong."""
        self._decide(lambda catalog: decisions.reject_decision(catalog, fact_id, reason))

    def _decide(self, rule: Callable[[Catalog], Decision]) -> None:
        with self._connection.writing() as writer:
            writer.decide(rule(writer.catalog()))

    def check(self, *, repair: bool = False) -> list[Notice]:
        """What is wrong with the record or the graph, if anything. `repair` first rebuilds the graph and indexes."""
        from hoptrail.ingestion.integrity import find_faults
        from hoptrail.ingestion.writer import full_ontology

        if repair:
            with self._connection.writing() as writer:
                writer.rebuild()
        try:
            return self._connection.read(lambda one: list(find_faults(one, full_ontology(one.published.settings))))
        except GraphError as error:
            return [Notice(source="graph", reason=str(error))]
