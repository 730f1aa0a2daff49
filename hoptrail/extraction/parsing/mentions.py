"""Find the names in a chunk: the document's own terms, names by their spelling, spaCy's entities and quoted titles."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hoptrail.core.facts import DOCUMENT_SCOPE, EntityType, Name
from hoptrail.extraction.parsing.annotation import Tagged
from hoptrail.extraction.scope import Scope, Via
from hoptrail.extraction.text.fields import FIELD
from hoptrail.extraction.text.lexicon import FUNCTION_WORDS, POST, UPPER
from hoptrail.extraction.text.names import (
    has_legal_form,
    is_department,
    is_generic,
    is_placeholder,
    is_thing,
    name_runs,
    tidy,
    trim,
    type_by_shape,
)
from hoptrail.extraction.text.places import jurisdiction
from hoptrail.extraction.text.shares import FRACTION, PERCENT
from hoptrail.extraction.text.titles import Title, agreement_name, find_titles

_TYPES: dict[str, EntityType] = {
    "PERSON": "person",
    "ORG": "organization",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "WORK_OF_ART": "work",
    **dict.fromkeys(("PRODUCT", "EVENT", "LAW", "NORP", "LANGUAGE"), "other"),
}
_QUOTED = re.compile(rf"(?:[\"“]|``) ?([{UPPER}\d][^\"“”`\n]{{1,80}}?)[,.]? ?(?:[\"”]|'')")
_FIGURE = re.compile(rf"\b(?=[A-Z])(?:{PERCENT}|{FRACTION}(?= of (?:the [a-z]|\w+ \w+ (?:Ltd|Limited|plc|Inc))))")
_POST = re.compile(POST)
_PLAIN_FIELD = re.compile(
    r"(?i)street|zip|code|flag|type|state|title|class|number|role|^is |proceedings|act$|citizenship|^organization"
    r"|indirect|nature"
)
_JOINED_PLACES = re.compile(
    r"England (?:and|&) Wales|Trinidad and Tobago|Bosnia and Herzegovina|People['’]s Republic of China|Isle of Man"
)
_CLAUSE_INSIDE = re.compile(
    r"['’]s |, | (?!und\b|della\b|with\b|upon\b)[a-z]{4,} | (?:is|was|has|as|by|to) |[a-z]{4}\. "
)
_PARTICIPLE = re.compile(r"[A-Z][a-z]{3,}(?:ed|ing) (?:in|by|on|at|to|that|as|with)\b")
_POSSESSIVE = re.compile(r" ?['’]s?$")
_NOT_IN_NAME = re.compile(r"[\n|()\"“”;•]|``|-based")
_NOBLE = re.compile(r"(?:King|Queen|Prince|Princess|Emperor|Empress|Pope|Lord|Lady|Count|Duke|General|Saint) (?=\S+ )")
_STYLE = re.compile(r",? (?:\d+(?:st|nd|rd|th) )?(?:[A-Z][a-z]+ ){0,2}(?:of (?:the )?)?|, | the ")


@dataclass
class FoundName:
    """A name at a place in the text."""

    start: int
    end: int
    name: Name
    via: Via = "name"
    sure: bool = False  # the type comes from the name's form or the document, not from the tagger's guess
    doubtful: bool = False  # only its capitals say that it is a name, and business documents capitalise freely
    common: bool = False  # not a company or a person, whatever its place in a sentence suggests
    is_quoted: bool = False  # the title of a work, by its quotation marks
    amends: Name | None = None


class _Candidate(NamedTuple):
    start: int
    end: int
    rank: int  # of two readings of the same length, the lower wins
    found: FoundName | None  # None keeps the words from being read as a name


def find_names(text: str, entities: Sequence[Tagged], scope: Scope) -> list[FoundName]:
    """Names that do not overlap, in order. The longest reading of some words wins, then the best founded."""
    titles = [_Candidate(found.start, found.end, -1, found) for found in _agreements(text, scope)]
    candidates = [*titles, *_known(text, scope)]
    firm = list(candidates)
    labels = {offset: label for start, end, label in entities for offset in range(start, end)}
    for start, end in name_runs(text):
        surface = text[start:end]
        if _overlaps(start, end, titles):
            continue
        if " " in surface and is_generic(surface) and not is_placeholder(surface):
            candidates.append(_Candidate(start, end, 1, None))  # "Company Common Stock" does not mention the company
        elif (found := _from_run(text, start, end, labels)) and _weigh(found, surface, labels, scope):
            candidates.append(_Candidate(found.start, found.end, 1, found))
            firm += candidates[-1:] if found.sure else []
    for found in _from_entities(text, entities):
        if not (scope.kind and _is_term_of_art(found.name)) and not _overlaps(found.start, found.end, firm):
            candidates.append(_Candidate(found.start, found.end, 2, found))
    if not scope.kind:
        candidates += [_Candidate(found.start, found.end, 0, found) for found in _quoted_titles(text)]
    taken = _field_labels(text, scope)
    for figure in _FIGURE.finditer(text):  # "Eleven percent" names nothing
        taken[figure.start() : figure.end()] = b"\1" * len(figure.group())
    chosen = []
    for start, end, _, reading in sorted(candidates, key=lambda item: (item.start - item.end, item.rank)):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen += [reading] if reading else []
    return sorted(chosen, key=lambda found: found.start)


def _overlaps(start: int, end: int, others: list[_Candidate]) -> bool:
    return any(other.start < end and start < other.end for other in others)


def _known(text: str, scope: Scope) -> Iterator[_Candidate]:
    for term in scope.terms:
        for start in _occurrences(text, term.surface):
            end = start + len(term.surface)
            found = FoundName(start, end, term.name, term.via, term.name.type != "other") if term.name else None
            yield _Candidate(start, end, 0, found)
    for place in _JOINED_PLACES.finditer(text):
        yield _Candidate(*place.span(), 0, FoundName(*place.span(), Name(text=place.group(), type="place"), sure=True))


def _agreements(text: str, scope: Scope) -> Iterator[FoundName]:
    for title in find_titles(text):
        known = scope.meaning(text[title.start : title.end]) or scope.meaning(title.text)
        name = known if known and (not title.date or known.scope == title.date) else title.name
        amends = (scope.meaning(title.amends) or agreement_name(title.amends, None)) if title.amends else None
        if scope.kind or title.date or not _is_treaty(text, title):
            via: Via = "name" if name.text.lower() == title.text.lower() else "reference"
            yield FoundName(title.start, title.end, name, via, sure=True, amends=amends)


def _weigh(found: FoundName, surface: str, labels: dict[int, str], scope: Scope) -> bool:
    """Mark how far capitalised words of a business document are to be trusted as a name; False if not at all."""
    if found.sure or not scope.kind:
        return True
    text = found.name.text
    is_ordinary = surface in scope.common and not type_by_shape(text)
    found.common = is_ordinary or is_thing(text) or found.name.type == "place"
    if found.name.type == "person" and " " not in text:
        found.name = Name(text=text)  # a lone surname is a person's only if the text says so
    is_term = is_thing(text) and not text.endswith(("Act", "Code", "Plan", "Program"))
    is_tagged = labels.get(found.start) in _TYPES and labels.get(found.end - 1) in _TYPES
    found.doubtful = is_ordinary or is_term or not (is_tagged or found.name.type == "organization")
    return not is_department(text)


def _is_term_of_art(name: Name) -> bool:
    """Whether one of the tagger's entities in a business document is likely a heading, a defined term or two names."""
    text = name.text
    return name.type == "work" or " and " in text or text[0].isdigit() or is_department(text) or is_thing(text)


