"""Lists of subsidiaries with their footnotes, and tables of shareholders."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from hoptrail.core.facts import DOCUMENT_SCOPE, Name
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import FIELD_CONFIDENCE, INFERRED_CONFIDENCE, MAJORITY, Claims, standing
from hoptrail.extraction.rules.schedules import read_schedule
from hoptrail.extraction.text.fields import party_name
from hoptrail.extraction.text.names import (
    has_legal_form,
    is_generic,
    is_placeholder,
    name_runs,
    person_name,
    tidy,
    type_by_shape,
)
from hoptrail.extraction.text.places import JURISDICTION, STATES, jurisdiction
from hoptrail.extraction.text.shares import PERCENT, stated_share
from hoptrail.extraction.text.stake_wording import cell_share

_NUMBERED = re.compile(r"([^()]+) \((\d{1,2})\)")
_LONGEST_NAME = 140
_PLACE_AFTER = re.compile(
    r"[ ,…–—-][ ,.…–—-]{0,80}(?:(?P<before>\d{1,3}(?:\.\d+)?) ?%? )?(?:\(|an? |incorporated in )?(?:[Tt]he )?"
    rf"(?P<place>{JURISDICTION})"
    r"(?:, [A-Z][\w. ]{1,20})?(?: (?:corporation|(?:limited )?(?:liability )?(?:company|partnership)))?\)?"
    r"(?: (?P<after>\d{1,3}(?:\.\d+)?) ?%?)?(?= |$|[.;])"
)
_CAPTION = re.compile(
    r"(?i)subsidiar|jurisdiction|\bname\b|^entity|incorporation|organi[sz]ation|^exhibit|^total|\bas of\b"
)
_NOTE_SHARE = pattern(rf"(?P<size>{PERCENT}|(?i:wholly))[ -](?:\w+ly )?(?:owned|held)(?: \w+ly)? by (?P<holder><N>)")
_NOTE_PARENT = pattern(r"^\W*(?:An? )?(?P<how>(?:[\w-]+ ){0,3}?)[Ss]ubsidiary of (?P<holder><N>)")
_HOLDER_COLUMN = re.compile(
    r"(?i)beneficial owner|beneficially owned|(?:share|stock|unit)holder|^(?:name of )?(?:holder|owner|investor)"
)
_PERCENT_COLUMN = re.compile(r"(?i)percent|%|stake|ownership")
_NOT_A_HOLDER = re.compile(r"(?i)\bas a group\b|^all\b|^total|^other|officers|directors|public|float")


def read_tables(claims: Claims, text: str) -> None:
    scope = claims.scope
    is_headed = not scope.topic and scope.kind != "agreement" and " | " in text.split("\n", 1)[0]
    if is_headed and read_schedule(claims, text, scope.captioned or scope.speaker):
        return
    owner = scope.captioned or scope.speaker or scope.subject
    owner = None if owner and owner.type == "person" else owner
    if claims.scope.topic == "subsidiaries":
        _read_subsidiaries(claims, _rows(text), owner)
    elif owner is None:
        return
    elif claims.scope.topic == "customers":
        for line, cells in _rows(text):
            written = tidy(cells[0])
            known = claims.scope.meaning(written)
            if "%" in line and len(cells) > 1 and (is_placeholder(written) or (known and known.type == "organization")):
                customer = known or Name(text=written, type="organization", scope=DOCUMENT_SCOPE)
                claims.add(customer, "CUSTOMER_OF", owner, "accounts for revenue of", line.strip(" |"))
    elif claims.scope.kind != "agreement":
        for table in text.split("\n\n"):
            if " | " in table:
                _read_shareholders(claims, _rows(table), owner)


def _rows(text: str) -> list[tuple[str, list[str]]]:
    return [(line, [cell.strip() for cell in line.split("|")]) for line in text.split("\n") if line.strip()]


def _place_in(cell: str) -> str | None:
    cell = tidy(cell)
    return jurisdiction(cell) or STATES.get(cell) or jurisdiction(re.split(r",| \(", cell)[0])


def _read_subsidiaries(claims: Claims, rows: list[tuple[str, list[str]]], parent: Name | None) -> None:
    header = next((cells for _, cells in rows[:2] if len(cells) > 1 and _CAPTION.search(" ".join(cells))), [])
    parent_column = next(
        (index for index, cell in enumerate(header) if re.search(r"(?i)^(?:\w+ )?parent|(?:owned|held) by$", cell)),
        None,
    )
    numbered = _numbered_names([cells[0] for _, cells in rows])
    for number, (line, cells) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        if len(filled) > 1:
            written = next((cell for cell in filled if not _place_in(cell) and re.search(r"[^\W\d]{2}", cell)), "")
            place = next(filter(None, map(_place_in, filled)), None)
            shares = [share for cell in filled if (share := cell_share(cell)) and (share[1] or cell != filled[0])]
            direct = cells[parent_column] if parent_column is not None and parent_column < len(cells) else ""
            owner = _company(claims, direct) if has_legal_form(tidy(direct)) else parent
            if place or shares or has_legal_form(tidy(written)):
                size = shares[0][0] if shares else None
                _subsidiary(claims, written, owner, line, place, size, numbered.get(written, ""))
        elif filled and not re.match(r"\(\w{1,2}\)|\*", line):
            entry = re.sub(r"^[•–-] ", "", filled[0])
            following = _place_in(rows[number + 1][0]) if number + 1 < len(rows) else None
            if has_legal_form(tidy(entry)) and len(entry.split()) <= 12 and not re.search(r" [a-z]{4,} [a-z]+ ", entry):
                _subsidiary(claims, entry, parent, line, following, None)
                continue
            for written, rest, quote in _run_together(entry):
                stake = rest["before"] or rest["after"]
                _subsidiary(
                    claims, written, parent, quote, jurisdiction(rest["place"]), float(stake) if stake else None
                )


def _numbered_names(cells: list[str]) -> dict[str, str]:
    """The name in each cell whose first bracketed number is all that tells it from another row's, so is no footnote."""
    found = {cell: match for cell in cells if (match := _NUMBERED.match(cell)) and match[1] == tidy(cell)}
    stems = Counter(stem for stem, _ in {match.groups() for match in found.values()})
    return {cell: match[0] for cell, match in found.items() if stems[match[1]] > 1 and not has_legal_form(match[1])}


