"""The format of a file, from its content. The extension decides only between kinds of text that look alike."""

from __future__ import annotations

import io
import re
from typing import Literal

from olefile import OleFileIO

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.packages import ENCRYPTED, OPENDOCUMENT_MANIFEST, WORD_PART, WORKBOOK_PART
from hoptrail.extraction.readers.spreadsheets.delimited import looks_delimited

BinaryFormat = Literal["zip", "pdf", "image", "rtf", "doc", "xls", "ppt", "msg"]
PackageFormat = Literal["docx", "xlsx", "pptx", "opendocument"]
TextFormat = Literal["edgar", "html", "xml", "jsonl", "mail", "markdown", "delimited", "text"]

_SAMPLE = 20_000
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OLE_STREAMS: dict[str, BinaryFormat] = {
    "__properties_version1.0": "msg",
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
}
_SIGNATURES: dict[BinaryFormat, re.Pattern[bytes]] = {
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
    "image": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}", re.S),
    "rtf": re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf"),
    "pdf": re.compile(rb"%PDF-|(?:.*[\r\n]|\xef\xbb\xbf)?\s*%PDF-\d\.\d\s*[\r\n%]", re.S),
}
_OTHER_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ")
_EDGAR = re.compile(r"^<(?:SEC-DOCUMENT|SEC-HEADER|IMS-DOCUMENT|SUBMISSION)>|^<DOCUMENT>\s*<TYPE>", re.M)
_PROLOGUE = re.compile(r"(?:\s|<\?[^>]*>|<!--.*?-->)*+", re.S)
_FIRST_TAG = re.compile(r"<(!doctype\s+)?([A-Za-z_][\w.:-]*)(?=[\s/>\[])", re.I)
_HTML_TAGS = frozenset(
    {"html", "head", "body", "meta", "title", "div", "p", "table", "span", "font", "center", "pre", "br", "hr", "a"}
    | {"h1", "h2", "h3", "h4", "ul", "ol", "b", "i", "style", "script", "link", "img", "section", "article", "main"}
)
_JSON = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_HEADER = re.compile(r"([A-Za-z][\w-]*):")
_MAIL_HEADERS = frozenset({"to", "subject", "date", "message-id", "mime-version", "received", "content-type"})
_MARKDOWN = re.compile(r"^#{1,6} \S|^\|? ?:?-+:? ?\|[-:| ]+$|^```|\*\*\w[^*\n]{0,80}\*\*|\]\(http", re.M)
_BY_SUFFIX: dict[str, TextFormat] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}


def _ole_format(data: bytes) -> BinaryFormat:
    with OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):
            raise ReadError(ENCRYPTED)
        for stream, kind in _OLE_STREAMS.items():
            if container.exists(stream):
                return kind
    raise ReadError("The file is of an Office program other than Word, Excel, PowerPoint or Outlook. Save it as PDF.")


def binary_format(data: bytes) -> BinaryFormat | None:
    """None for what may be text. Raises for an empty file, and for formats that are recognised but not read."""
    if not data:
        raise ReadError("The file is empty.")
    if data.startswith(_OTHER_ARCHIVES):
        raise ReadError("ZIP is the only archive that is read. Unpack this one.")
    if data.startswith(_OLE):
        return _ole_format(data)
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(data[:1024])), None)


def may_be_text(start: bytes) -> bool:
    return not start.startswith(_OLE) and not any(signature.match(start[:1024]) for signature in _SIGNATURES.values())


def package_format(names: list[str]) -> PackageFormat | None:
    """From the names in a ZIP file. None for a plain archive."""
    if any(map(WORD_PART.fullmatch, names)):
        return "docx"
    if WORKBOOK_PART in names:
        return "xlsx"
    if "ppt/presentation.xml" in names:
        return "pptx"
    if OPENDOCUMENT_MANIFEST in names:
        return "opendocument"
    if "[Content_Types].xml" in names or "META-INF/container.xml" in names:
        raise ReadError("Binary workbooks (.xlsb), drawings and e-books are not read. Save it as PDF, DOCX or XLSX.")
    return None


def _is_mail(sample: str, suffix: str) -> bool:
    names = set()
    for line in sample.partition("\n\n")[0].splitlines():
        if found := _HEADER.match(line):
            names.add(found[1].lower())
        elif not line.startswith((" ", "\t", "From ")):
            break
    known = len(names & _MAIL_HEADERS)
    is_stated = suffix in (".eml", ".mbox") and (known > 0 or "from" in names)
    return ("from" in names and known >= 2) or known >= 4 or {"mime-version", "content-type"} <= names or is_stated


def text_format(text: str, suffix: str) -> TextFormat:
    sample = text[:_SAMPLE].lstrip()
    if _EDGAR.search(sample[:1000]):
        return "edgar"
    markdown = len(_MARKDOWN.findall(sample))
    prologue = _PROLOGUE.match(sample)
    if tag := _FIRST_TAG.match(sample, prologue.end() if prologue else 0):
        name = tag[2].lower()
        declared = sample.startswith("<?xml")
        if name in ("html", "head", "body"):
            return "html"
        if name not in _HTML_TAGS or declared:
            if declared or suffix == ".xml" or text.rstrip().endswith(f"</{tag[2]}>"):
                return "xml"
        elif _BY_SUFFIX.get(suffix) != "markdown" or not markdown:
            return "markdown" if markdown > 2 else "html"
    if _JSON.match(sample):
        return "jsonl"
    if _is_mail(sample, suffix):
        return "mail"
    if suffix in (".html", ".htm", ".xhtml") and re.search(r"</[A-Za-z]\w*>|<(?i:br|p)\b", sample):
        return "html"
    stated = _BY_SUFFIX.get(suffix)
    if stated == "jsonl" and "{" in sample:
        return "jsonl"
    if stated == "markdown" or markdown > 1 or (markdown and sample.startswith("# ") and stated != "delimited"):
        return "delimited" if stated == "delimited" and looks_delimited(sample, sure=False) else "markdown"
    return "delimited" if looks_delimited(sample, sure=stated != "delimited") else "text"
