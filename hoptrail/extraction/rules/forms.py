"""Facts from the fields of ownership forms, filing headers and cover pages."""

from __future__ import annotations

import re

from hoptrail.core.facts import Name
from hoptrail.extraction.rules.collector import Claims
from hoptrail.extraction.text.dates import first_date
from hoptrail.extraction.text.fields import (
    FormRecord,
    direct_holders,
    party_name,
    records,
    registered_name,
    reporting_persons,
)
from hoptrail.extraction.text.names import type_by_shape
from hoptrail.extraction.text.place_codes import PLACE_CODES
from hoptrail.extraction.text.places import JURISDICTION, STATES, jurisdiction, town_of

_TRUE = ("true", "1", "y", "yes")
_STATE_CAPTION = re.compile(
    r"(?i)\(?(?:state or other jurisdiction|(?:state|jurisdiction) of incorporation)[^)\n|]*\)?"
)
_ADDRESS_CAPTION = re.compile(r"(?i)\(address[^()]{0,120}principal\s+executive\s+offices?[^()]{0,60}\)")
_LISTED_ADDRESS = re.compile(r"(?m)^[^\n]{5,120} \d{5}(?:-\d{4})?$")
_LABELLED_ADDRESS = re.compile(r"Principal [Ee]xecutive [Oo]ffices?: ([^\n]{5,120}?\d{5})")
_JURISDICTION = re.compile(JURISDICTION)
_FORMER_NAME = re.compile(r"(?i)(?:^|\n|\| )(?P<name>[^\n|()]{3,80}?)[\s|]*\(former name")
_PERCENT_OF_CLASS = re.compile(
    r"(?is)percent of class represented by amount in row[^%]{0,60}?(?<![\d.(])(\d{1,3}(?:\.\d+)?) ?%"
)
_ORGANIZED = re.compile(r"(?i)citizenship or place of organi[sz]ation[\s|:]+([^\n|]{3,40})")


def read_forms(claims: Claims) -> None:
    scope = claims.scope
    if scope.speaker is None:
        return
    if ": " in claims.text:
        for record in records(claims.text):
            for label, written, name in record.parties():
                party = scope.meaning(written) or name
                _read_party(claims, record, label, claims.mention(party, written), scope.speaker)
    if scope.direct_holders:
        _read_noted_holders(claims, scope.speaker)
    if scope.kind.startswith("schedule"):
        _read_holders(claims, scope.speaker)
    elif scope.is_report:
        _read_cover(claims, scope.speaker)


def _place(text: str) -> Name:
    return Name(text=text, type="place")


def _how_held(claims: Claims, holder: Name) -> str | None:
    direct = {_plain(one.text) for one in claims.scope.direct_holders}
    return None if not direct else "direct" if _plain(holder.text) in direct else "indirect"


def _plain(name: str) -> str:
    return re.sub(r"\W", "", name.lower())


def _read_noted_holders(claims: Claims, issuer: Name) -> None:
    """A note may name a holder that does not itself report, such as the trust of an officer."""
    for line in claims.text.split("\n"):
        for written in direct_holders(line):
            holder = claims.scope.meaning(written) or party_name(written)
            if holder in claims.scope.direct_holders and holder != issuer and type_by_shape(holder.text):
                claims.add(claims.mention(holder, written), "OWNS", issuer, "holds directly", line, role="direct")


