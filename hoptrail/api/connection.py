"""A process's hold on a knowledge base: its settings, the writer when needed, and the latest snapshot."""

from __future__ import annotations

import gc
import os
import threading
import time
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Relation
from hoptrail.core.figures import Ratio
from hoptrail.graph.stores.base import RESERVED_NAMES, GraphStore, StaleGraphError
from hoptrail.models.encoders import DEFAULT_EMBEDDER, Reranker
from hoptrail.models.network import model_folder
from hoptrail.retrieval.filters import Where
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.folder import Folder, Settings
from hoptrail.storage.table import new_cache

if TYPE_CHECKING:
    from hoptrail.ingestion.writer import Writer

Result = TypeVar("Result")
EMBEDDED = "embedded"
PUBLISH_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Options:
    """What the user asked for on opening. `None` leaves the stored setting as it is."""

    graph: str | None
    embedder: str | None
    reranker: Reranker
    ontology: Sequence[Relation]
    database: str | None
    username: str | None
    password: str | None = field(repr=False)
    local_only: bool | None = None
    ratios: Sequence[Ratio] = ()


def open_folder(path: str | os.PathLike[str]) -> Folder:
    # One slash is what `Path` leaves of a URI. It must not become a local folder called "s3:".
    if os.fspath(path).lower().startswith("s3:/"):
        from hoptrail.storage.s3.folder import S3Folder

        return S3Folder(os.fspath(path))
    return Folder(path)


class Connection:
    def __init__(self, folder: Folder, options: Options, *, create: bool) -> None:
        self.folder = folder
        self._options = options
        self._new_id = uuid.uuid4().hex
        self._snapshot: Snapshot | None = None
        self._closers: list[weakref.finalize[[], Snapshot]] = []
        self._lock = threading.Lock()
        self._closed = False
        self._cache = new_cache()

        stored = folder.settings()
        if stored is None and not create:
            raise HoptrailError(f"There is no knowledge base at {folder.path}. Ingest some documents to make one.")
        settings = self._choose_settings(stored)
        if stored is None:
            # Whatever can fail does so before the folder is made.
            folder.check_vacant()
            with closing(self._connect_graph(settings)) as graph:
                graph.check()
            model_folder(settings.embedder, "embed")
        published = folder.published()
        if published is None or published.settings != settings:
            with self.writing():
                pass  # publishes under the new settings

    def writing(self) -> AbstractContextManager[Writer]:
        from hoptrail.ingestion.writer import writing

        self._check_open()
        return writing(self.folder, self._choose_settings, self._connect_graph, self._release, self._cache)

    def read(self, action: Callable[[Snapshot], Result]) -> Result:
        return next(self.read_stream(lambda snapshot: iter([action(snapshot)])))

    def survey(self, action: Callable[[Snapshot], Result], where: Where | None = None) -> Result:
        """`read`, for a result that would pass for complete: it warns if the documents in scope are not all in."""

        def warned(whole: Snapshot) -> Result:
            if unfinished := (snapshot := whole.within(where)).unfinished():
                notes.append(str(unfinished))
            return action(snapshot)

        notes: list[str] = []
        try:
            return self.read(warned)
        finally:
            if notes:
                warnings.warn(notes[-1], stacklevel=3)

    def read_stream(self, action: Callable[[Snapshot], Iterator[Result]]) -> Iterator[Result]:
        """Run `action` on the latest revision, and start it again if a writer takes that revision away."""
        deadline = time.monotonic() + PUBLISH_WAIT_SECONDS
        while True:
            published = self.folder.published()
            try:
                yield from action(self._latest())
                return
            except StaleGraphError:
                if self.folder.published() == published:
                    if time.monotonic() > deadline or not self.folder.is_being_written():
                        raise
                    time.sleep(0.2)
            except Exception:
                if self.folder.published() == published:
                    raise

    def close(self) -> None:
        self._closed = True
        self._snapshot = None
        for close in self._closers:
            close()

    def _release(self) -> None:
        """Let go of the snapshot, so that its files are closed unless a question is being answered from it."""
        with self._lock:
            self._snapshot = None
        if any(close.alive for close in self._closers):
            gc.collect()

    def _latest(self) -> Snapshot:
        self._check_open()
        with self._lock:
            published = self.folder.published()
            if published is None:
                raise HoptrailError(f"The knowledge base at {self.folder.path} has been moved or deleted.")
            if self._snapshot is None or self._snapshot.published != published:
                graph = self._connect_graph(published.settings)
                try:
                    self._snapshot = Snapshot(
                        self.folder, published, graph, self._options.reranker, self._options.ratios, self._cache
                    )
                except BaseException:
                    graph.close()
                    raise
                # Another thread may still be answering from the snapshot before, so it closes when it is let go.
                self._closers = [close for close in self._closers if close.alive]
                self._closers.append(weakref.finalize(self._snapshot, graph.close))
            return self._snapshot

    def _check_open(self) -> None:
        if self._closed:
            raise HoptrailError("This knowledge base is closed. Open it again with KnowledgeBase(path).")

    def _choose_settings(self, stored: Settings | None) -> Settings:
        options = self._options
        embedder = options.embedder
        if embedder and Path(embedder).is_dir():
            embedder = str(Path(embedder).resolve())
        settings = stored or Settings(id=self._new_id, embedder=embedder or DEFAULT_EMBEDDER)
        if embedder and embedder != settings.embedder:
            raise HoptrailError(
                f"{self.folder.path} was embedded with {settings.embedder}, whose vectors cannot be compared with "
                f"those of {embedder}. Open it without `embedder`, or ingest the documents into a new knowledge base."
            )
        if not all(isinstance(relation, Relation) for relation in options.ontology):
            raise HoptrailError("`ontology` must be a list of hoptrail.Relation.")
        if taken := RESERVED_NAMES.intersection(relation.name for relation in options.ontology):
            raise HoptrailError(f"The graph itself uses the name {min(taken)}. Give your relation another name.")
        graph = settings.graph if options.graph is None else None if options.graph == EMBEDDED else options.graph
        ontology = {relation.name: relation for relation in (*settings.ontology, *options.ontology)}
        return settings.model_copy(
            update={
                "graph": graph,
                "neo4j_database": (options.database or settings.neo4j_database) if graph else None,
                "ontology": list(ontology.values()),
                "local_only": settings.local_only if options.local_only is None else bool(options.local_only),
            }
        )

    def _connect_graph(self, settings: Settings) -> GraphStore:
        if settings.graph is None:
            from hoptrail.graph.stores.embedded import EmbeddedStore

            return EmbeddedStore()
        from hoptrail.graph.neo4j_store import Neo4jStore

        login = {"username": self._options.username, "password": self._options.password}
        return Neo4jStore(settings.graph, kb_id=settings.id, database=settings.neo4j_database, **login)
