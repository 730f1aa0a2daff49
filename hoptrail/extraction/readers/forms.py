"""XML forms, as "Label: value" lines with one paragraph for each party or record."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from lxml.etree import _Element as Element

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.content import Content, iso_date
from hoptrail.extraction.readers.packages import local_name, parse_xml

_NAME_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")
_SPELLED_OUT = {"rpt": "reporting", "cik": "CIK", "cusip": "CUSIP", "irs": "IRS", "sec": "SEC", "num": "number"}
_FLAG_LABEL = re.compile(r"(?:Is|Has) |.* flag$")
_FLAGS = {"1": "true", "0": "false"}
_SKIPPED = frozenset({"ccc", "schemaVersion", "liveTestFlag"})  # the filer's access code, and transport details
# Tags that say nothing without their parent's.
_WRAPPERS = frozenset({"value", "text"})
_VAGUE = frozenset({"name", "id"})
# The labels that state each piece of metadata, best first.
_METADATA = {
    "form": ("submission type", "document type", "form type"),
    "company": ("issuer name", "subject company name", "name of issuer", "registrant name", "entity name"),
    "cik": ("issuer cik", "subject company cik"),
    "date": ("filing date", "signature date", "notice date", "signature info date", "date"),
    "period": ("period of report", "date of event", "event date requires filing this statement"),
}
SMALL_RECORD = 14  # fields; a larger element is divided among its parts


@lru_cache(maxsize=4096)
def readable(tag: str) -> str:
    """ "rptOwnerName" and "RPT-OWNER-NAME" as "Reporting owner name"."""
    label = " ".join(_SPELLED_OUT.get(word.lower(), word.lower()) for word in _NAME_PART.findall(tag)) or tag
    return label[:1].upper() + label[1:]


def _fields(element: Element, parent: str) -> Iterator[str]:
    """The element's own attributes and text."""
    name = local_name(element)
    label = readable(parent if name in _WRAPPERS and parent else f"{parent} {name}" if name.lower() in _VAGUE else name)
    text = squeeze(repair("".join(_own_text(element))))
    if name in ("footnoteId", "footnote") and (note := element.get("id")):
        yield f"{readable(parent)} footnote: ({note})" if name == "footnoteId" else f"Footnote: ({note}) {text}"
        return
    for key, value in element.items():
        if not str(key).startswith("{") and str(value).strip() and key not in ("id", "version"):
            yield f"{readable(f'{name} {key!s}')}: {squeeze(repair(str(value)))}"
    if text:
        yield f"{label}: {_FLAGS.get(text.lower(), text) if _FLAG_LABEL.match(label) else text}"


def _is_prose(element: Element) -> bool:
    """Whether its children are markup within running text."""
    return any(text and text.strip() for text in (element.text, *(child.tail for child in element)))


def _own_text(element: Element) -> Iterator[str]:
    if _is_prose(element):
        yield element.text or ""
        for child in element:
            if local_name(child):
                yield from map(str, child.itertext())
            yield child.tail or ""


def _records(element: Element, parent: str = "") -> list[list[str]]:
    """The fields below an element, in document order, grouped into paragraphs."""
    name = local_name(element)
    if not name or name in _SKIPPED:
        return []
    own = list(_fields(element, parent))
    if not len(element) or _is_prose(element):
        return [own] if own else []
    children = [(child, records) for child in element if (records := _records(child, name))]
    repeats = Counter(child.tag for child, records in children if len(records[0]) > 1)
    size = sum(len(record) for _, records in children for record in records)
    divided = not parent or size > SMALL_RECORD
    paragraphs, is_open = [own], True
    for child, records in children:
        has_fields = any(len(record) > 1 for record in records)
        # An address stays with its party, as do the parts of a record that are named after it.
        belongs = "address" in local_name(child).lower() or (parent and local_name(child).startswith(name))
        part_of_record = parent and not any(len(other) > 1 for _, other in children[:20]) and size <= 3 * SMALL_RECORD
        apart = (
            len(records) > 1 or repeats[child.tag] > 1 or (divided and has_fields and not (belongs or part_of_record))
        )
        if apart or len(records[0][0]) > 300:
            paragraphs += records
            is_open = False
        elif is_open:
            paragraphs[-1] += records[0]
        else:
            paragraphs.append(records[0])
            is_open = True
    return [paragraph for paragraph in paragraphs if paragraph]


def _metadata(records: list[list[str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for line in (line for record in records for line in record):
        label, _, value = line.partition(": ")
        values.setdefault(label.lower(), value)
    found = {key: next(filter(None, map(values.get, labels)), "") for key, labels in _METADATA.items()}
    found["cik"] = found["cik"].lstrip("0")
    for key in ("date", "period"):
        # Only a form of EDGAR's is known to put the month first.
        found[key] = (iso_date(found[key]) or "") if found["form"] or found[key][:4].isdigit() else ""
    return {key: value for key, value in found.items() if value}


def read_xml(text: str) -> Content:
    root = parse_xml(text)
    records = _records(root)
    warnings = []
    if any(not local_name(node) for node in root.iter()):
        warnings.append("The XML uses entities of its own, which are not expanded.")
    return Content([Block("paragraph", "\n".join(record)) for record in records], "", _metadata(records), warnings)
