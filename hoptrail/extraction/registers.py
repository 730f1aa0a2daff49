"""A user's own table of entities or of relations, taken as stated: one chunk and one quote for each row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from hoptrail.errors import HoptrailError
from hoptrail.extraction.dates import DATE, to_iso
from hoptrail.extraction.names import person_name, type_by_shape
from hoptrail.types import (
    OPEN_RELATION,
    Chunk,
    EntityType,
    Extraction,
    Fact,
    Manifest,
    Mention,
    Modality,
    Name,
    Relation,
    digest,
)

EXTRACTOR = "register"
_HEADERS = {
    "name": "name entity entityname legalname company companyname",
    "type": "type entitytype kind",
    "aliases": "aliases alias aka alsoknownas othernames shortname",
    "identifier": "identifier id cik lei companynumber registrationnumber",
    "subject": "subject source subjectname",
    "relation": "relation relationship relationtype relationshiptype predicate",
    "object": "object target objectname",
    "subject_type": "subjecttype sourcetype",
    "object_type": "objecttype targettype",
    "percent": "percent percentage pct stake share ownership percentowned ownershippercent",
    "role": "role title position",
    "valid_from": "validfrom from start startdate since datefrom effectivedate",
    "valid_to": "validto to end enddate until dateto",
    "modality": "modality",
}
_FIELD_OF = {header: field for field, headers in _HEADERS.items() for header in headers.split()}
_TYPE_OF: dict[str, EntityType] = {
    **{kind: kind for kind in get_args(EntityType)},
    **dict.fromkeys(("company", "organisation", "org", "corporation", "fund", "trust", "partnership"), "organization"),
    "individual": "person",
    "contract": "agreement",
    "location": "place",
    "country": "place",
}
_ISO_DATE = re.compile(r"(\d{4}(?:-\d\d){0,2})(?:[T ]\d\d:[\d:.+Z-]*)?")
_NUMERIC_DATE = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})")


class _RowError(Exception):
    """What is wrong with a row; the caller adds which row it is."""


def read_register(
    rows: list[dict[str, str]], document_id: str, ontology: Sequence[Relation]
) -> tuple[Manifest, list[Chunk], list[Extraction]]:
    """Read rows of entities (with a `name` column) or of relations (`subject`, `relation` and `object`).

    Rows are numbered as a spreadsheet shows them, the header being row 1. Blank rows are skipped.
    """
    columns = _columns(rows, document_id)
    relations = {relation.name: relation for relation in ontology}
    chunks: list[Chunk] = []
    extractions: list[Extraction] = []
    repeats: Counter[str] = Counter()
    offset = 0
    for number, row in enumerate(rows, 2):
        cells = {header: " ".join(value.split()) for header, value in row.items() if value.strip()}
        if not cells:
            continue
        text = "; ".join(f"{header}: {value}" for header, value in cells.items())
        values = {field: cells.get(header, "") for field, header in columns.items()}
        try:
            is_relation = "relation" in columns
            extractions.append(_relation(values, text, relations) if is_relation else _entity(values, columns))
        except _RowError as error:
            raise HoptrailError(f"Row {number} of the register {document_id}: {error}") from None
        repeats[text] += 1
        chunks.append(
            Chunk(
                id=digest(document_id, text, str(repeats[text])),
                document_id=document_id,
                position=len(chunks),
                text=text,
                section=f"row {number}",
                kind="table",
                start=offset,
                end=offset + len(text),
            )
        )
        offset += len(text) + 1
    content = digest(*(chunk.text for chunk in chunks))
    manifest = Manifest(id=document_id, title=document_id, hash=content, kind=EXTRACTOR, chunks=len(chunks))
    return manifest, chunks, extractions


def _squashed(header: str) -> str:
    return re.sub(r"[^a-z]", "", header.lower()) or ("percent" if "%" in header else "")


def _columns(rows: list[dict[str, str]], document_id: str) -> dict[str, str]:
    """The header under which each known field stands."""
    headers = list(dict.fromkeys(header for row in rows for header in row))
    columns: dict[str, str] = {}
    for header in headers:
        if field := _FIELD_OF.get(_squashed(header)):
            columns.setdefault(field, header)
    if {"subject", "relation", "object"} <= columns.keys():
        return columns
    if "name" in columns and not {"subject", "object"} & columns.keys():
        return {field: header for field, header in columns.items() if field != "relation"}
    raise HoptrailError(
        f"The register {document_id} needs rows under a 'name' column (for entities) or under 'subject', 'relation' "
        f"and 'object' columns (for relations). Its columns are: {', '.join(headers) or 'none'}."
    )


def _entity(values: Mapping[str, str], columns: Mapping[str, str]) -> Extraction:
    name = _name(values["name"], "name", values.get("type", ""), ())
    if identifier := values.get("identifier"):
        scheme, _, value = identifier.rpartition(":")
        scheme = scheme.strip().lower() or _squashed(columns["identifier"])
        value = value.strip().lstrip("0") if scheme == "cik" else value.strip()
        name = name.model_copy(update={"identifier": f"{scheme}:{value}"})
    aliases = filter(None, map(str.strip, re.split(r"[;|]", values.get("aliases", ""))))
    mentions = [Mention(name=name, surface=alias, via="alias") for alias in aliases]
    return Extraction(about=[name], mentions=[Mention(name=name, surface=name.text), *mentions])


def _relation(values: Mapping[str, str], text: str, relations: Mapping[str, Relation]) -> Extraction:
    written = values["relation"]
    wanted = re.sub(r"\W+", "_", written).strip("_").upper().removeprefix("IS_").removeprefix("A_")
    relation = relations.get(wanted) or next(
        (known for known in relations.values() if written.lower() in known.phrases), None
    )
    if relation is None and wanted != OPEN_RELATION:
        raise _RowError(
            f"{written!r} is not a relation of the ontology. Use one of {', '.join([*relations, OPEN_RELATION])}, "
            "or add it with KnowledgeBase(..., ontology=[Relation(...)])."
        )
    subject = _name(
        values["subject"], "subject", values.get("subject_type", ""), relation.subject_types if relation else ()
    )
    target = _name(values["object"], "object", values.get("object_type", ""), relation.object_types if relation else ())
    start, end = _date(values.get("valid_from", "")), _date(values.get("valid_to", ""))
    if start and end and end < start[: len(end)]:
        raise _RowError(f"it ends ({end}) before it starts ({start}).")
    fact = Fact(
        subject=subject,
        relation=relation.name if relation else OPEN_RELATION,
        object=target,
        predicate=written.lower().replace("_", " "),
        quote=text,
        confidence=1.0,
        extractor=EXTRACTOR,
        modality=_modality(values.get("modality", "")),
        percent=_percent(values.get("percent", "")),
        role=values.get("role") or None,
        valid_from=start,
        valid_to=end,
    )
    mentions = [Mention(name=name, surface=name.text) for name in (subject, target)]
    return Extraction(about=[subject], mentions=mentions, facts=[fact])


def _name(text: str, column: str, stated: str, allowed: tuple[EntityType, ...]) -> Name:
    if not text:
        raise _RowError(f"its {column} is empty.")
    if stated:
        if stated.lower() not in _TYPE_OF:
            raise _RowError(f"{stated!r} is not a type. Use one of {', '.join(get_args(EntityType))}.")
        return Name(text=text, type=_TYPE_OF[stated.lower()])
    if len(allowed) == 1:
        return Name(text=text, type=allowed[0])
    # Two capitalised words may be a person or a company, so the documents that name them settle it.
    is_company = "organization" in allowed and not person_name(text)
    return Name(text=text, type=type_by_shape(text) or ("organization" if is_company else "other"))


def _modality(text: str) -> Modality:
    choices: tuple[Modality, ...] = get_args(Modality)
    for choice in choices:
        if choice == (text.lower() or "asserted"):
            return choice
    raise _RowError(f"{text!r} is not a modality. Use one of {', '.join(choices)}.")


def _percent(text: str) -> float | None:
    if not text:
        return None
    number = re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?|\.\d+) ?%?", text)
    if not number or (percent := float(number[1].replace(",", "."))) > 100:
        raise _RowError(f"{text!r} is not a percentage. Give a number from 0 to 100, such as 60 or 12.5%.")
    return percent


def _date(text: str) -> str | None:
    if not text:
        return None
    readings: set[str | None] = set()
    if iso := _ISO_DATE.fullmatch(text):
        readings = {to_iso(iso[1])}
    elif numeric := _NUMERIC_DATE.fullmatch(text):
        first, second, year = numeric.groups()
        readings = {to_iso(f"{year}-{first}-{second}"), to_iso(f"{year}-{second}-{first}")}
    elif re.fullmatch(DATE, text):
        readings = {to_iso(text)}
    dates = sorted(filter(None, readings))
    if len(dates) > 1:
        raise _RowError(f"the date {text!r} could be {' or '.join(dates)}. Write it as YYYY-MM-DD.")
    if not dates:
        raise _RowError(f"{text!r} is not a date. Write it as YYYY-MM-DD, YYYY-MM or YYYY.")
    return dates[0]