def _field_labels(text: str, scope: Scope) -> bytearray:
    """A mask of the characters that are a form's labels, or values that name nothing."""
    mask = bytearray(len(text))
    if scope.kind.startswith(("form ", "schedule ")) or "Central index key: " in text:
        for field in FIELD.finditer(text):
            end = field.end() if _PLAIN_FIELD.search(field["label"]) else field.start("value")
            mask[field.start() : end] = b"\1" * (end - field.start())
    return mask


def longer_readings(text: str, names: list[FoundName]) -> Iterator[FoundName]:
    """Styles that span two names ("Odo II, Count of Arden"), which is how encyclopaedias title their subjects."""
    for index, first in enumerate(names):
        if first.via != "name" or first.sure:
            continue
        noble = _NOBLE.match(text, first.start, first.end + 1)
        start = noble.end() if noble else first.start
        if noble and start < first.end:
            yield FoundName(start, first.end, Name(text=tidy(text[start : first.end]), type="person"))
        for last in names[index + 1 : index + 3]:
            between = text[first.end : last.start]
            if not _STYLE.fullmatch(between):
                continue
            is_address = between == ", " and first.name.type == last.name.type == "place"
            is_style = re.match(r"\w+ of ", last.name.text) if between == ", " else " of " in text[first.end : last.end]
            if is_address or is_style or between == " the ":
                yield FoundName(start, last.end, Name(text=tidy(text[start : last.end]), type=first.name.type))


