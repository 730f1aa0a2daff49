"""From a path to its documents: picks the reader, and opens archives and attachments.

Readers are imported when they are needed, so that a command that reads no PDF does not load PDFium.
"""

from __future__ import annotations

import codecs
import hashlib
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from hoptrail.core.documents import Notice
from hoptrail.core.errors import ReadError
from hoptrail.extraction.blocks import ParsedDocument, Reading
from hoptrail.extraction.readers.characters import decode, printable
from hoptrail.extraction.readers.content import NO_TEXT, Content, Member
from hoptrail.extraction.readers.detection import (
    BinaryFormat,
    TextFormat,
    binary_format,
    may_be_text,
    package_format,
    text_format,
)
from hoptrail.extraction.readers.given import read_jsonl
from hoptrail.extraction.readers.language import language_warnings
from hoptrail.extraction.readers.limits import MAX_FILE_BYTES, MAX_NESTING, Allowance, check_size
from hoptrail.extraction.readers.opendocument import read_ods, read_opendocument
from hoptrail.extraction.readers.packages import open_zip, unpack
from hoptrail.extraction.readers.plain import read_text
from hoptrail.extraction.readers.spreadsheets.delimited import read_delimited
from hoptrail.extraction.readers.spreadsheets.sheets import Sheet, to_content, to_records
from hoptrail.extraction.readers.word.document import read_word

_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".zip")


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
    return to_content([read_delimited(text)]) if kind == "delimited" else Content(read_text(text))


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


def _read_binary(data: bytes, kind: BinaryFormat, allowance: Allowance) -> tuple[Content | None, list[Member]]:
    """A file's own text, which an archive lacks, and the files inside it."""
    archive = open_zip(data, allowance) if kind == "zip" else None
    match package_format(archive.namelist()) if archive else kind:
        case "docx" if archive:
            return read_word(archive), []
        case "opendocument" if archive:
            return read_opendocument(archive), []
        case "xlsx" | "xls":
            from hoptrail.extraction.readers.spreadsheets.excel import read_xls, read_xlsx

            return to_content((read_xlsx if archive else read_xls)(data, exact=False)), []
        case "doc" | "ppt" | "pptx" as name:
            from hoptrail.extraction.readers.office import read_office

            return read_office(data, name), []
        case "pdf":
            from hoptrail.extraction.readers.pdf.document import read_pdf

            return read_pdf(data), []
        case "image":
            from hoptrail.extraction.readers.pdf.images import read_image

            return read_image(data), []
        case "rtf":
            from hoptrail.extraction.readers.rtf import read_rtf

            return read_rtf(data), []
        case "msg":
            from hoptrail.extraction.readers.mail.outlook import read_outlook

            content, members = read_outlook(data)
            allowance.spend(0, len(members))
            return content, members
    if archive and (members := list(_archive_members(archive))):
        return None, members
    raise ReadError("The archive is empty.")


def _read_mail(data: bytes, text: str, allowance: Allowance) -> tuple[Content | None, list[Member]]:
    from hoptrail.extraction.readers.mail.message import mailbox_members, read_mail

    # Each part has its own charset, so the bytes are kept unless an editor has saved the whole anew.
    resaved = b"\x00" in data[:100] or b"\n" not in data
    data = (text.encode() if resaved else data.removeprefix(codecs.BOM_UTF8)).lstrip()
    content, members = (None, messages) if (messages := mailbox_members(data)) else read_mail(data)
    allowance.spend(0, len(members))
    return content, members


def _read(data: bytes, document_id: str, suffix: str, depth: int, allowance: Allowance) -> Reading:
    if binary := binary_format(data):
        content, members = _read_binary(data, binary, allowance)
    else:
        text = decode(data)
        if not text.strip():
            raise ReadError("The file is empty.")
        kind = text_format(text, suffix)
        if kind == "jsonl":
            return read_jsonl(text, document_id)
        content, members = _read_mail(data, text, allowance) if kind == "mail" else (_read_text_format(text, kind), [])
        if content and suffix in _BINARY_SUFFIXES:
            content.warnings.append(f"The file is named {suffix} but holds text, and was read as such.")
    reading = _read_members(members, document_id, depth, allowance)
    if content is None:
        return reading
    warnings = list(dict.fromkeys(content.warnings + language_warnings(content.blocks)))
    warnings = warnings or ([] if content.blocks else [NO_TEXT])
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


def read_tables(path: Path) -> list[tuple[str, list[dict[str, str]]]]:
    """Each table of a CSV file or a workbook: its sheet's name, and its rows by their headings."""
    return to_records(read_sheets(path))


def read_sheets(path: Path) -> list[Sheet]:
    data = _load(path)
    with _as_read_error():
        return _read_sheets(data)


def _read_sheets(data: bytes) -> list[Sheet]:
    from hoptrail.extraction.readers.spreadsheets.excel import read_xls, read_xlsx

    kind = binary_format(data)
    archive = open_zip(data, Allowance()) if kind == "zip" else None
    match package_format(archive.namelist()) if archive else kind:
        case None if not archive:
            return [read_delimited(decode(data))]
        case "xlsx" | "xls":
            return (read_xlsx if archive else read_xls)(data, exact=True)
        case "opendocument" if archive:
            return read_ods(archive, exact=True)
    raise ReadError("The file is not a table. Save it as CSV or XLSX.")


def load_text(path: Path) -> str:
    data = _load(path)
    if not may_be_text(data):
        raise ReadError("The file is not plain text.")
    return decode(data)
