"""EDGAR submissions: a header of fields, then a form and its exhibits, each wrapped in SGML."""

from __future__ import annotations

import re
from collections.abc import Callable

from hoptrail.core.errors import ReadError
from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.content import Content, iso_date
from hoptrail.extraction.readers.detection import text_format
from hoptrail.extraction.readers.forms import read_xml, readable
from hoptrail.extraction.readers.html import read_html
from hoptrail.extraction.readers.plain import read_text

_FIELD = re.compile(r"<([A-Z][A-Z\d-]*)>(.*)|([A-Z][A-Z\d &/-]*):(.*)")
_PARTIES = ("Subject company", "Issuer", "Filer", "Filed by", "Reporting owner", "Filed for", "Serial company")
_TRANSPORT = ("SEC document", "SEC header", "Acceptance datetime", "Public document count", "Film number")
_SIDE_TYPE = re.compile(r"GRAPHIC|ZIP|EXCEL|JSON|XML|EX-10[01]\.[A-Z]{3}")
_WRAPPER = re.compile(r"\A\s*<(XML|XBRL|PDF)>", re.I)
_UUENCODED = re.compile(r"\s*begin \d{3} ")
_PAGE = re.compile(r"^[ \t]*<PAGE>.*$", re.M | re.I)
_LAYOUT_TAG = re.compile(r"</?(?:TABLE|CAPTION|S|C|FN|F\d+)>", re.I)
# The header comes in two spellings, of which one is tagged.
_SAME_LABEL = {
    "Conformed name": "Company conformed name",
    "CIK": "Central index key",
    "Type": "Conformed submission type",
    "Filing date": "Filed as of date",
    "Period": "Conformed period of report",
}

Fields = list[tuple[str, str]]


def _fields(text: str) -> Fields:
    matches = filter(None, (_FIELD.fullmatch(line.strip()) for line in repair(text).split("\n")))
    return [(readable(found[1] or found[3]), squeeze(found[2] or found[4] or "")) for found in matches]


def _header(text: str) -> Content:
    records: list[tuple[str, Fields]] = [("", [])]
    for label, value in _fields(text):
        label = _SAME_LABEL.get(label, label)
        if label in _PARTIES and not value:
            records.append((label, []))
        elif value and label not in _TRANSPORT:
            dated = len(value) == 8 and ("date" in label.lower() or "period" in label)
            records[-1][1].append((label, (dated and iso_date(value)) or value))
    filing = dict(records[0][1])
    party = next((dict(fields) for role in _PARTIES[:3] for name, fields in records if name == role), filing)
    metadata = {
        "form": filing.get("Conformed submission type"),
        "date": filing.get("Filed as of date"),
        "period": filing.get("Conformed period of report"),
        "company": party.get("Company conformed name"),
        "cik": party.get("Central index key", "").lstrip("0"),
    }
    paragraphs = (
        "\n".join([f"Filing role: {role}"] * bool(role) + [f"{label}: {value}" for label, value in fields])
        for role, fields in records
        if fields
    )
    blocks = [Block("paragraph", paragraph) for paragraph in dict.fromkeys(paragraphs)]
    return Content(blocks, metadata={key: value for key, value in metadata.items() if value})


def _read_typed(text: str) -> Content:
    """The plain text of older filings, which has a few tags for pages and tables."""
    spaced = _LAYOUT_TAG.sub(lambda found: " " * len(found[0]), _PAGE.sub("\f", text).lstrip("\f\n "))
    return Content(read_text(re.sub(r"(?m)^- (?=-)", "", spaced)))


def _read_body(text: str) -> Content:
    readers: dict[str, Callable[[str], Content]] = {"html": read_html, "xml": read_xml}
    if re.search(r"<(?:PAGE|S|C)>", text[:50_000]) and not re.search(r"(?i)<(?:html|td|font)\b", text[:50_000]):
        return _read_typed(text)
    return readers.get(text_format(text, ".htm"), _read_typed)(text)


def read_submission(text: str) -> Content:
    header, *documents = re.split(r"(?m)^<DOCUMENT>", text.lstrip())
    content = _header(header)
    for document in documents:
        head, _, rest = document.partition("<TEXT>")
        body, closed, _ = rest.partition("</TEXT>")
        fields = dict(_fields(head))
        kind, description = fields.get("Type", "Document"), fields.get("Description", "")
        if not closed:
            content.warnings.append(f"The submission is truncated inside {kind}. Get a complete copy.")
        if wrapper := _WRAPPER.match(body):
            body = body[wrapper.end() :].rstrip().removesuffix(f"</{wrapper[1]}>")
        if _SIDE_TYPE.fullmatch(kind):
            continue
        if _UUENCODED.match(body):
            content.warnings.append(f"{kind} ({fields.get('Filename', 'unnamed')}) is a binary file and was not read.")
            continue
        try:
            part = _read_body(body)
        except ReadError as error:
            content.warnings.append(f"{kind} was not read. {error}")
            continue
        name = f"Exhibit {kind[3:]}" if kind.startswith("EX-") else f"Form {kind}"
        described = description and description.upper() not in (kind, name.upper(), "PRIMARY DOCUMENT")
        for block in part.blocks:
            block.level += block.kind == "heading"
        content.blocks += [Block("heading", f"{name}: {description}" if described else name), *part.blocks]
        content.metadata = part.metadata | content.metadata
        content.warnings += part.warnings
    if not documents:
        content.warnings.append("The submission has only a header; it may be truncated.")
    return content
