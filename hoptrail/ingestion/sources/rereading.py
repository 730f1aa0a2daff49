"""Finds the bytes of the documents that an older reader stored, so that an upgrade can read them again."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from hoptrail.core.documents import Notice
from hoptrail.ingestion.sources.change_detection import ChangeDetector
from hoptrail.ingestion.sources.finding import Copy, File, FoundSources
from hoptrail.ingestion.writer import Writer
from hoptrail.storage.record import StoredDocument

_GONE = "An older version read it, and its file has since changed or gone. Ingest the file to have it read again."


def outdated_sources(writer: Writer, changes: ChangeDetector, scratch: Path) -> FoundSources:
    """Each is its file if that is as it was, or else its stored original, written to `scratch`."""
    outdated = [one for one in writer.documents.values() if one.origin and not one.is_register]
    outdated = sorted((one for one in outdated if not changes.is_current(one)), key=lambda one: one.manifest.id)
    copies: dict[str, Copy] = {}
    covered: set[str] = set()
    for document in outdated:
        manifest = document.manifest
        if manifest.source in copies or manifest.id in covered:
            continue
        if _is_unchanged(document):
            name, path = manifest.source, Path(document.origin)
        elif (content := writer.folder.original(manifest.hash)) is not None:
            name, path = manifest.id, scratch / f"{len(copies)}{PurePosixPath(manifest.id).suffix[:20]}"
            path.write_bytes(content)
            covered.update(document.attachments)
        else:
            changes.report.warnings.append(Notice(source=manifest.id, reason=_GONE))
            continue
        copies[name] = Copy(path, name, document.origin, manifest.source, document.file_hash)
    return FoundSources(list(copies.values()))


def _is_unchanged(document: StoredDocument) -> bool:
    path = Path(document.origin)
    return bool(document.file_hash) and path.is_file() and File(path, "").hash() == document.file_hash
