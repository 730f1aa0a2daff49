"""Decides what each incoming document means for the record: new, changed, the same, or a clash of ids."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from hoptrail.core.documents import IngestReport, Notice
from hoptrail.core.unfinished import NOT_READ, PARTLY_READ
from hoptrail.extraction.readers.pdf import ocr
from hoptrail.ingestion.sources.finding import File, FoundSources
from hoptrail.ingestion.stored import StoredDocuments
from hoptrail.storage.record import StoredDocument

_CLASH = "Another document of this id was left out. To replace the first, remove it. To keep both, rename this one."


class ChangeDetector:
    def __init__(self, stored: StoredDocuments, recipe: str) -> None:
        self.report = IngestReport()
        self._stored = stored
        self._recipe = recipe
        self._seen: dict[str, StoredDocument] = {}
        self._clashes: set[Notice] = set()
        self._read_whole: set[str] = set()
        # Stored documents, as they were, whose id has come again from another path: with the same content, and not.
        self._found_elsewhere: list[StoredDocument] = []
        self._contested: list[StoredDocument] = []

    def is_current(self, document: StoredDocument) -> bool:
        """Whether reading it again would give the same."""
        awaits_ocr = any(ocr.INSTALL in warning for warning in document.manifest.warnings)
        return document.recipe == self._recipe and not (awaits_ocr and ocr.available())

    def skips(self, file: File, file_hash: str) -> bool:
        """Whether this very file is already in, so that it need not be read."""
        documents = [one for one in self._stored.from_source(file.id) if one.origin == file.origin]
        if not documents or any(one.file_hash != file_hash or not self.is_current(one) for one in documents):
            return False
        for document in documents:
            self._note(document, self.report.unchanged)
        return True

    def clash(self, new: StoredDocument) -> Notice | None:
        """Why this document may not take its id, if it may not."""
        if notice := self._clash(new):
            self._clashes.add(notice)
        return notice

    def _clash(self, new: StoredDocument) -> Notice | None:
        name = new.manifest.id
        old = self._seen.get(name) or self._stored.get(name)
        if old is None or _same_content(old, new):
            return None
        if name in self._seen:
            return Notice(
                source=name, reason=f"Another document has this id too, in {_describe(old)}. That one is kept."
            )
        if old.origin == new.origin:
            return None
        # That the other file is gone proves nothing: two deals' folders often have the same names.
        self._contested.append(old)
        remedy = "ingest this one under another file or folder name" if new.origin else "give this one another id"
        reason = f"This id belongs to {_describe(old)}, whose content differs. Remove that document, or {remedy}."
        return Notice(source=name, reason=reason)

    def admit(self, new: StoredDocument) -> bool:
        """Report a document that does not clash, and say whether it has to be written."""
        name = new.manifest.id
        old = self._stored.get(name)
        if name in self._seen:
            return False
        if old is None:
            self._note(new, self.report.added)
            return True
        if old.origin != new.origin:
            self._found_elsewhere.append(old)
        if _same_content(old, new) and self.is_current(old):
            self._note(new, self.report.unchanged)
            # A copy elsewhere does not take the id over while the first file stands.
            return old != new and (old.origin == new.origin or bool(old.origin and not Path(old.origin).exists()))
        self._note(new, self.report.updated)
        return True

    def read_whole(self, file: File) -> None:
        self._read_whole.add(file.id)

    def vanished(self, sources: FoundSources, *, prune: bool, uploads: Path) -> list[str]:
        """Documents that their file no longer holds and, with `prune`, those whose file has left its folder."""
        paths = {item.id: item.origin for item in sources.items if isinstance(item, File)}
        unlisted = [notice.source for notice in sources.failed]

        def former_place(document: StoredDocument) -> str:
            """The file or folder that it came from, if one of that name has been given now."""
            source = document.manifest.source
            if source in self._read_whole or (document.origin and document.manifest.id in self._read_whole):
                return document.origin
            is_pruned = prune and source not in paths and source not in sources.held and not _is_under(source, unlisted)
            return _folder(document) if is_pruned and _is_under(source, [one.name for one in sources.folders]) else ""

        suspects = self._stored.values() if prune else chain(*map(self._read_from, sorted(self._read_whole)))
        missing: dict[str, list[str]] = defaultdict(list)
        for document in suspects:
            if document.manifest.id not in self._seen and (place := former_place(document)):
                missing[place].append(document.manifest.id)
        given = {*paths.values(), *map(str, sources.folders)}
        # An upload's file is always gone and its place always new, which proves nothing.
        is_upload = bool(missing) and any(Path(one).is_relative_to(uploads) for one in given)

        def has_moved(place: str, ids: list[str]) -> bool:
            return not (is_upload or Path(place).is_relative_to(uploads)) and self._has_moved(place, ids)

        return [one for place, ids in missing.items() if place in given or has_moved(place, ids) for one in ids]

    def _read_from(self, file_id: str) -> list[StoredDocument]:
        """A member of an archive may have been read again on its own."""
        return self._stored.from_source(file_id) or list(filter(None, [self._stored.get(file_id)]))

    def _has_moved(self, place: str, missing: list[str]) -> bool:
        """Whether a file or folder is gone, and at least half of what it held has come again, with none changed."""
        found, contested = (
            sum(place in (one.origin, _folder(one)) for one in some)
            for some in (self._found_elsewhere, self._contested)
        )
        return found >= len(missing) and not contested and not Path(place).exists()

    def unreadable(self, earlier: Iterable[Notice], sources: FoundSources, *, prune: bool) -> list[Notice]:
        """What failed in this run, and what failed before and was not tried again."""
        given = {item.id for item in sources.items}
        tried = given | {folder.name for folder in sources.folders if prune}

        def was_tried(notice: Notice) -> bool:
            if notice.reason in (NOT_READ, PARTLY_READ):  # the pruned folder may be another of the same name
                return notice.source in given
            holders = {notice.source, *(notice.source[:at] for at, mark in enumerate(notice.source) if mark in "/:")}
            return not holders.isdisjoint(tried) and holders.isdisjoint(sources.held)

        # A clash of ids names a path, which no table may show; a path that does not exist is no document.
        failed = [one for one in self.report.failed if one not in sources.missing]
        failed = [one if one not in self._clashes else Notice(source=one.source, reason=_CLASH) for one in failed]
        return [*(one for one in earlier if not was_tried(one)), *failed]

    def _note(self, document: StoredDocument, outcome: list[str]) -> None:
        manifest = document.manifest
        self._seen[manifest.id] = document
        outcome.append(manifest.id)
        self.report.warnings.extend(Notice(source=manifest.id, reason=reason) for reason in manifest.warnings)


def _same_content(old: StoredDocument, new: StoredDocument) -> bool:
    return all(getattr(old.manifest, part) == getattr(new.manifest, part) for part in ("hash", "title", "metadata"))


def _folder(document: StoredDocument) -> str:
    """The path of the folder that was given for it."""
    depth = document.manifest.source.count("/")
    return str(Path(document.origin).parents[depth - 1]) if depth else ""


def _describe(document: StoredDocument) -> str:
    return f"the file {document.origin}" if document.origin else "text that was given as a Document"


def _is_under(source: str, folders: Iterable[str]) -> bool:
    return any(source == folder or source.startswith(f"{folder}/") for folder in folders)
