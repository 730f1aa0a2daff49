"""Sources in, documents committed: read, skip what is known, analyse the rest, commit in batches."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import chain, islice, starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic_core import PydanticSerializationError, to_jsonable_python

from hoptrail.core.documents import Document, IngestReport, Notice
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Analysis
from hoptrail.extraction.preparation import Prepared
from hoptrail.extraction.readers import READER_VERSION
from hoptrail.extraction.scope import Scope
from hoptrail.graph.timeline import parse_date
from hoptrail.ingestion.llm.enrichment import Enrichment
from hoptrail.ingestion.progress import Progress
from hoptrail.ingestion.sources.change_detection import ChangeDetector
from hoptrail.ingestion.sources.finding import Copy, File, FoundSources, size_of
from hoptrail.ingestion.sources.rereading import outdated_sources
from hoptrail.ingestion.workers.analysis import Task, analysis_key, extractor_for
from hoptrail.ingestion.workers.executor import Executor, LocalExecutor, default_workers
from hoptrail.ingestion.workers.reading import DOCUMENTS_PER_JOB, ReadResult, cut_documents
from hoptrail.ingestion.writer import Writer
from hoptrail.models.language import pipeline_folder
from hoptrail.storage.record import Entry, StoredDocument

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction

Item = TypeVar("Item")
Pending = tuple[File | Document, str, int]  # a source, its file hash and its size

CHUNKS_PER_JOB = 32
CHARACTERS_PER_JOB = 500_000
BYTES_WORTH_WORKERS = 300_000  # below this, starting them costs more than they save
UNFINISHED = "Only a part of it is in, because an ingest was interrupted. Ingest it again."


class Ingestion:
    """One run of the pipeline."""

    def __init__(
        self,
        writer: Writer,
        metadata: Mapping[str, Any],
        progress: Progress,
        llm_extraction: LlmExtraction | None = None,
    ) -> None:
        self._writer = writer
        self._metadata = _as_json(metadata)
        self._progress = progress
        self._ontology = tuple(writer.ontology)
        self._extractor = extractor_for(self._ontology)
        self._recipe = f"{READER_VERSION}/{self._extractor.version}"
        self._changes = ChangeDetector(writer.documents, self._recipe)
        self._done = 0.0
        self._enrichment = Enrichment(
            writer, llm_extraction, self._changes.report, lambda label: progress(self._done, label)
        )
        self._may_reuse = bool(writer.documents)
        self._unfinished = {one.source for one in writer.record.failures() if one.reason == UNFINISHED}
        # Documents on their way through analysis, each with the share of the run that it stands for.
        self._open: deque[tuple[Entry, float]] = deque()

    def run(self, sources: FoundSources, *, prune: bool, workers: int | None, cluster: Executor | None) -> IngestReport:
        report = self._changes.report
        listed = list(self._changed(sorted(sources.items, key=lambda item: isinstance(item, Document))))
        if listed or sources.rest:
            pipeline_folder()  # fetched here, once, rather than by each worker
            size = math.inf if sources.rest else sum(size for _, _, size in listed)
            workers = workers or (default_workers() if size > BYTES_WORTH_WORKERS else 1)
            with nullcontext(cluster) if cluster else closing(LocalExecutor(workers)) as executor:
                tasks = self._tasks(executor, chain(listed, self._changed(sources.take_rest())), size)
                self._commit(executor.analyse(self._ontology, self._writer.embedder, self._analysis_jobs(tasks)))
        report.failed[:0] = sources.failed
        prune = prune and not sources.error
        if upgraded := set(self._enrichment.upgrade(report.unchanged)):
            report.updated.extend(sorted(upgraded))
            report.unchanged[:] = [one for one in report.unchanged if one not in upgraded]
        # Last, so that a moved file can reuse the analyses under its old id.
        report.removed.extend(self._changes.vanished(sources, prune=prune, uploads=self._writer.folder.uploads))
        self._writer.remove(report.removed)
        self._writer.note_failures(self._changes.unreadable(self._writer.record.failures(), sources, prune=prune))
        self._progress(1.0, "building the graph")
        return report

    def upgrade(self) -> IngestReport:
        """Read again what an older version stored, and have the model, if there is one, read what it has not."""
        with TemporaryDirectory() as scratch:
            sources = outdated_sources(self._writer, self._changes, Path(scratch))
            report = self.run(sources, prune=False, workers=None, cluster=None)
        rest = sorted(self._writer.documents.keys() - {*report.added, *report.updated, *report.unchanged})
        report.updated.extend(upgraded := self._enrichment.upgrade(rest))
        report.unchanged.extend(sorted(set(rest) - set(upgraded)))
        return report

    def _changed(self, items: Iterable[File | Document]) -> Iterator[Pending]:
        for item in items:
            if isinstance(item, Document):
                yield item, "", size_of(item)
                continue
            try:
                file_hash = item.hash()
            except OSError as error:
                self._changes.report.failed.append(Notice(source=item.id, reason=f"Cannot open it: {error.strerror}."))
                continue
            if self._metadata or item.id in self._unfinished or not self._changes.skips(item, file_hash):
                yield item, file_hash, size_of(item)

    def _tasks(self, executor: Executor, pending: Iterable[Pending], total_size: float) -> Iterator[Task]:
        for batch, results in executor.read(_reading_jobs(pending)):
            for (source, file_hash, size), result in zip(batch, results, strict=True):
                share = size / total_size / max(len(result.documents) + len(result.uncut), 1)
                uncut = ((None, some) for some in _batched(iter(result.uncut), DOCUMENTS_PER_JOB))
                parts = chain([result], (part for _, part in executor.map(cut_documents, uncut)))
                for entry, scopes in self._entries(source, file_hash, parts):
                    self._open.append((entry, share))
                    for chunk, scope in zip(entry.chunks, scopes, strict=True):
                        yield Task(analysis_key(chunk, scope, self._extractor), chunk, scope)

    def _entries(
        self, source: File | Document, file_hash: str, parts: Iterable[ReadResult]
    ) -> Iterator[tuple[Entry, list[Scope]]]:
        is_whole, is_clean = True, True
        waiting: list[tuple[StoredDocument, Prepared]] = []

        def entry(document: StoredDocument, prepared: Prepared) -> tuple[Entry, list[Scope]]:
            # A file with a failed part is read again next time, so that the failure is reported until it is mended.
            stored = document if is_clean else document.model_copy(update={"file_hash": ""})
            return Entry(stored, prepared.chunks), prepared.scopes

        for part in parts:
            admitted, clashes = self._admit(source, file_hash, part.documents)
            self._changes.report.failed.extend(part.failed + clashes)
            is_whole, is_clean = is_whole and not part.failed, is_clean and not part.failed and not clashes
            if admitted:  # one part behind, so that a failure in the last still has a document to mark
                yield from starmap(entry, waiting)
                waiting = admitted
        yield from starmap(entry, waiting)
        if isinstance(source, File) and is_whole:
            self._changes.read_whole(source)

    def _admit(
        self, source: File | Document, file_hash: str, documents: list[Prepared]
    ) -> tuple[list[tuple[StoredDocument, Prepared]], list[Notice]]:
        origin, source_id = (source.origin, source.id) if isinstance(source, File) else ("", "")
        if isinstance(source, Copy):
            source_id, stored = source.source, self._writer.documents
            # What the user has removed stays out. New parts come in only for a document that has fallen into them.
            if source.id not in stored or any(one.manifest.id == source.id for one in documents):
                documents = [one for one in documents if one.manifest.id in stored]
        admitted, clashes = [], []
        for prepared in documents:
            known = self._writer.documents.get(prepared.manifest.id)
            labels = (known.labels if known else {}) | self._metadata
            metadata = _as_json(prepared.manifest.metadata) | labels
            date = parse_date(labels["date"]) if labels.get("date") else prepared.manifest.date
            manifest = prepared.manifest.model_copy(update={"source": source_id, "metadata": metadata, "date": date})
            document = StoredDocument(
                manifest=manifest,
                origin=origin,
                file_hash=file_hash,
                labels=labels,
                recipe=self._recipe,
                read_by=known.read_by if known else "",
                attachments=prepared.attachments,
            )
            if clash := self._changes.clash(document):
                clashes.append(clash)
            elif self._changes.admit(document):
                if prepared.original is not None:
                    self._writer.add_original(manifest.hash, prepared.original)
                admitted.append((document, prepared))
        return admitted, clashes

    def _analysis_jobs(self, tasks: Iterator[Task]) -> Iterator[tuple[list[Task | Analysis], list[Task]]]:
        for batch in _batched(tasks, CHUNKS_PER_JOB):
            known = self._writer.record.analyses({task.key for task in batch}) if self._may_reuse else {}
            new = [task for task in batch if task.key not in known]
            if new and self._may_reuse:
                vectors = self._writer.record.vectors([task.chunk.id for task in new])
                new = [replace(task, vector=vectors.get(task.chunk.indexed_text)) for task in new]
            yield [known.get(task.key, task) for task in batch], new

    def _commit(self, results: Iterable[tuple[list[Task | Analysis], list[Analysis]]]) -> None:
        ready: list[Entry] = []
        waiting = 0
        for slots, fresh in results:
            computed = iter(fresh)
            for slot in slots:
                while len(self._open[0][0].analyses) == len(self._open[0][0].chunks):
                    ready.append(self._open.popleft()[0])
                    waiting += len(ready[-1].chunks)
                entry, share = self._open[0]
                entry.analyses.append(slot if isinstance(slot, Analysis) else next(computed))
                self._done += share / len(entry.chunks)
            self._progress(self._done, self._open[0][0].document.manifest.id)
            if waiting >= self._enrichment.chunks_per_commit:
                self._note_if_unfinished(ready[-1].document.manifest.source)
                self._enrichment.commit(ready)
                ready, waiting = [], 0
        if ready := ready + [entry for entry, _ in self._open]:
            self._enrichment.commit(ready)

    def _note_if_unfinished(self, source: str) -> None:
        """A file that spans commits must not pass for complete if the run ends between them. A run's end clears it."""
        if source and source == self._open[0][0].document.manifest.source:
            self._writer.note_failures([*self._writer.record.failures(), Notice(source=source, reason=UNFINISHED)])


def _reading_jobs(pending: Iterable[Pending]) -> Iterator[tuple[list[Pending], list[File | Document]]]:
    """A file is a job of its own; documents given as text go many at a time."""
    batch: list[Pending] = []
    characters = 0
    for one in pending:
        if isinstance(one[0], File):
            yield [one], [one[0]]
            continue
        batch.append(one)
        characters += one[2]
        if len(batch) == DOCUMENTS_PER_JOB or characters >= CHARACTERS_PER_JOB:
            yield batch, [source for source, _, _ in batch]
            batch, characters = [], 0
    if batch:
        yield batch, [source for source, _, _ in batch]


def _batched(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    while batch := list(islice(items, size)):
        yield batch


def _as_json(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return dict(to_jsonable_python(dict(metadata), inf_nan_mode="null", fallback=lambda value: value.item()))
    except (PydanticSerializationError, AttributeError, TypeError, ValueError) as error:
        raise HoptrailError(
            f"Metadata must be text, numbers, dates or lists of them, not {metadata!r:.200}."
        ) from error
