"""A user's own table of entities or of relations, taken as stated: one chunk and one quote for each row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import OPEN_RELATION, EntityType, Extraction, Fact, Mention, Modality, Name, Relation
from hoptrail.core.values import digest
from hoptrail.extraction.registers.columns import NO_VALUE, Rows, find_columns, lacking, squashed
from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.extraction.text.names import person_name, type_by_shape

Row = Mapping[str, str]
Tables = Sequence[tuple[str, Rows]]  # each with the name of its sheet

EXTRACTOR = "register"
_STATUSES: dict[str, Modality] = {
    **{kind: kind for kind in get_args(Modality)},
    **dict.fromkeys(("", "current", "active", "in post", "in force", "yes", "y", "true"), "asserted"),
    **dict.fromkeys(("resigned", "former", "ceased", "retired", "inactive", "ended", "expired"), "terminated"),
    **dict.fromkeys(("sold", "disposed", "removed", "no", "n", "false"), "terminated"),
    **dict.fromkeys(("pending", "proposed"), "planned"),
}
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?:?|sum")
_OPEN_END = re.compile(r"(?i)present|current|ongoing|to date|9999\D.*")
_TYPE_OF: dict[str, EntityType] = {
    **{kind: kind for kind in get_args(EntityType)},
    **dict.fromkeys(("company", "organisation", "org", "corporation", "fund", "trust", "partnership"), "organization"),
    "individual": "person",
    "contract": "agreement",
    "location": "place",
    "country": "place",
}
_ISO_DATE = re.compile(r"(\d{4}(?:[-/.]\d\d?){0,2})(?:[T ]\d\d:[\d:.+Z-]*)?")
_NUMERIC_DATE = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})")


class _RowError(Exception):
    """What is wrong with a row; the caller adds which row it is."""


def _rows(tables: Tables, document_id: str, warnings: list[str]) -> Iterator[tuple[str, Row, Row]]:
    """Each row's place, its cells by their headings, and the heading of each known field."""
    found = [(sheet, rows, find_columns(rows, document_id)) for sheet, rows in tables]
    if not any(columns for _, _, columns in found):
        raise lacking(document_id, [heading for _, rows in tables[:1] for row in rows[:1] for heading in row])
    for sheet, rows, columns in found:
        if columns is None:
            warnings.append(
                f"A table{sheet and f' on the sheet {sheet!r}'} has no columns of a register, and was left out."
            )
            continue
        for number, row in enumerate(rows, 2):
            cells = {heading: " ".join(value.split()) for heading, value in row.items() if value.strip()}
            words = [value for value in cells.values() if re.search(r"[^\W\d]", value)]
            # A company may be called Total, but its row then says more than that.
            is_total = len(words) == 1 and _TOTAL.match(words[0]) and "relation" in columns
            is_total = is_total or (len(words) == 1 and _TOTAL.fullmatch(words[0]) and row is rows[-1])
            if cells and not is_total:
                yield f"row {number}" + (f" of {sheet}" if sheet and len(tables) > 1 else ""), cells, columns


def read_register(
    tables: Tables, document_id: str, ontology: Sequence[Relation]
) -> tuple[Manifest, list[Chunk], list[Extraction]]:
    """Read tables of entities (with a `name` column) or of relations (`subject`, `relation` and `object`).

    A table's header is its row 1. Blank rows and totals are skipped.
    """
    relations = {relation.name: relation for relation in ontology}
    chunks: list[Chunk] = []
    extractions: list[Extraction] = []
    warnings: list[str] = []
    repeats: Counter[str] = Counter()
    offset = 0
    for place, cells, columns in _rows(tables, document_id, warnings):
        text = "; ".join(f"{header}: {value}" for header, value in cells.items())
        values = {field: cells.get(header, "") for field, header in columns.items()}
        values = {field: "" if NO_VALUE.fullmatch(value) else value for field, value in values.items()}
        try:
            is_relation = "relation" in columns
            extractions.append(_relation(values, text, relations) if is_relation else _entity(values, columns))
        except _RowError as error:
            raise HoptrailError(f"R{place[1:]} of the register {document_id}: {error}") from None
        repeats[text] += 1
        chunks.append(
            Chunk(
                id=digest(document_id, text, str(repeats[text])),
                document_id=document_id,
                position=len(chunks),
                text=text,
                section=place,
                kind="table",
                start=offset,
                end=offset + len(text),
            )
        )
        offset += len(text) + 1
    content = digest(*(chunk.text for chunk in chunks))
    manifest = Manifest(
        id=document_id, title=document_id, hash=content, kind=EXTRACTOR, chunks=len(chunks), warnings=warnings
    )
    return manifest, chunks, extractions


def _entity(values: Mapping[str, str], columns: Mapping[str, str]) -> Extraction:
    name = _name(values["name"], "name", values.get("type", ""), ())
    if identifier := values.get("identifier"):
        scheme, _, value = identifier.rpartition(":")
        scheme = scheme.strip().lower() or squashed(columns["identifier"])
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
    until = values.get("valid_to", "")
    start, end = _date(values.get("valid_from", "")), None if _OPEN_END.fullmatch(until) else _date(until)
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
        modality=_modality(values.get("modality") or values.get("is_current", ""), bool(end)),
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


def _modality(text: str, has_ended: bool) -> Modality:
    if (modality := _STATUSES.get(text.lower())) is None:
        raise _RowError(f"{text!r} is not a status. Use current, former or one of {', '.join(get_args(Modality))}.")
    return "asserted" if modality == "terminated" and has_ended else modality  # it held until that date


def _percent(text: str) -> float | None:
    if not text:
        return None
    number = re.fullmatch(r"((?:\d{1,3}(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?%?", text)
    if not number or (percent := float(number[1].replace(",", "."))) > 100:
        raise _RowError(f"{text!r} is not a percentage. Give a number from 0 to 100, such as 60 or 12.5%.")
    return percent


def _date(text: str) -> str | None:
    if not text:
        return None
    readings: set[str | None] = set()
    if iso := _ISO_DATE.fullmatch(text):
        readings = {to_iso("-".join(part.zfill(2) for part in re.split(r"\D", iso[1])))}
    elif numeric := _NUMERIC_DATE.fullmatch(text):
        first, second, year = numeric.groups()
        readings = {to_iso(f"{year}-{first}-{second}"), to_iso(f"{year}-{second}-{first}")}
    elif re.fullmatch(DATE, spelled := text.replace("-", " ")):
        readings = {to_iso(spelled)}
    dates = sorted(filter(None, readings))
    if len(dates) > 1:
        raise _RowError(f"the date {text!r} could be {' or '.join(dates)}. Write it as YYYY-MM-DD.")
    if not dates:
        raise _RowError(f"{text!r} is not a date. Write it as YYYY-MM-DD, YYYY-MM or YYYY.")
    return dates[0]