def _is_treaty(text: str, title: Title) -> bool:
    """In general text, an agreement that nobody is said to be party to is a proper name, shared by all documents."""
    return not re.search(
        r"\b(?:between|among|part(?:y|ies) to|entered into|amend\w*)\b|signed (?:an?|the) ",
        text[max(0, title.start - 30) : title.end + 30],
    )


def _occurrences(text: str, surface: str) -> Iterator[int]:
    start = text.find(surface)
    while start >= 0:
        end = start + len(surface)
        if not (start and text[start - 1].isalnum()) and not text[end : end + 1].isalnum():
            yield start
        start = text.find(surface, end)


def _from_run(text: str, start: int, end: int, labels: dict[int, str]) -> FoundName | None:
    if (
        _opens_sentence(text, start)
        and _PARTICIPLE.match(text, start)
        and labels.get(start) not in ("GPE", "PERSON", "WORK_OF_ART")
    ):
        return None
    surface = text[start:end]
    if is_placeholder(surface):
        return FoundName(start, end, Name(text=surface, type="organization", scope=DOCUMENT_SCOPE), sure=True)
    label = labels.get(end - 1) or labels.get(start)
    if is_generic(surface) or (label and label not in _TYPES and " " not in surface and not surface.isalpha()):
        return None
    if (place := jurisdiction(surface)) and label != "PERSON":
        return FoundName(start, end, Name(text=place, type="place"), sure=True)
    shape = type_by_shape(surface)
    if shape == "agreement":
        shape = "other"
    name = Name(text=tidy(surface), type=shape or _TYPES.get(label or "", "other"))
    return FoundName(start, end, name, sure=has_legal_form(surface))


def _opens_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 4) : start].rstrip(' "“')
    return not before or before[-1] in ".!?\n•:|"


def _from_entities(text: str, entities: Sequence[Tagged]) -> Iterator[FoundName]:
    """spaCy's entities, which can hold the small words that end a run of capitals."""
    for start, end, label in entities:
        if label not in _TYPES or not (span := trim(text, start, end)):
            continue
        start = span[0]
        surface = _POSSESSIVE.sub("", text[start : span[1]]).rstrip(" -–—,:")
        if surface.islower() or _NOT_IN_NAME.search(surface) or _POST.search(surface) or is_generic(surface):
            continue
        if surface.rsplit(" ", 1)[-1].islower() or (label != "WORK_OF_ART" and _CLAUSE_INSIDE.search(surface)):
            continue
        yield FoundName(
            start, start + len(surface), Name(text=tidy(surface), type=type_by_shape(surface) or _TYPES[label])
        )


def _quoted_titles(text: str) -> Iterator[FoundName]:
    position = 0
    while match := _QUOTED.search(text, position):
        parts = match[1].split()
        lower = sum(part.islower() and len(part) > 3 and part not in FUNCTION_WORDS for part in parts)
        is_title = len(parts) <= 12 and lower * 3 <= len(parts) and not re.search(r"\w{3}\. ", match[1])
        if is_title and not is_generic(match[1]):
            yield FoundName(
                *match.span(1), Name(text=tidy(match[1]), type=type_by_shape(match[1]) or "work"), is_quoted=True
            )
        position = match.end() if is_title else match.end() - 1
