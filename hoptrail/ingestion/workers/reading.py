"""From a source to its chunks. Whatever goes wrong with one source is that source's failure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from hoptrail.core.documents import Document, Notice
from hoptrail.core.errors import ReadError
from hoptrail.extraction.blocks import ParsedDocument, Reading
from hoptrail.extraction.preparation import Prepared, prepare
from hoptrail.extraction.readers.files import read_file
from hoptrail.extraction.readers.given import parse_document
from hoptrail.ingestion.sources.finding import File

DOCUMENTS_PER_JOB = 200
OUT_OF_MEMORY = "Reading it ran out of memory. Split the file, or save it anew."


@dataclass
class ReadResult:
    """What one source gave."""

    documents: list[Prepared] = field(default_factory=list)
    failed: list[Notice] = field(default_factory=list)
    uncut: list[ParsedDocument] = field(default_factory=list)  # the rest of a file of many, to be cut when needed

    @classmethod
    def failure(cls, source_id: str, reason: str) -> ReadResult:
        return cls(failed=[Notice(source=source_id, reason=reason)])


def read_source(source: File | Document) -> ReadResult:
    try:
        reading = read_file(source.path, source.id) if isinstance(source, File) else Reading([parse_document(source)])
    except (ReadError, MemoryError) as error:
        return ReadResult.failure(source.id, _reason(error))
    first = cut_documents(reading.documents[:DOCUMENTS_PER_JOB])
    return ReadResult(first.documents, reading.failed + first.failed, reading.documents[DOCUMENTS_PER_JOB:])


def cut_documents(documents: Sequence[ParsedDocument]) -> ReadResult:
    result = ReadResult()
    for document in documents:
        try:
            result.documents.append(prepare(document))
        except Exception as error:  # noqa: BLE001  (reported, as the failure of this document alone)
            result.failed.append(Notice(source=document.id, reason=_reason(error)))
    return result


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, ReadError):
        return str(error)
    return f"It could not be cut into chunks ({type(error).__name__}: {error}). Save it in another format."
