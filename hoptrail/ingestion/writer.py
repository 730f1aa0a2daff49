"""The one writer of a knowledge base: changes the record, then publishes a revision derived from it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from hoptrail.core.documents import Manifest, Notice
from hoptrail.core.entities import Decision
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Relation
from hoptrail.core.unfinished import Stage
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.graph.query.catalog import Catalog
from hoptrail.graph.stores.base import GraphStore
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import among, parted
from hoptrail.ingestion.derivation import Generation, derive
from hoptrail.ingestion.disk import naming_a_full_disk
from hoptrail.ingestion.pending_replies import PendingReplies
from hoptrail.ingestion.stored import StoredDocuments
from hoptrail.models.encoders import Embedder
from hoptrail.retrieval.migration import up_to_date
from hoptrail.storage import partitions
from hoptrail.storage.folder import FORMAT, Folder, Pending, Published, Settings
from hoptrail.storage.record import Entry, Record
from hoptrail.storage.table import Cache


def full_ontology(settings: Settings) -> list[Relation]:
    """The default relations with the user's. One of a default's name adds its phrases to the default's."""
    relations = {relation.name: relation for relation in DEFAULT_ONTOLOGY}
    for added in settings.ontology:
        if default := relations.get(added.name):
            phrases = {name: getattr(default, name) + getattr(added, name) for name in ("phrases", "inverse_phrases")}
            added = default.model_copy(update=phrases)
        relations[added.name] = added
    return list(relations.values())


