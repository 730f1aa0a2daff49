"""People with their posts in signature blocks, address blocks and tables of officers, and auditors' signatures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hoptrail.core.facts import Name
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.rules.collector import FIELD_CONFIDENCE, INFERRED_CONFIDENCE, Claims
from hoptrail.extraction.rules.contacts import read_notices, read_side_by_side
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.names import has_legal_form, is_department, name_runs, person_name, tidy
from hoptrail.extraction.text.roles import relations_of, signing_relations

_SIGNED = re.compile(r"/[sS]/|\b(?:By|Name|Title|Its) ?:")
# A line break inside a post ("Chief\nExecutive Officer") does not end its cell.
_BREAK = re.compile(
    rf"(?<!Chief)(?<! and)(?<!Vice)(?<!,)(?<!\n)\n+|(?<! and)\n\n+|\n\n+(?!\n|{POST})"
    r"|\||/[sS]/|\*|\b(?:By|(?:Printed )?[Nn]ame|Title|Its|Position|Dated?|Attention|Attn) ?:|\[|-{4,}"
)
_POST = re.compile(POST)
_ROLE_END = re.compile(
    r"(?i)\bsignature page\b|\b(?:address|e-?mail|telephone|fax)\b|_{3}|\d{4}|\b[a-z]+ \d\d?,|(?<!sr)(?<!exec)\. [A-Z]"
    r"|(?-i:(?<=[a-zO] )[A-Z]{5,} [A-Z]{2,} )"
)
_PRINCIPAL = re.compile(r"(?i) ?\((?:principal|duly|on behalf)[^)]*\)?")
_OFFICER_TABLE = re.compile(
    r"(?im)^[^\n]{0,40}\b(?:name|signature|officers?)\b[^\n]{0,60}\|[^\n]{0,60}\b(?:position|title|office"
    r"|capacity|role)"
    r"|^[^\n|]{0,20}name and (?:principal )?(?:position|title)"
)
_DIRECTOR_TABLE = re.compile(r"(?i)^(?:[^\n]*\n)?[^\n]*\|[^\n]*\bdirector\s+since\b")
_FIRM = re.compile(r"(?i)LLP\.?$|L\.L\.P\.$|& Co|P\.C\.$|CPAs?\b|accountants")
_SINCE = re.compile(r"(?i)served as [^.]{0,40}auditors? since (?:at least )?(\d{4})")


@dataclass
class _Cell:
    sort: Literal["person", "role", "party", "mark", "other"]
    start: int
    end: int
    name: Name | None = None
    role: str = ""


def read_signatures(claims: Claims, names: list[FoundName]) -> None:
    text, scope = claims.text, claims.scope
    if scope.is_report and ("/s/" in text.lower() or "auditor since" in text):
        _read_auditor(claims, names)
    if scope.speaker and scope.kind != "agreement" and _DIRECTOR_TABLE.match(text):
        _read_directors(claims, names, scope.speaker)
    read_notices(claims, names)
    if not scope.is_report and read_side_by_side(claims, names):
        return
    is_listing = bool(_SIGNED.search(text) or ("|" in text and _OFFICER_TABLE.search(text)))
    if ("\n" not in text and not is_listing) or not _POST.search(text):
        return
    cells = list(_cells(claims, names))
    party: _Cell | None = None
    waiting: _Cell | None = None  # a person with no post yet, or a post with no person yet
    last: Name | None = None
    for index, cell in enumerate(cells):
        pair = None
        if cell.sort == "party":
            party, waiting = cell, None
        elif cell.sort == "other" or (
            cell.sort == "mark" and waiting and waiting.sort == "person" and "\n" in text[waiting.end : cell.start]
        ):
            waiting = None
        elif cell.sort == "role":
            pair, waiting = ((waiting, cell), None) if waiting and waiting.sort == "person" else (None, cell)
        elif (
            cell.sort == "person"
            and waiting
            and waiting.sort == "role"
            and is_listing
            and "(Principal" not in waiting.role  # in a table of signatures the name comes first
            and "|" in text[waiting.start : cell.end + 2]
        ):
            pair, waiting = (cell, waiting), None
        elif (
            cell.sort == "person"
            and waiting
            and waiting.name != cell.name
            and text[waiting.end : cell.start].strip() == "|"
        ):
            waiting = None  # two signatures side by side, whose posts cannot be told apart
        elif cell.sort == "person" and (cell.name != last or cells[index - 1].sort == "mark"):
            waiting = cell
        if pair:
            last = pair[0].name
            _claim(claims, *pair, party if is_listing else None, cells[index + 1 : index + 3], is_listing)


def _claim(
    claims: Claims, person: _Cell, post: _Cell, party: _Cell | None, following: list[_Cell], is_listing: bool
) -> None:
    text, scope = claims.text, claims.scope
    start, end = min(person.start, post.start), max(person.end, post.end)
    is_division = party and post.name and not has_legal_form(post.name.text)  # "President, Marine Solutions"
    employer, confidence = None if is_division else post.name, FIELD_CONFIDENCE
    below = following[0] if following and following[0].sort == "party" else None
    if (
        not employer
        and below
        and not (party and "Title" in text[start:end])
        and text[end : below.start].strip(" ,") == "\n"
        and not any(cell.sort == "mark" for cell in following)
    ):
        employer, end = below.name, below.end
    if (not employer and party and start - party.end < 300 and "/s/" in text.lower()) or (
        not employer and party and "By" in text[party.end : start]
    ):
        employer, start = party.name, party.start
    if not employer and is_listing and scope.kind != "agreement" and not scope.kind.startswith("schedule"):
        employer, confidence = scope.speaker, INFERRED_CONFIDENCE if not scope.is_report else FIELD_CONFIDENCE
    if not employer or not person.name or re.search(r"(?i)attorney.in.fact", post.role):
        return
    role = _PRINCIPAL.sub("", post.role).strip(" ,") or post.role
    role = role.strip("()") if role.startswith("(") else role
    role = re.sub(r",? (?:and|of|&)$", "", role)
    is_contract = scope.kind in ("agreement", "letter")
    relations = signing_relations(role, employer.text) if is_contract else relations_of(role)
    if re.search(r"(?i)principal [a-z ]{0,30}officer", post.role):
        relations = [*(relation for relation in relations if relation != "EMPLOYED_BY"), "OFFICER_OF"]
    for relation in relations:
        claims.add(
            claims.mention(person.name, text[person.start : person.end]),
            relation,
            employer,
            role,
            text[start:end],
            confidence,
            role=role,
        )


def _cells(claims: Claims, names: list[FoundName]) -> Iterator[_Cell]:
    text, position = claims.text, 0
    for gap in [*_BREAK.finditer(text), None]:
        end = gap.start() if gap else len(text)
        written = text[position:end]
        if written.strip(" _,\n"):
            start = position + len(written) - len(written.lstrip(" _\n"))
            yield from _read_cell(claims, start, position + len(written.rstrip(" _,\n")), names)
        if gap:
            position = gap.end()
            if gap.group() in ("/s/", "/S/", "*") or gap.group().startswith("By"):
                yield _Cell("mark", *gap.span())


def _read_cell(claims: Claims, start: int, end: int, names: list[FoundName]) -> Iterator[_Cell]:
    text = claims.text
    inside = [found for found in names if start <= found.start < end]
    parties = [found for found in inside if found.sure and found.name.type == "organization"]
    post = _POST.search(text, start, min(end, start + 160))
    head = text[start : post.start() if post else end].rstrip(" ,-–—(")
    person = _person(claims, head) if len(head) < 90 else None
    if person:
        yield _Cell("person", start, start + len(head), person)
    if post and (person or not head) and not re.search(r"(?: [a-z]+){5}", text[post.end() : end][:90]):
        stop = _ROLE_END.search(text, post.end(), end)
        role_end = stop.start() if stop else end
        employers = [
            found
            for found in inside
            if post.end() <= found.start < role_end
            and (found in parties or (found.name.type == "organization" and not is_department(found.name.text)))
        ]
        employer = None
        if employers:
            joint = re.search(r"(?:,| of| at| for)\s(?:the )?$", text[post.start() : employers[0].start])
            role_end = post.start() + joint.start() if joint else employers[0].start
            employer = employers[0] if joint else None
        role = " ".join(text[post.start() - text.startswith("(", post.start() - 1) : role_end].split()).strip(" ,.;")
        yield _Cell(
            "role",
            post.start(),
            employer.end if employer else post.start() + len(text[post.start() : role_end].rstrip()),
            employer.name if employer else None,
            role,
        )
        parties = [found for found in parties if found is not employer and found.start >= role_end]
    elif (
        not person
        and not parties
        and not re.fullmatch(r"[\d\W]+|\w+ \d\d?, \d{4}|(?i:an? [\w ]{3,50})", text[start:end])
    ):
        yield _Cell("other", start, end)
    if (parties and not person and end - parties[-1].end < 70) or (parties and post):
        yield _Cell("party", parties[-1].start, parties[-1].end, parties[-1].name)


def _person(claims: Claims, written: str) -> Name | None:
    # A signature and the typed name below it often share a cell.
    runs = [written[start:end] for start, end in name_runs(written)]
    written = tidy(runs[1] if len(runs) == 2 and runs[0][:3].lower() == runs[1][:3].lower() else written)
    if known := claims.scope.meaning(written):
        return known if known.type == "person" else None
    name = None if is_department(written) else person_name(written)
    return (claims.scope.meaning(name) or Name(text=name, type="person")) if name else None


def _read_auditor(claims: Claims, names: list[FoundName]) -> None:
    text, filer = claims.text, claims.scope.speaker
    since = _SINCE.search(text)
    for found in names:
        is_signed = text[max(0, found.start - 8) : found.start].rstrip(" |").lower().endswith("/s/")
        is_alone = (
            since is not None
            and text[found.start - 1 : found.start] in "\n"
            and text[found.end : found.end + 1] in "\n"
        )
        signs_report = (
            is_signed and claims.scope.topic == "audit" and found.name.type != "person" and found.name != filer
        )
        if filer and (signs_report or ((is_signed or is_alone) and _FIRM.search(found.name.text))):
            start = text.rfind("/", 0, found.start) - 2 if is_signed else found.start
            is_near = since is not None and abs(since.start() - found.end) < 300
            quote = (
                text[min(start, since.start()) : max(found.end, since.end())]
                if since and is_near
                else text[start : found.end]
            )
            firm = found.name.model_copy(update={"type": "organization"})
            claims.add(
                filer,
                "AUDITED_BY",
                firm,
                "audit report signed by",
                quote,
                valid_from=since[1] if since and is_near else None,
            )


def _read_directors(claims: Claims, names: list[FoundName], company: Name) -> None:
    lines = claims.text.split("\n")
    header = next(line for line in lines if re.search(r"(?i)director\s+since", line))
    column = next(index for index, cell in enumerate(header.split("|")) if re.search(r"(?i)director\s+since", cell))
    position = 0
    for line in lines:
        cells = line.split("|")
        first = next((found for found in names if position <= found.start < position + len(line)), None)
        since = re.search(r"\b(?:19|20)\d\d\b", cells[column]) if column < len(cells) else None
        if first and since and (first.name.type == "person" or (not first.sure and person_name(first.name.text))):
            person = first.name.model_copy(update={"type": "person"})
            claims.add(person, "DIRECTOR_OF", company, "director since", line.strip(" |"), valid_from=since.group())
        position += len(line) + 1
