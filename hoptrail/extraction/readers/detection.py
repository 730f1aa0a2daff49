"""The format of a file, from its content. The extension decides only between kinds of text that look alike."""

from __future__ import annotations

import re
from typing import Literal

from hoptrail.errors import ReadError
from hoptrail.extraction.readers.sheets import looks_delimited

TextFormat = Literal["edgar", "html", "xml", "jsonl", "mail", "markdown", "delimited", "text"]

_SAMPLE = 20_000
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OLE_STREAMS = {
    "EncryptedPackage": "The Office file is encrypted. Save a copy without the password, and ingest that.",
    "__substg1.0_": "This is an Outlook .msg file. Save the message as .eml.",
    "WordDocument": "This is a legacy Word (.doc) file. Save it as .docx.",
    "Workbook": "This is a legacy Excel (.xls) file. Save it as .xlsx.",
}
_UNSUPPORTED = {
    (b"{\\rtf",): "This is an RTF file. Save it as .docx.",
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ"): "ZIP is the only archive that is read. Unpack this one.",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*"): (
        "The file is a binary image. If it is a scan, save it as a PDF, which the `ocr` extra can read."
    ),
}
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


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF-") or bool(
        re.search(rb"(?:^|[\r\n]|\xef\xbb\xbf)\s*%PDF-\d\.\d\s*[\r\n%]", data[:1024])
    )


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def refuse_unreadable(data: bytes) -> None:
    """Raise for an empty file, and for formats that are recognised but not read."""
    if not data:
        raise ReadError("The file is empty.")
    if data.startswith(_OLE):
        known = (message for stream, message in _OLE_STREAMS.items() if stream.encode("utf-16-le") in data)
        raise ReadError(next(known, "This is a legacy Office file (.doc, .xls, .ppt). Save it as .docx, .xlsx or PDF."))
    for marks, message in _UNSUPPORTED.items():
        if data.startswith(marks):
            raise ReadError(message)


def _is_mail(sample: str, suffix: str) -> bool:
    names = set()
    for line in sample.partition("\n\n")[0].splitlines():
        if found := _HEADER.match(line):
            names.add(found[1].lower())
        elif not line.startswith((" ", "\t", "From ")):
            break
    known = len(names & _MAIL_HEADERS)
    return ("from" in names and known >= 2) or known >= 4 or (suffix == ".eml" and (known > 0 or "from" in names))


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