class Writer:
    def __init__(
        self, folder: Folder, settings: Settings, graph: GraphStore, release: Callable[[], None], cache: Cache
    ) -> None:
        self._graph, self._release = graph, release
        self.folder = folder
        self.settings = settings
        self.ontology = full_ontology(settings)
        self.pending_replies = PendingReplies(folder.state_db)
        exists = folder.published() is not None
        self.record = (
            Record(folder.record, cache=cache) if exists else Record.create(folder.record, self.embedder.width)
        )
        self.documents = StoredDocuments(self.record)
        self.failures = self.record.failures()
        self._pending = folder.pending()  # a writer that died may have left some
        self._follows_failure = self._pending is not None
        self._erased: set[str] = set()

    @property
    def embedder(self) -> Embedder:
        return Embedder(self.settings.embedder)

    def catalog(self) -> Catalog:
        published = self.folder.published()
        assert published is not None  # opening a knowledge base publishes it
        return Catalog(self.folder.generation(published.revision))

    def add_original(self, content_hash: str, content: bytes) -> None:
        if self._pending is None:
            self._begin(Pending())  # so that the next writer removes it, if its document is never committed
        self.folder.add_original(content_hash, content)

    def commit(self, entries: Sequence[Entry], *, lacks: Stage | None = None, is_edit: bool = True) -> None:
        """Unless it `is_edit`, it only takes stored documents to their next stage, and nothing has to be erased."""
        manifests = [entry.document.manifest for entry in entries]
        old = {one.id: self.documents[one.id].manifest.hash for one in manifests if one.id in self.documents}
        self._begin(Pending(documents=frozenset(one.id for one in manifests), erases=is_edit and bool(old)))
        edited = [one.id for one in manifests if old.get(one.id, one.hash) != one.hash]
        self._erase_from_state_db(edited)
        self.record.commit(entries, lacks)
        self.pending_replies.forget(
            [*edited, *(entry.document.manifest.id for entry in entries if entry.document.read_by)]
        )
        self.documents.put(entry.document for entry in entries)

    def remove(self, document_ids: Collection[str]) -> None:
        # An interrupted removal has left the record already, and has only to be published.
        known = {one.source for one in self.failures} | (self._pending.documents if self._pending else set())
        if unknown := sorted(one for one in document_ids if one not in known and one not in self.documents):
            raise HoptrailError(
                f"No document has the id {unknown[0]!r}, so nothing was removed. `documents` lists them."
            )
        if document_ids:
            self._begin(Pending(documents=frozenset(document_ids), erases=True))
            self.pending_replies.forget(document_ids)
            self._erase_from_state_db(document_ids)
            self.record.remove(document_ids)
            self.note_failures([one for one in self.failures if one.source not in document_ids])
            self.documents.drop(document_ids)

    def label(self, document_ids: Collection[str], labels_for: Callable[[Manifest], dict[str, Any]]) -> None:
        """Change metadata from which nothing is derived. It outlasts edits of the files."""
        if unknown := sorted(one for one in document_ids if one not in self.documents):
            raise HoptrailError(f"No document has the id {unknown[0]!r}, so none was changed. `documents` lists them.")
        changed = []
        for old in map(self.documents.__getitem__, set(document_ids)):
            labels = labels_for(old.manifest)
            manifest = old.manifest.model_copy(update={"metadata": old.manifest.metadata | labels})
            changed.append(old.model_copy(update={"manifest": manifest, "labels": old.labels | labels}))
        self._begin(Pending())
        self.record.rewrite_documents(changed)
        self.documents.put(changed)

    def note_failures(self, failures: Sequence[Notice]) -> None:
        latest = sorted({one.source: one for one in failures}.values(), key=lambda one: one.source)
        if set(latest) != set(self.failures):
            self._begin(Pending())
            self.record.set_failures(latest)
            self.failures = latest

    def decide(self, *decisions: Decision) -> None:
        if decisions:
            self._begin(Pending())
            self.record.add_decisions(decisions)

    def rebuild(self) -> None:
        """Make `publish` start from the record alone."""
        self._begin(Pending(erases=True, rebuilds=True))

    def publish(self) -> None:
        """Show readers the next generation, if anything has changed or the last one is damaged, and delete the old."""
        if (revision := self._show_next()) is None:
            return
        pending = self._pending or Pending()
        if pending.erases:
            self.record.table.drop_old_versions()
        if pending.erases or self._follows_failure:
            self.folder.keep_originals(self._originals_in_use())
        self._release()  # Windows deletes no file that is mapped
        # Readers may finish on the generation before, unless it holds text that has to go.
        self.folder.keep_generations([revision] if pending.erases else [revision - 1, revision])
        self.folder.clear_pending()
        self._pending, self._follows_failure, self._erased = None, False, set()

    def _originals_in_use(self) -> set[str]:
        """An e-mail's bytes hold its attachments, so they go with any of those."""
        shown = self.catalog().projection.documents
        emails = self.record.with_attachments()
        present = set(among(shown, "id", {part for one in emails for part in one.attachments})["id"].to_pylist())
        broken = {one.manifest.id for one in emails if not present.issuperset(one.attachments)}
        return set(parted(shown, "id", broken)[1]["hash"].to_pylist())

    def _show_next(self) -> int | None:
        """The new revision, if one is needed. The tables that this maps are let go when it returns."""
        last = self.folder.published()
        shown = self.folder.generation(last.revision) if last else None
        previous = None
        if last and shown and not (self._pending and self._pending.rebuilds):
            previous = Generation.load(shown, self.record.at(last.record_version))
        is_shown = bool(last and previous and self._graph.shows(last.revision))
        if is_shown and last and last.settings == self.settings and not self._pending:
            return None
        pending = self._begin(Pending())
        published = last.record_version if last else None
        partitions.tend(self.record.table, erase=pending.erases, rebuild=pending.rebuilds, published=published)
        revision = last.revision + 1 if last else 0
        generation = self.folder.generation(revision)
        if generation.exists():
            shutil.rmtree(generation)
        generation.mkdir(parents=True)
        derived, deltas = derive(self.record, self.documents, self.ontology, previous, pending.documents)
        derived.save(generation, (previous, shown) if previous and shown else None)
        after = derived.derived.projection if deltas is not None else Projection.load(generation)
        del derived  # after a rebuild the saved tables are mapped instead, which the system can page out
        before = previous.derived.projection if previous else None
        self._graph.publish(after, revision, before, deltas)
        self.folder.state_db.erase(self._erased)  # again, since readers have gone on answering from the old text
        self.folder.save(Published(revision=revision, record_version=self.record.version, settings=self.settings))
        return revision

    def upgrade_format(self) -> None:
        """Format 1 could not look documents up by their source, and format 2 did not know their periods."""
        if self.settings.format < FORMAT:
            self._begin(Pending(rebuilds=self.settings.format == 1))
            self.record.rewrite_documents(up_to_date(self.record, self.record.documents()).values())
            self.settings = self.settings.model_copy(update={"format": FORMAT})
            self.folder.save(self.settings)

    def _erase_from_state_db(self, document_ids: Collection[str]) -> None:
        self._erased.update(document_ids)
        self.folder.state_db.erase(document_ids)

    def _begin(self, change: Pending) -> Pending:
        self.folder.add_pending(change)
        self._pending = change | (self._pending or change)
        return self._pending


@contextmanager
def writing(
    folder: Folder,
    choose_settings: Callable[[Settings | None], Settings],
    connect: Callable[[Settings], GraphStore],
    release: Callable[[], None],
    cache: Cache,
) -> Iterator[Writer]:
    """Hold the writer lock, and publish at the end. After a failure, the next writer publishes what was committed."""
    with naming_a_full_disk(folder.generations.parent):  # for a bucket, its cache
        try:
            with folder.locked():
                stored = folder.settings()
                settings = choose_settings(stored)
                with closing(connect(settings)) as graph:
                    graph.check()
                    if settings != stored:
                        folder.save(settings)
                    writer = Writer(folder, settings, graph, release, cache)
                    writer.upgrade_format()
                    yield writer
                    writer.publish()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise HoptrailError(f"Cannot write to {folder.path}: {cause}.") from error