def _read_party(claims: Claims, record: FormRecord, label: str, party: Name, issuer: Name) -> None:
    def add(relation: str, target: Name, field: str, percent: float | None = None, role: str | None = None) -> None:
        claims.add(party, relation, target, field, record.quote(label, field), percent=percent, role=role)

    if label != "issuer name":
        relationships = [
            field["value"].lower() for field in record.fields if field["label"] == "Relationship to issuer"
        ]
        if party.type == "person":
            if record.get("is officer").lower() in _TRUE:
                title = record.get("officer title")
                is_named = title and not title.lower().startswith("see ")
                add(
                    "OFFICER_OF",
                    issuer,
                    "officer title" if is_named else "is officer",
                    role=title if is_named else None,
                )
            if record.get("is director").lower() in _TRUE:
                add("DIRECTOR_OF", issuer, "is director")
            # A broker fills in this field of a sale notice, and often calls any insider a director.
            if "officer" in relationships:
                add("OFFICER_OF", issuer, "relationship to issuer")
        if record.get("is ten percent owner").lower() in _TRUE:
            add("OWNS", issuer, "is ten percent owner", role=_how_held(claims, party))
        for field in ("percent of class", "class percent"):
            if (share := re.match(r"\d{1,3}(?:\.\d+)?", record.get(field))) and 0 < float(share.group()) <= 100:
                add("OWNS", issuer, field, percent=float(share.group()), role=_how_held(claims, party))
    if party.type != "organization":
        return
    for field in ("state of incorporation", "citizenship or organization"):
        if state := STATES.get(record.get(field)) or PLACE_CODES.get(record.get(field)):
            add("INCORPORATED_IN", claims.mention(_place(state), record.get(field)), field)
    for index, line in enumerate(record.fields):
        if line["label"] == "Former conformed name":
            dated = next(
                (field for field in record.fields[index + 1 : index + 2] if "name change" in field["label"]), line
            )
            former = claims.mention(Name(text=registered_name(line["value"]), type="organization"), line["value"])
            quote = record.text[line.start() : dated.end()]
            claims.add(party, "FORMERLY_KNOWN_AS", former, "former name", quote, valid_from=first_date(dated["value"]))


def _read_holders(claims: Claims, issuer: Name) -> None:
    """The cover pages of a schedule of beneficial ownership: one for each holder."""
    text = claims.text
    holders = [(start, claims.scope.meaning(name.text) or name) for start, name in reporting_persons(text)]
    if claims.scope.holder:
        holders.insert(0, (0, claims.scope.holder))
    for index, (start, holder) in enumerate(holders):
        end = holders[index + 1][0] if index + 1 < len(holders) else len(text)
        if (share := _PERCENT_OF_CLASS.search(text, start, end)) and 0 < float(share[1]) <= 100:
            claims.add(
                claims.mention(holder),
                "OWNS",
                issuer,
                "percent of class",
                text[start : share.end()],
                percent=float(share[1]),
                role=_how_held(claims, holder),
            )
        organized = _ORGANIZED.search(text, start, end)
        if organized and holder.type == "organization" and (place := jurisdiction(organized[1])):
            claims.add(holder, "INCORPORATED_IN", _place(place), "place of organization", text[start : organized.end()])


def _read_cover(claims: Claims, filer: Name) -> None:
    """A cover page gives each value above its caption."""
    text = claims.text
    if (labelled := _LABELLED_ADDRESS.search(text)) and (town := town_of(labelled[1])):
        claims.add(filer, "HEADQUARTERED_IN", claims.mention(_place(town)), "principal executive offices", labelled[0])
    if "(" not in text or (not (state := _STATE_CAPTION.search(text)) and not _ADDRESS_CAPTION.search(text)):
        return
    if state and state.group().startswith("("):
        places = list(_JURISDICTION.finditer(text, max(0, state.start() - 160), state.start()))
        alone = [
            place
            for place in places
            if not re.match(r",? \d{5}", text[place.end() :]) and not text.endswith(", ", 0, place.start())
        ]
        if alone:
            place = claims.mention(_place(jurisdiction(alone[-1].group()) or alone[-1].group()))
            claims.add(filer, "INCORPORATED_IN", place, "state of incorporation", text[alone[-1].start() : state.end()])
    if caption := _ADDRESS_CAPTION.search(text):
        start = max(0, caption.start() - 220)
        start = text.find("\n", start, caption.start()) + 1 if start else 0
        start = max(start, text.rfind("No.)", 0, caption.start()) + 4 if "No.)" in text[: caption.start()] else 0)
        quote = text[start : caption.end()].strip(" |\n")
    else:
        listed = _LISTED_ADDRESS.search(text, state.end()) if state else None
        quote = listed.group() if listed else ""
    if town := town_of(quote):
        claims.add(filer, "HEADQUARTERED_IN", claims.mention(_place(town)), "principal executive offices", quote)
    if (former := _FORMER_NAME.search(text)) and re.search(
        r"(?i)\b(?:inc|corp\w*|ltd|llc|plc|company)\b\.?$", former["name"]
    ):
        name = claims.mention(Name(text=former["name"].strip(), type="organization"))
        claims.add(filer, "FORMERLY_KNOWN_AS", name, "former name", former.group().strip("\n| "))
