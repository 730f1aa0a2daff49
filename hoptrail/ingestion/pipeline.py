"""Sources in, documents committed: read, skip what is known, and commit the rest in batches, whole or in stages."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from itertools import chain, islice, starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic_core import PydanticSerializationError, to_jsonable_python

from hoptrail.core.documents import Document, IngestReport, Notice
from hoptrail.core.errors import HoptrailError
from hoptrail.core.unfinished import NOT_READ, PARTLY_READ
from hoptrail.extraction.preparation import Prepared
from hoptrail.extraction.readers import READER_VERSION
from hoptrail.extraction.scope import Scope
from hoptrail.graph.timeline import parse_date
from hoptrail.ingestion import stages
from hoptrail.ingestion.llm.enrichment import Enrichment
from hoptrail.ingestion.progress import Progress
from hoptrail.ingestion.sources.change_detection import ChangeDetector
from hoptrail.ingestion.sources.finding import Copy, File, FoundSources, size_of
from hoptrail.ingestion.sources.rereading import outdated_sources
from hoptrail.ingestion.workers.analysis import analysis_key, extractor_for, pending_analysis
from hoptrail.ingestion.workers.executor import Executor, LocalExecutor, default_workers
from hoptrail.ingestion.workers.reading import DOCUMENTS_PER_JOB, ReadResult, cut_documents
from hoptrail.ingestion.writer import Writer
from hoptrail.models.language import pipeline_folder
from hoptrail.storage.record import Entry, StoredDocument

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction

Item = TypeVar("Item")
Unanalysed = tuple[Entry, list[Scope]]  # a document, and the scope of each chunk
Pending = tuple[File | Document, str, int]  # a source, its file hash and its size

CHARACTERS_PER_JOB = 500_000
BYTES_WORTH_WORKERS = 300_000  # below this, starting them costs more than they save
CHUNKS_WORTH_WORKERS = 300
BYTES_WORTH_STAGES = 1_000_000  # below this, all is done in seconds
SMALLEST_STEP = 0.002  # of the run, that is worth telling of
READING_SHARE = 0.25  # of the time for a document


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
        self._extractor = extractor_for(tuple(writer.ontology))
        self._recipe = f"{READER_VERSION}/{self._extractor.version}"
        self._changes = ChangeDetector(writer.documents, self._recipe)
        self._done = self._told = self._told_at = 0.0
        self._enrichment = Enrichment(
            writer, llm_extraction, self._changes.report, lambda label: progress(self._done, label)
        )
        self._may_reuse = writer.record.rows > 0
        self._partly_read = {one.source for one in writer.failures if one.reason == PARTLY_READ}
        self._shares: dict[str, float] = {}  # of the run, for each chunk of a document

    def run(self, sources: FoundSources, *, prune: bool, workers: int | None, cluster: Executor | None) -> IngestReport:
        def executor_for(is_large: bool) -> AbstractContextManager[Executor]:
            pipeline_folder()  # fetched here, once, rather than by each worker
            if cluster:
                return nullcontext(cluster)
            return closing(LocalExecutor(workers or (default_workers() if is_large else 1)))

        report = self._changes.report
        listed = list(self._changed(sorted(sources.items, key=lambda item: isinstance(item, Document))))
        if listed or sources.rest:
            size = math.inf if sources.rest else sum(size for _, _, size in listed)
            with executor_for(size > BYTES_WORTH_WORKERS) as executor:
                if is_staged := size > BYTES_WORTH_STAGES:
                    self._announce(listed)
                read = self._read(executor, chain(listed, self._changed(sources.take_rest())), size)
                whole = self._to_finish_at_once(self._groups(read), is_staged)
                for group in stages.analysed(self._writer, executor, whole, self._tell, extracts=True):
                    self._enrichment.enrich(group)
                    self._writer.commit(group)
        report.failed[:0] = sources.failed
        prune = prune and not sources.error
        # After reading, so that a moved file can reuse the analyses under its old id.
        report.removed.extend(self._changes.vanished(sources, prune=prune, uploads=self._writer.folder.uploads))
        unfinished = self._writer.record.unfinished()
        # A model's replies may be waiting under an unfinished document's old id, so that one goes last.
        last = {one: unfinished.pop(one) for one in report.removed if one in unfinished}
        self._writer.remove([one for one in report.removed if one not in last])
        self._writer.note_failures(self._changes.unreadable(self._writer.failures, sources, prune=prune))
        if unfinished:
            chunks = sum(self._writer.documents[one].manifest.chunks for one in unfinished)
            given, tell = {*report.added, *report.updated, *report.unchanged}, partial(self._tell_rest, self._done)
            with executor_for(chunks > CHUNKS_WORTH_WORKERS) as executor:  # new workers, without the readers' memory
                stages.finish(self._writer, executor, self._enrichment, unfinished, given, tell)
        self._writer.remove(last)
        if upgraded := set(self._enrichment.upgrade([one for one in report.unchanged if one not in unfinished])):
            report.updated.extend(sorted(upgraded))
            report.unchanged[:] = [one for one in report.unchanged if one not in upgraded]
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
            if self._metadata or item.id in self._partly_read or not self._changes.skips(item, file_hash):
                yield item, file_hash, size_of(item)

    def _announce(self, listed: list[Pending]) -> None:
        """Have readers know of what is new or changed before it is read."""

        def is_news(source: File | Document, file_hash: str) -> bool:
            if isinstance(source, Document):
                return source.id not in self._writer.documents
            hashes = {one.file_hash for one in self._writer.documents.from_source(source.id)}
            return not isinstance(source, Copy) and hashes != {file_hash}

        self._note([source.id for source, file_hash, _ in listed if is_news(source, file_hash)], NOT_READ)
        self._writer.publish()

    def _read(self, executor: Executor, pending: Iterable[Pending], total_size: float) -> Iterator[Unanalysed]:
        for batch, results in executor.read(_reading_jobs(pending)):
            for (source, file_hash, size), result in zip(batch, results, strict=True):
                share = size / total_size / max(len(result.documents) + len(result.uncut), 1)
                uncut = ((None, some) for some in _batched(iter(result.uncut), DOCUMENTS_PER_JOB))
                parts = chain([result], (part for _, part in executor.map(cut_documents, uncut)))
                for entry, scopes in self._entries(source, file_hash, parts):
                    self._tell_done(READING_SHARE * share, f"reading {entry.document.manifest.id}")
                    self._shares[entry.document.manifest.id] = (1 - READING_SHARE) * share / max(len(scopes), 1)
                    yield entry, scopes

    def _entries(self, source: File | Document, file_hash: str, parts: Iterable[ReadResult]) -> Iterator[Unanalysed]:
        is_whole, is_clean = True, True
        waiting: list[tuple[StoredDocument, Prepared]] = []

        def entry(document: StoredDocument, prepared: Prepared) -> Unanalysed:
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
                continue
            if is_new := self._changes.admit(document):
                admitted.append((document, prepared))
            # An e-mail's bytes are dropped while an attachment is missing, as after an interruption.
            if prepared.original is not None and (is_new or source_id in self._partly_read):
                self._writer.add_original(manifest.hash, prepared.original)
        return admitted, clashes

    def _groups(self, documents: Iterator[Unanalysed]) -> Iterator[list[Entry]]:
        """Enough for a commit each."""
        group: list[Unanalysed] = []
        size = 0
        for entry, scopes in documents:
            if size >= self._enrichment.chunks_per_commit:
                self._note(_sources([entry]) & _sources([group[-1][0]]), PARTLY_READ)
                yield self._with_stored_analyses(group)
                group, size = [], 0
            group.append((entry, scopes))
            size += len(scopes)
        if group:
            yield self._with_stored_analyses(group)

    def _with_stored_analyses(self, group: list[Unanalysed]) -> list[Entry]:
        """A chunk that has been analysed before is not again. Its vector also outlasts a change of the extractor."""
        chunks = [(entry, *pair) for entry, scopes in group for pair in zip(entry.chunks, scopes, strict=True)]
        keys, record = [analysis_key(chunk, scope, self._extractor) for _, chunk, scope in chunks], self._writer.record
        known = record.analyses(set(keys)) if self._may_reuse else {}
        new = [chunk.id for (_, chunk, _), key in zip(chunks, keys, strict=True) if key not in known]
        vectors = record.vectors(new, "indexed_text") if new and self._may_reuse else {}
        for (entry, chunk, scope), key in zip(chunks, keys, strict=True):
            entry.analyses.append(known.get(key) or pending_analysis(key, scope, vectors.get(chunk.indexed_text)))
        return [entry for entry, _ in group]

    def _to_finish_at_once(self, groups: Iterator[list[Entry]], is_staged: bool) -> Iterator[list[Entry]]:
        """In a staged run, only the edits, whose old facts stay until the new are found. The rest go in as text."""
        for group in groups:
            whole: list[Entry] = []
            new: list[Entry] = []
            for entry in group:
                (new if is_staged and entry.document.manifest.id not in self._writer.documents else whole).append(entry)
            if new:
                self._note(_sources(new) & _sources(whole), PARTLY_READ)
                self._writer.commit(new, lacks="vectors")
            if whole:
                yield whole

    def _note(self, file_ids: Collection[str], reason: str) -> None:
        """A file must not pass for complete if the run ends before all of it is committed. Reading's end clears it."""
        if file_ids:
            notices = [Notice(source=one, reason=reason) for one in file_ids]
            self._writer.note_failures([*self._writer.failures, *notices])

    def _tell(self, entry: Entry) -> None:
        self._tell_done(self._shares[entry.document.manifest.id], entry.document.manifest.id)

    def _tell_rest(self, before: float, share: float, label: str) -> None:
        self._tell_done(before + (1 - before) * share - self._done, label)

    def _tell_done(self, share: float, label: str) -> None:
        self._done = min(self._done + share, 1.0)
        if self._done - self._told >= SMALLEST_STEP or time.monotonic() - self._told_at > 1:
            self._told, self._told_at = self._done, time.monotonic()
            self._progress(self._done, label)


def _sources(entries: Iterable[Entry]) -> set[str]:
    return {entry.document.manifest.source for entry in entries} - {""}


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
