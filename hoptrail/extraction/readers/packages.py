"""ZIP and XML, opened safely. Word and Excel files are made of both."""

from __future__ import annotations

import io
import re
from zipfile import BadZipFile, ZipFile, ZipInfo

from lxml import etree

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.limits import MAX_PART_BYTES, Allowance, check_size

ENCRYPTED = "The file is encrypted. Save a copy without the password, and ingest that."
WORD_PART = re.compile(r"word/document\d*\.xml")
WORKBOOK_PART = "xl/workbook.xml"
OPENDOCUMENT_MANIFEST = "META-INF/manifest.xml"

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]{0,200}>")
_ENCRYPTED = 0x1


def open_zip(data: bytes, allowance: Allowance) -> ZipFile:
    try:
        archive = ZipFile(io.BytesIO(data))
    except BadZipFile:
        raise ReadError("The file (ZIP, DOCX or XLSX) is truncated or damaged. Get a complete copy.") from None
    members = archive.infolist()
    allowance.spend(sum(member.file_size for member in members), len(members))
    return archive


def unpack(archive: ZipFile, member: ZipInfo, limit: int) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise ReadError("The file is encrypted in its archive. Unpack it with the password, and ingest the result.")
    check_size(member.file_size, limit)
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # a bounded read, in case the stated size is false


def parse_xml(source: bytes | str) -> etree._Element:
    """The root element. Nothing outside the text is fetched, and no entity that it declares is expanded."""
    check_size(len(source), MAX_PART_BYTES, "The XML")
    data = _DECLARATION.sub("", source).strip().encode() if isinstance(source, str) else source
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ReadError(f"The XML is truncated or malformed ({error.msg}). Get a complete, valid copy.") from None


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
