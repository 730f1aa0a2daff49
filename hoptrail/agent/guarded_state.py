"""The state database as a reader writes to it. A reader can outlast a removal, and must not put removed words back."""

from __future__ import annotations

from collections.abc import Iterable

from hoptrail.core.errors import HoptrailError
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.folder import Folder
from hoptrail.storage.record import Record
from hoptrail.storage.state_db import ANY_DOCUMENT, StateDB, StateEntry


class GuardedStateDB(StateDB):
    """It looks at the record after each entry is put. A writer erases after it has changed the record, so whichever of
    the two comes second erases the entry."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.state_db.path)
        self._folder = folder
        self._snapshots: list[Snapshot] = []

    def reading(self, snapshot: Snapshot) -> Snapshot:
        """Note that entries may draw on this revision."""
        self._snapshots += [] if snapshot in self._snapshots else [snapshot]
        return snapshot

    def put(self, kind: str, entries: Iterable[StateEntry], *, replace_all: bool = False) -> None:
        super().put(kind, listed := list(entries), replace_all=replace_all)
        outdated = documents = {one for entry in listed for one in entry.documents}
        try:
            outdated = self._outdated(documents) if documents else documents
        except (HoptrailError, OSError, RuntimeError, ValueError):
            pass  # a revision that can no longer be read has had text erased, so none of it is known to stand
        finally:
            self.blank(kind, [entry.key for entry in listed if not outdated.isdisjoint(entry.documents)])

    def _outdated(self, document_ids: set[str]) -> set[str]:
        # In this order, since a writer clears what is pending after it has published.
        pending, published = self._folder.pending(), self._folder.published()
        overtaken = [one for one in self._snapshots if one.published != published or (pending and pending.erases)]
        if not overtaken:
            return set()
        is_any = ANY_DOCUMENT in document_ids
        latest = Record(self._folder.record).documents(None if is_any else document_ids)
        changed = {
            name
            for snapshot in overtaken
            for name, old in (snapshot.manifests() if is_any else snapshot.manifests_of(document_ids)).items()
            if name not in latest or latest[name].manifest.hash != old.hash
        }
        return changed | {ANY_DOCUMENT} if changed else changed
