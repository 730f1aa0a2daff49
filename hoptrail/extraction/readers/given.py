"""Text that comes with its own id: a `Document`, or a line of JSONL."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from hoptrail.core.documents import Document, Notice
from hoptrail.core.errors import ReadError
from hoptrail.core.values import digest
from hoptrail.extraction.blocks import ParsedDocument, Reading
from hoptrail.extraction.readers.characters import printable, squeeze
from hoptrail.extraction.readers.content import NO_TEXT
from hoptrail.extraction.readers.language import language_warnings
from hoptrail.extraction.readers.plain import read_given_text

_SHAPE = 'Each line must be an object such as {"id": "a1", "title": "...", "text": "..."}.'


def _parse(document_id: str, title: str, text: str, metadata: dict[str, Any]) -> ParsedDocument:
    blocks = read_given_text(text)
    stated = json.dumps(metadata, sort_keys=True, default=str, skipkeys=True) if metadata else ""
    warnings = language_warnings(blocks) if blocks else [NO_TEXT]
    return ParsedDocument(
        document_id, digest(title, text, stated), blocks, squeeze(printable(title)), metadata, warnings
    )


def parse_document(document: Document) -> ParsedDocument:
    """The blocks of text that is given directly."""
    try:
        return _parse(document.id, document.title, document.text, dict(document.metadata))
    except (TypeError, ValueError) as error:
        raise ReadError(f"The metadata of {document.id!r} is not JSON ({error}). Use text keys.") from None


def _parse_record(record: Any) -> ParsedDocument:
    if not isinstance(record, dict):
        raise ReadError(f"The line is not a JSON object. {_SHAPE}")
    document_id, text = record.pop("id", None), record.pop("text", None)
    title, metadata = record.pop("title", None), record.pop("metadata", None) or {}
    if type(document_id) not in (str, int) or not printable(str(document_id)).strip():
        raise ReadError(f'The line has no "id" that is text or a whole number. {_SHAPE}')
    if not isinstance(text, str):
        raise ReadError(f'The line has no "text" that is a string. {_SHAPE}')
    if not isinstance(metadata, dict) or isinstance(title, dict | list):
        raise ReadError('"metadata" must be an object, and "title" a string.')
    scalars = {key: value for key, value in record.items() if isinstance(value, str | int | float)}
    return _parse(printable(str(document_id)), "" if title is None else str(title), text, scalars | metadata)


def _records(text: str) -> Iterable[tuple[int, Any]]:
    """Each record with its line number. An array or one indented object is accepted too, and numbered by position."""
    opening = text.lstrip()[:200].partition("\n")[0].strip()
    if opening.startswith("[") or opening == "{":
        whole = _load(text)
        if not isinstance(whole, ReadError):
            return enumerate(whole if isinstance(whole, list) else [whole], 1)
    return _lines(text)


def _lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (record := line.strip("\ufeff \t,")) and not record.startswith(("```", "#", "//")):
            yield number, _load(record)


def _load(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        return ReadError(f"The line is truncated or is not valid JSON ({error}). {_SHAPE}")


def read_jsonl(text: str, source_id: str) -> Reading:
    reading = Reading()
    first_lines: dict[str, int] = {}
    for number, record in _records(text):
        try:
            if isinstance(record, ReadError):
                raise record
            document = _parse_record(record)
            if (first := first_lines.setdefault(document.id, number)) != number:
                raise ReadError(f"The id {document.id!r} is already used on line {first}. Give each line its own.")
            reading.documents.append(document)
        except ReadError as error:
            reading.failed.append(Notice(source=f"{source_id}:{number}", reason=str(error)))
    return reading
