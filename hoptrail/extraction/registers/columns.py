"""What each column of a register means, from its heading."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from hoptrail.core.errors import HoptrailError

Rows = Sequence[Mapping[str, str]]

NO_VALUE = re.compile(r"(?i)n/?a|n\.a\.?|#n/a|none|null|unknown|not (?:applicable|known|stated)|[-–—?]*")
_NAMES = {
    "name": "name entity entityname legalname company companyname",
    "type": "type entitytype kind",
    "aliases": "aliases alias aka alsoknownas othernames shortname",
    "identifier": "identifier id cik lei companynumber registrationnumber",
    "subject": "subject subjectname source",
    "relation": "relation relationship relationtype relationshiptype predicate",
    "object": "object objectname target",
    "subject_type": "subjecttype sourcetype",
    "object_type": "objecttype targettype",
    "role": "role title position jobtitle office",
    "modality": "modality status",
    "is_current": "current iscurrent active isactive",
}
_FIELD_OF = {name: field for field, names in _NAMES.items() for name in names.split()}
# A heading of these fields is one of the first words, with any of the second.
_WORDS = {
    "percent": (
        "percent percentage pct stake share ownership holding shareholding interest",
        "held owned of equity shares capital direct",
    ),
    "valid_from": (
        "from start started since effective appointed appointment acquired acquisition joined commenced begin",
        "date valid of on",
    ),
    "valid_to": (
        "to end ended until resigned resignation ceased cessation left sold disposed disposal terminated termination "
        "retired expiry",
        "date valid of on effective",
    ),
}
_HARMLESS = re.compile(r"birth|\bdob\b|incorporat|updated|checked|verified|entered|created|modified|\bsource|\bref")
_TELLING_HEADING = re.compile(
    r"\b(?:percent|date|as (?:of|at)|year|status|former|previous|(?:in)?direct|beneficial|nominee|voting|class|basis)"
)
_TELLING_VALUE = re.compile(
    r"(?i)^(?:yes|no|y|n|true|false|[\d.,]+ ?%|\d{4}[-/]\d\d.*|\d\d?[/.]\d\d?[/.]\d{2,4})$"
    r"|\b(?:resigned|ceased|former(?:ly)?|sold|terminated|retired|inactive|pending|proposed|planned|indirect(?:ly)?"
    r"|no longer|cancell?ed)\b"
)


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower().replace("%", " percent ")
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(date|from|to)$|(?<=^date)(?=from|to)", r" \g<0>", spaced))


def squashed(heading: str) -> str:
    return "".join(_words(heading))


def _field(heading: str) -> str | None:
    words = set(_words(heading))
    for field, (heads, others) in _WORDS.items():
        if words & set(heads.split()) and words <= {*heads.split(), *others.split()}:
            return field
    return _FIELD_OF.get(squashed(heading))


def find_columns(rows: Rows, where: str) -> dict[str, str] | None:
    """The heading under which each known field stands. None for a table that is no register, such as of notes."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    columns: dict[str, str] = {}
    for heading in sorted(headings, key=lambda one: squashed(one) not in _NAMES):  # "Subject" before "Source"
        if field := _field(heading):
            columns.setdefault(field, heading)
    if {"subject", "relation", "object"} <= columns.keys():
        for heading in headings:
            if heading not in columns.values() and _may_change_meaning(heading, rows):
                raise HoptrailError(
                    f"The column {heading!r} of the register {where} may change what its rows mean, and is not "
                    "understood. Remove it, or put what it says under percent, role, valid_from, valid_to or status."
                )
        return columns
    if "name" in columns and not {"object", "relation"} <= columns.keys():
        return {field: heading for field, heading in columns.items() if field != "relation"}
    if len(columns) > 1:
        raise lacking(where, headings)
    return None


def lacking(where: str, headings: Sequence[str]) -> HoptrailError:
    return HoptrailError(
        f"The register {where} needs rows under a 'name' column (for entities) or under 'subject', 'relation' "
        f"and 'object' columns (for relations). Its columns are: {', '.join(headings) or 'none'}."
    )


def _may_change_meaning(heading: str, rows: Rows) -> bool:
    values = [value for row in rows if not NO_VALUE.fullmatch(value := row.get(heading, "").strip())]
    words = " ".join(_words(heading))
    if not values or _HARMLESS.search(words):
        return False
    is_second = _field(heading) in (*_WORDS, "modality")
    return is_second or bool(_TELLING_HEADING.search(words)) or any(map(_TELLING_VALUE.search, values))