def _run_together(line: str) -> Iterator[tuple[str, re.Match[str], str]]:
    """Each "name place" of a line whose cells have lost their gaps: the name, the place and stake, the quote."""
    position = 0
    while position < len(line):
        # A place inside the name ("Acme Canada Inc. Ontario") does not end it.
        head = line[position : position + _LONGEST_NAME]
        start, end = next(name_runs(head), (0, 0))
        rest = _PLACE_AFTER.match(line, position + end) if not start and has_legal_form(head[:end]) else None
        rest = rest or _PLACE_AFTER.search(line, position + 3, position + _LONGEST_NAME)
        if not rest or re.search(r" [a-z]{3,} [a-z]{2,} ", line[position : rest.start()]):
            return
        yield line[position : rest.start()], rest, line[position : rest.end()]
        position = rest.end() + 1


def _company(claims: Claims, written: str) -> Name:
    written = tidy(re.sub(r"^\d{1,3}\. |\.{3,}$", "", written))
    known = claims.scope.meaning(written)
    is_same = known is not None and has_legal_form(written)
    return claims.mention(known if known and is_same else Name(text=written, type="organization"), written)


def _subsidiary(
    claims: Claims,
    written: str,
    parent: Name | None,
    quote: str,
    place: str | None,
    share: float | None,
    exact: str = "",
) -> None:
    if (
        not tidy(written)
        or (_CAPTION.search(written) and not has_legal_form(tidy(written)))
        or is_generic(written)
        or len(written) > _LONGEST_NAME
    ):
        return
    if re.search(r"(?i)subsidiaries", written) or (share is not None and share > 100):
        return
    company = claims.mention(Name(text=exact, type="organization"), exact) if exact else _company(claims, written)
    confidence = INFERRED_CONFIDENCE if claims.scope.is_inferred else FIELD_CONFIDENCE
    quote = quote.strip(" |")
    if parent and (share is None or share > MAJORITY):
        claims.add(company, "SUBSIDIARY_OF", parent, "listed as a subsidiary of", quote, confidence, percent=share)
    if parent and share:
        claims.add(parent, "OWNS", company, "lists a stake in", quote, confidence, percent=share)
    if place:
        claims.add(company, "INCORPORATED_IN", claims.mention(Name(text=place, type="place")), "organized in", quote)


def read_notes(sentence: Sentence, claims: Claims) -> None:
    """A footnote to a list of subsidiaries, which speaks of the rows that carry its mark."""
    rows = [found for name in claims.scope.noted(claims.text, sentence.start) for found in standing(name)]
    if not rows:
        return
    for match in _NOTE_SHARE.finditer(sentence.text):
        holder, share = sentence.names_in(match["holder"]), stated_share(match["size"].lower())
        claims.say(sentence, holder, "OWNS", rows, "owned by", percent=share)
        if share and share > MAJORITY:
            claims.say(sentence, rows, "SUBSIDIARY_OF", holder, "owned by", percent=share)
    if parent := _NOTE_PARENT.match(sentence.text):
        share = stated_share(parent["how"].lower())
        claims.say(sentence, rows, "SUBSIDIARY_OF", sentence.names_in(parent["holder"]), "subsidiary of", percent=share)


def _read_shareholders(claims: Claims, rows: list[tuple[str, list[str]]], issuer: Name) -> None:
    header = [cells for _, cells in rows[:3] if not any(map(cell_share, cells))]
    is_register = claims.scope.kind == "register" and any(re.match("(?i)name|member", cells[0]) for cells in header)
    if not is_register and not any(_HOLDER_COLUMN.search(cell) for cells in header for cell in cells):
        return
    columns = sorted(
        {index for cells in header for index, cell in enumerate(cells) if index and _PERCENT_COLUMN.search(cell)}
    )
    # A column headed "Holding" may count shares, so there a figure needs its sign.
    has_sizes = columns or any(re.search("(?i)holding|interest", cell) for cells in header for cell in cells[1:])
    for line, cells in rows[len(header) :]:
        shares = [share for index in columns if index < len(cells) and (share := cell_share(cells[index]))]
        shares = [share for cell in cells[1:] if (share := cell_share(cell)) and share[1]] or shares[-1:]
        first = next((cell for cell in cells if cell), "")
        first = re.sub(r"^(?:Entities|Funds) (?:affiliated|associated) with ", "", first)
        run = next(name_runs(first), None)
        if not has_sizes or not shares or not run or _NOT_A_HOLDER.search(first) or not 0 < shares[0][0] <= 100:
            continue
        written = first[run[0] : run[1]]
        known = claims.scope.meaning(written)
        if (
            known
            or type_by_shape(written)
            or person_name(written)
            or (written == tidy(first) and not is_generic(written))
        ):
            holder = claims.mention(known or party_name(written), written)
            claims.add(holder, "OWNS", issuer, "holds", line.strip(" |"), percent=shares[0][0])
