"""The record's documents as a mapping that is read only as far as it is used."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from hoptrail.storage.record import Record, StoredDocument

_LOOKUPS = 50  # after this many, reading them all is cheaper than going on one by one


class StoredDocuments(Mapping[str, StoredDocument]):
    def __init__(self, record: Record) -> None:
        self._record = record
        self._known: dict[str, StoredDocument | None] = {}
        self._by_source: dict[str, set[str]] = defaultdict(set)
        self._lookups_left = _LOOKUPS
        self._has_all = False

    def __getitem__(self, document_id: str) -> StoredDocument:
        if document_id not in self._known and self._may_look_up():
            self._known[document_id] = None
            self.put(self._record.documents([document_id]).values())
        if (document := self._known.get(document_id)) is None:
            raise KeyError(document_id)
        return document

    def __iter__(self) -> Iterator[str]:
        self._read_all()
        return iter([name for name, document in self._known.items() if document])

    def __len__(self) -> int:
        return self._record.count_documents()

    def from_source(self, source: str) -> list[StoredDocument]:
        """Those that came from the file of this id."""
        if self._may_look_up():
            self.put(self._record.documents_from(source))
        found = (self._known[name] for name in sorted(self._by_source.get(source, ())))
        return [document for document in found if document and document.manifest.source == source]

    def put(self, documents: Iterable[StoredDocument]) -> None:
        for document in documents:
            self._known[document.manifest.id] = document
            self._by_source[document.manifest.source].add(document.manifest.id)

    def drop(self, document_ids: Iterable[str]) -> None:
        self._known.update(dict.fromkeys(document_ids))

    def _may_look_up(self) -> bool:
        self._lookups_left -= 1
        if self._lookups_left < 0:
            self._read_all()
        return not self._has_all

    def _read_all(self) -> None:
        if not self._has_all:
            self.put(self._record.documents().values())
            self._has_all = True
