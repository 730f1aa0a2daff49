"""From a path to its documents: picks the reader, and opens archives and attachments.

Readers are imported when they are needed, so that a command that reads no PDF does not load PDFium.
"""

from __future__ import annotations

import codecs
import hashlib
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from hoptrail.errors import ReadError
from hoptrail.extraction.blocks import ParsedDocument, Reading
from hoptrail.extraction.readers import sheets
from hoptrail.extraction.readers.characters import decode, printable
from hoptrail.extraction.readers.content import NO_TEXT, Content
from hoptrail.extraction.readers.detection import TextFormat, is_pdf, is_zip, refuse_unreadable, text_format
from hoptrail.extraction.readers.given import read_jsonl
from hoptrail.extraction.readers.limits import MAX_FILE_BYTES, MAX_NESTING, Allowance, check_size
from hoptrail.extraction.readers.packages import open_zip, unpack
from hoptrail.extraction.readers.plain import read_text
from hoptrail.extraction.readers.word import MAIN_PART, read_word
from hoptrail.types import Notice

Member = tuple[str, Callable[[], bytes]]

_OTHER_PACKAGES = ("[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml")
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".zip")


@contextmanager
def _as_read_error() -> Iterator[None]:
    """Parsing libraries raise all sorts on a damaged file, and one bad file must not end an ingest."""
    try:
        yield
    except ReadError:
        raise
    except Exception as error:
        raise ReadError(f"The file is damaged ({type(error).__name__}: {error}). Get another copy.") from error


def _load(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device may never end
            raise ReadError("This is not a regular file.")
        check_size(status.st_size, MAX_FILE_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise ReadError(f"The file cannot be opened: {error.strerror or error}. Check its path and access.") from None


def _read_text_format(text: str, kind: TextFormat) -> Content:
    if kind == "html":
        from hoptrail.extraction.readers.html import read_html

        return read_html(text)
    if kind == "markdown":
        from hoptrail.extraction.readers.markdown import read_markdown

        return read_markdown(text)
    if kind == "edgar":
        from hoptrail.extraction.readers.edgar import read_submission

        return read_submission(text)
    if kind == "xml":
        from hoptrail.extraction.readers.forms import read_xml

        return read_xml(text)
    return sheets.to_content(sheets.delimited_sheets(text)) if kind == "delimited" else Content(read_text(text))


def _archive_members(archive: ZipFile) -> Iterator[Member]:
    for member in archive.infolist():
        parts = _name_parts(member.filename)
        if not member.is_dir() and not any(part.startswith((".", "~$")) or part in _CLUTTER for part in parts):
            yield member.filename, partial(unpack, archive, member, MAX_FILE_BYTES)


def _name_parts(name: str) -> list[str]:
    return [part for part in printable(name).replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _read_members(members: Iterable[Member], parent_id: str, depth: int, allowance: Allowance) -> Reading:
    reading = Reading()
    uses: dict[str, int] = {}
    for name, load in members:
        path = PurePosixPath(*_name_parts(name) or ["unnamed"])
        uses[str(path)] = use = uses.get(str(path), 0) + 1
        member_id = f"{parent_id}/{path if use == 1 else path.with_name(f'{path.stem} ({use}){path.suffix}')}"
        try:
            if depth >= MAX_NESTING:
                raise ReadError(f"Archives and attachments are nested past the limit of {MAX_NESTING}. Unpack them.")
            with _as_read_error():
                inner = _read(load(), member_id, path.suffix.lower(), depth + 1, allowance)
        except ReadError as error:
            reading.failed.append(Notice(source=member_id, reason=str(error)))
        else:
            reading.documents += inner.documents
            reading.failed += inner.failed
    return reading


def _read(data: bytes, document_id: str, suffix: str, depth: int, allowance: Allowance) -> Reading:
    refuse_unreadable(data)
    reading = Reading()
    if is_zip(data):
        archive = open_zip(data, allowance)
        names = archive.namelist()
        if any(map(MAIN_PART.fullmatch, names)):
            content = read_word(archive)
        elif sheets.WORKBOOK_PART in names:
            content = sheets.to_content(sheets.workbook_sheets(data))
        elif any(name in names for name in _OTHER_PACKAGES):
            raise ReadError("Presentations, OpenDocument files and e-books are not read. Save it as PDF, DOCX or XLSX.")
        elif members := list(_archive_members(archive)):
            return _read_members(members, document_id, depth, allowance)
        else:
            raise ReadError("The archive is empty.")
    elif is_pdf(data):
        from hoptrail.extraction.readers.pdf import read_pdf

        content = read_pdf(data)
    else:
        text = decode(data)
        if not text.strip():
            raise ReadError("The file is empty.")
        kind = text_format(text, suffix)
        if kind == "jsonl":
            return read_jsonl(text, document_id)
        if kind == "mail":
            from hoptrail.extraction.readers.mail import read_mail

            # Each part has its own charset, so the bytes are kept unless an editor has saved the whole anew.
            resaved = b"\x00" in data[:100] or b"\n" not in data
            content, attached = read_mail((text.encode() if resaved else data.removeprefix(codecs.BOM_UTF8)).lstrip())
            allowance.spend(0, len(attached))
            attachments = [(name, partial(bytes, payload)) for name, payload in attached]
            reading = _read_members(attachments, document_id, depth, allowance)
        else:
            content = _read_text_format(text, kind)
        if suffix in _BINARY_SUFFIXES:
            content.warnings.append(f"The file is named {suffix} but holds text, and was read as such.")
    warnings = content.warnings or ([] if content.blocks else [NO_TEXT])
    content_hash = hashlib.sha256(data).hexdigest()
    document = ParsedDocument(document_id, content_hash, content.blocks, content.title, content.metadata, warnings)
    document.file_title, document.original = content.file_title, data
    document.attachments = [one.id for one in reading.documents]
    reading.documents.insert(0, document)
    return reading


def read_file(path: Path, document_id: str) -> Reading:
    """The documents in a file. Raises `ReadError` if all of it is unreadable; parts that are go to `failed`."""
    data = _load(path)
    with _as_read_error():
        return _read(data, document_id, path.suffix.lower(), 0, Allowance())


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a CSV, TSV or XLSX file, keyed by its header."""
    return sheets.to_records(read_sheets(path))


def load_text(path: Path) -> str:
    data = _load(path)
    if data:
        refuse_unreadable(data)
    if is_zip(data) or is_pdf(data):
        raise ReadError("The file is not plain text.")
    return decode(data)


def read_sheets(path: Path) -> list[sheets.Sheet]:
    data = _load(path)
    refuse_unreadable(data)
    with _as_read_error():
        if not is_zip(data) and not is_pdf(data):
            return sheets.delimited_sheets(decode(data))
        if is_zip(data) and sheets.WORKBOOK_PART in open_zip(data, Allowance()).namelist():
            return sheets.workbook_sheets(data)
    raise ReadError("The file is not a table. Save it as CSV or XLSX.")
