"""One pass through a document that gives each chunk its scope."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from hoptrail.core.documents import table_of
from hoptrail.core.facts import Name
from hoptrail.extraction.blocks import ParsedDocument
from hoptrail.extraction.context.definitions import is_short_for
from hoptrail.extraction.context.glossary import Glossary
from hoptrail.extraction.context.people import TITLED
from hoptrail.extraction.context.profile import (
    SUBSIDIARY_LIST,
    find_date,
    find_filer,
    find_kind,
    leading_brand,
    named_in,
    own_title,
)
from hoptrail.extraction.context.topic import find_topic
from hoptrail.extraction.scope import FORMS, NOTE_MARK, RECORDS, REPORTS, Scope, Term, list_topic
from hoptrail.extraction.structure.chunking import Piece
from hoptrail.extraction.text.fields import direct_holders, party_name, reporting_persons
from hoptrail.extraction.text.names import has_legal_form, is_generic, person_name, tidy
from hoptrail.extraction.text.preamble import CLOSING, preamble_parties
from hoptrail.extraction.text.titles import agreement_name

_PROFILE_CHUNKS = 2  # how far a person's profile may run past the chunk that opens it
_PREAMBLE_CHUNKS = 40  # a table of contents may come first
_MOST_PARTIES = 8
_PREAMBLE = 1500  # characters
_BULLETS = ("• ", "- ")
_SELF = ("Company", "Registrant", "Corporation", "Issuer")
_AUDIT = re.compile(
    r"(?i)we have (?:also )?audited|in our opinion|our audits?\b|we (?:hereby )?consent|auditor since"
    r"|critical audit matter|independent (?:registered public accounting firm|auditor.?s? report)\s*$"
)
_MARKED = re.compile(r"(?m)^[ |]*([^|\n]{3,120}?) ?((?:\([\da-z]{1,2}\)[ ,]*|\*{1,3}){1,4})(?= \||$| [A-Z])")
_ADDRESSEE = re.compile(r"(?m)^Dear (?:M[rs]s?\.? |Dr\.? )?(\w{3})")
_CAPTION = re.compile(r"(?m)^[^\n]{3,100}\s+vs?\.\s+[^\n]{3,100}")
_CUSTOMERS = re.compile(
    r"(?i)\bcustomers?\b[^.]{0,160}\b(?:revenues?|sales)\b|\b(?:revenues?|sales)\b[^.]{0,160}\bcustomers\b"
)
_SUBSIDIARIES_BELOW = re.compile(
    r"(?im)^(?!.*\b(?:sold|dispos|former|acquir|dissol|associate|joint venture)).*\bsubsidiar(?:ies|y undertakings)\b"
    r".{0,120}(?::|below\.)\Z"
)
_PENDING = re.compile(
    r"(?:(?:agreement|intent\w*|plans?|offer|agreed) to acquire"
    r"|(?:proposed|pending|planned) acquisition of) ([A-Z][\w&-]+)"
)
_BIOGRAPHY = re.compile(
    r"(?m)^(?:• )?([A-Z][^\n,|]{3,45}?)(?:$|,? \(?(?:age )?\d\d\b| \| |\n| (?:has|is|was|joined|served|serves|became"
    r"|currently)\b)"
)


def _named_together(defined: list[Name], text: str) -> list[Name]:
    """An agreement defines names for advisers and agents too, but only its parties are named side by side."""
    names = [name for name in defined if " Sub" not in name.text][:3]
    places = [text.lower().find(name.text.lower()) for name in names]
    return [name for name, place in zip(names, places, strict=True) if place < min(places) + _PREAMBLE]


def _above(table: Piece, previous: Piece | None) -> str:
    return f"{previous.text if previous else ''}\n{table.caption}".strip()


@dataclass
class _Part:
    """The main document or one exhibit."""

    kind: str
    date: str | None
    agreement: Name | None = None
    speaker: Name | None = None


class DocumentContext:
    def __init__(self, parsed: ParsedDocument, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._glossary = glossary = Glossary(pieces)
        texts = {
            part: "\n\n".join(piece.text for piece in group)
            for part, group in groupby(pieces, lambda piece: piece.part)
        }
        whole = "\n\n".join(texts.values())
        self.kind = find_kind(whole, parsed.metadata)
        self.date = find_date(whole, self.kind, parsed.metadata)
        self.text = whole
        self._is_inferred = False
        filer = self._filer(whole, parsed)
        self._parts = {number: self._part(number, text) for number, text in texts.items()}
        topic, terms = (None, []) if self.kind or filer else find_topic(parsed.title or parsed.file_title, whole)
        for term in terms:
            glossary.define(term)
        if self.kind.startswith(("form ", "schedule ")) or "form" in parsed.metadata:
            glossary.read_forms()
        addressed = _ADDRESSEE.search(whole, 0, 1500) if self.kind in ("letter", "agreement") else None
        above = [line for line in whole[: addressed.start()].split("\n") if addressed[1] in line] if addressed else []
        person = next(filter(None, map(person_name, above)), None)
        self._addressee = glossary.people.add(Name(text=person, type="person")) if person else None
        if self.kind == "agreement" and not filer:
            filer = self._letterhead(whole)
        self._preambles: dict[int, str] = {}
        parties = {number: self._read_preamble(number) for number, part in self._parts.items() if part.agreement}
        glossary.read_definitions(filer, is_formal=bool(self.kind))
        for number, part in self._parts.items():
            part.speaker = glossary.meaning("Company", number) or filer
            if part.speaker is None and topic and topic.type == "organization":
                part.speaker = topic
        main = self._parts.get(0, _Part("", None))
        self.agreement = main.agreement
        self.parties = (parties.get(0) or _named_together(glossary.parties[0], whole)) if main.agreement else []
        self.subject = filer or topic or main.speaker or next(iter(self.parties), None)
        if owner := filer or main.speaker:
            for surface in _SELF:
                glossary.define(Term(surface, owner))
        completed = set(
            re.findall(r"(?:(?:completed|closed)[\w ]{0,12} acquisition of|\bacquired) ([A-Z][\w&-]+)", whole)
        )
        self._pending = set(_PENDING.findall(whole)) - completed
        is_ownership = self.kind.startswith(("form ", "schedule "))
        holders = (glossary.meaning(one, 0) or party_name(one) for one in direct_holders(whole if is_ownership else ""))
        self._direct_holders = tuple(dict.fromkeys(holders))
        caption = _CAPTION.search(whole, 0, 1500) if self.kind == "court opinion" else None
        self.caption = " ".join(caption.group().split()) if caption else ""

    def _filer(self, text: str, parsed: ParsedDocument) -> Name | None:
        glossary = self._glossary
        if written := find_filer(text, self.kind, parsed.metadata, glossary.companies):
            cik = str(parsed.metadata.get("cik") or "").lstrip("0")
            return glossary.company(written, f"cik:{cik}" if cik else "", is_whole=self.kind in FORMS)
        if self.kind != "subsidiary list":
            return None
        self._is_inferred = True
        brand = leading_brand(glossary.companies)
        return Name(text=brand, type="organization") if brand else None

    def _read_preamble(self, part: int) -> list[Name]:
        """The parties of an agreement, whose terms it defines. The list is the first that describes them."""
        pieces = [(index, piece.text) for index, piece in enumerate(self._pieces) if piece.part == part]
        lists = [(place, preamble_parties(text)) for place, (_, text) in enumerate(pieces[:_PREAMBLE_CHUNKS])]
        early = [(place, found) for place, found in lists[:3] if len(found) > 1]
        described = [(place, found) for place, found in lists if any(one.terms for one in found)]
        if not described and not early:
            return []
        place, found = (described or early)[0]
        if place > 3 and not re.search(r"(?i)\bthis \W?agreement|\bthis is an\b", pieces[place][1][: found[0].start]):
            place, found = early[0] if early else (place, [])
        listed = [(pieces[place], "opens", found)]
        if found and not CLOSING.search(pieces[place][1], found[0].end) and place + 1 < len(pieces):
            listed.append((pieces[place + 1], "runs on", preamble_parties(pieces[place + 1][1], runs_on=True)))
        names = []
        for (index, text), how, parties in listed:
            self._preambles[index] = how if parties else ""
            for party in parties:
                written = text[party.start : party.end]
                names.append(name := self._glossary.party(written, text[party.end : party.last]))
                self._glossary.define(Term(written, name, "name"), part)
                for term in party.terms:
                    is_alias = is_short_for(term, written) and not is_generic(term) and name.type != "person"
                    self._glossary.define(Term(term, name, "alias" if is_alias else "reference"), part)
        return list(dict.fromkeys(names))[:_MOST_PARTIES]

    def _letterhead(self, text: str) -> Name | None:
        """The company that writes an agreement in the form of a letter."""
        written = (
            find_filer(text, "letter", {}, self._glossary.companies) if re.search(r"(?m)^Dear ", text[:1500]) else ""
        )
        return self._glossary.company(written) if written else None

    def _part(self, number: int, text: str) -> _Part:
        kind = find_kind(text, {}) if number else self.kind
        part = _Part(kind if kind in ("agreement", "subsidiary list", "press release") else self.kind, self.date)
        if kind == "agreement" and (title := own_title(text)):
            part.date = find_date(text, kind, {}) or (None if number else self.date)
            part.agreement = agreement_name(title.text, part.date)
            for surface in (
                title.text,
                title.text.upper(),
                *(f"{this} {noun}" for this in ("this", "This") for noun in ("Agreement", "agreement", "Amendment")),
            ):
                self._glossary.define(
                    Term(surface, part.agreement, "name" if surface.lower() == title.text.lower() else "reference"),
                    number,
                )
        return part

    def scopes(self) -> Iterator[Scope]:
        person = self._addressee or (self.subject if self.subject and self.subject.type == "person" else None)
        resting = person
        holder: Name | None = None
        marked: dict[str, list[Name]] = defaultdict(list)
        previous: Piece | None = None
        topic = lead_in = ""
        opened = 0
        for index, piece in enumerate(self._pieces):
            part = self._parts[piece.part]
            if previous and piece.part != previous.part:
                marked.clear()
            terms = self._glossary.used_in(piece) + self._glossary.people.titled_terms(
                piece.text, [person] if person else []
            )
            topic = self._topic(piece, previous, part, topic)
            if topic == "subsidiaries":
                for row in _MARKED.finditer(piece.text):
                    for mark in re.findall(r"\(\w+\)|\*+", row[2]):
                        marked[mark].append(self._glossary.company(tidy(row[1])))
            heading = self._glossary.meaning(tidy(piece.section.rsplit(" > ", 1)[-1]), piece.part)
            if heading and heading.type == "person":
                person = heading
            elif previous and piece.section != previous.section and "•" not in piece.text:
                person = resting  # the bulleted parts of a profile have headings of their own
            lives = self._lives(piece, terms) if self.kind else []
            about = [self.subject, part.agreement, heading if heading and heading.type != "other" else None, *lives]
            is_cover = "ERCENT OF CLASS" in piece.text.upper()
            yield Scope(
                kind=part.kind,
                subject=self.subject,
                speaker=part.speaker,
                is_inferred=self._is_inferred,
                about=tuple(dict.fromkeys(name for name in about if name)),
                terms=tuple(terms),
                common=tuple(self._glossary.common_in(index)) if self.kind else (),
                person=person
                if not self.kind
                or re.search(r"•|\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|position|[Yy]ou|[Ss]ince)\b", piece.text)
                else None,
                holder=holder if is_cover else None,
                agreement=part.agreement,
                preamble=self._preambles.get(index, ""),
                borrower=self._glossary.meaning("Borrower", piece.part) if "ender" in piece.text else None,
                direct_holders=self._direct_holders,
                topic=topic,
                captioned=self._captioned(piece, previous),
                lead_in=lead_in if piece.text.startswith(_BULLETS) else "",
                notes=tuple((mark, name) for mark in NOTE_MARK.findall(piece.text) for name in marked.get(mark, ()))
                if marked
                else (),
                pending=tuple(sorted(word for word in self._pending if word in piece.text)),
            )
            if lives or heading == person:
                person, opened = lives[-1] if lives else person, index
            elif self.kind and (index - opened > _PROFILE_CHUNKS or "•" not in piece.text):
                person = resting
            holder = (
                next((name for _, name in reversed(list(reporting_persons(piece.text)))), holder)
                if self.kind.startswith("schedule")
                else None
            )
            plain = [line for line in piece.text.split("\n") if line and not line.startswith(_BULLETS)]
            lead_in = list_topic(plain[-1]) if plain else lead_in
            previous = piece

    def _captioned(self, piece: Piece, previous: Piece | None) -> Name | None:
        """The one company that a table is introduced as being of. A filing's tables are its filer's."""
        if piece.kind != "table" or (self.kind and self.kind not in (*RECORDS, "letter", "e-mail")):
            return None
        above = (piece.caption or (previous.text if previous and previous.kind == "prose" else "")).rsplit("\n", 1)[-1]
        is_caption = above.endswith((":", "below.")) or not re.search(r" [a-z]+s .*\.$", above)
        for line in (above if is_caption else "", *reversed(piece.section.split(" > ")[-2:])):
            if written := named_in(line[-300:]):
                return self._glossary.company(written)
        return None

    def _lives(self, piece: Piece, terms: list[Term]) -> list[Name]:
        """The people whose biographies open in a chunk, in order."""
        people = {term.surface: term.name for term in terms if term.name and term.name.type == "person"}
        if not people or (piece.kind == "table" and len(set(people.values())) > 2) or "/s/" in piece.text.lower():
            return []
        openings = [re.sub(r"^(?:Dr|Sir)\.? (?=\S+ )", "", match[1]) for match in _BIOGRAPHY.finditer(piece.text)]
        lives = [people[opening] for opening in openings if opening in people]
        return lives or [
            people[match.group()]
            for match in TITLED.finditer(piece.text)
            if match.start() == 0 and match.group() in people
        ]

    def _topic(self, piece: Piece, previous: Piece | None, part: _Part, earlier: str) -> str:
        if part.kind == "subsidiary list":
            return "subsidiaries"
        if part.kind in REPORTS and (_AUDIT.search(piece.text) or _AUDIT.search(piece.section[-240:])):
            return "audit"
        heading = piece.section.rsplit(" > ", 1)[-1]
        if part.kind in REPORTS and re.search(r"(?i)^(?:list of )?subsidiaries of|list of subsidiaries", heading):
            return "subsidiaries"
        if piece.kind == "table" and part.kind != "agreement":
            lead_in = f"{heading}\n{_above(piece, previous)[-250:]}"
            header = table_of(piece.text).split("\n", 1)[0].lower()
            is_run_on = previous is not None and previous.kind == "table" and previous.section == piece.section
            if "subsidiar" in header and re.search("jurisdiction|incorporat|country|owne", header):
                return "subsidiaries"
            if SUBSIDIARY_LIST.search(lead_in) and sum(map(has_legal_form, map(tidy, re.split(r"[\n|]", piece.text)))):
                return "subsidiaries"
            if _SUBSIDIARIES_BELOW.search(lead_in) and re.search(
                "jurisdiction|incorporat|country|regist|holding", header
            ):
                return "subsidiaries"
            if is_run_on and earlier == "subsidiaries":
                return earlier
        if part.kind in REPORTS and " | " in piece.text and "%" in piece.text:
            above = (_above(piece, previous) if piece.kind == "table" else piece.text.split(" | ")[0])[-400:]
            if _CUSTOMERS.search(above):
                return "customers"
        return ""
