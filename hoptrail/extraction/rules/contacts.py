"""Officers in the parts of an agreement that are laid out, not written: signatures side by side, and notices."""

from __future__ import annotations

import re
from itertools import pairwise

from hoptrail.core.facts import Name
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.rules.collector import Claims
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.names import name_runs, person_name
from hoptrail.extraction.text.roles import signing_relations

_REACH = 260  # characters from a company's name to its signature or its addressee
_SIGNED = re.compile(r"/[sS](?:/ ?| (?=[A-Z]))")
_TITLE = re.compile(r"\b(?i:title|its|position) ?:\s*")
_VALUE = re.compile(r"[^\n|:;(\[]*?(?=\s*(?:[\n|;(\[]|[-_]{3}|\d|\b(?:[A-Z][\w-]*) ?:|\b(?i:with a|with cop|if to)|$))")
_ATTENTION = re.compile(r"\b(?i:attention|attn)\.?:\s*(?P<name>[^\n,:]{5,40}?)(?:, Esq\.)?[,.] (?=" + POST + ")")


def read_side_by_side(claims: Claims, names: list[FoundName]) -> bool:
    """Two columns read across give both companies, both signatures, then both titles. True if the text has such."""
    text = claims.text
    marks = list(_SIGNED.finditer(text))
    pairs = [
        (a, b) for a, b in pairwise(marks) if not re.search(rf"{POST}|(?i:name|title) ?:", text[a.end() : b.start()])
    ]
    signers = [
        (pair, [_signer(claims, mark.end()) for mark in pair]) for pair in pairs if pair[1].start() - pair[0].end() < 60
    ]
    for (first, second), people in signers:
        heads = [one for one in _companies(names) if first.start() - _REACH < one.start < first.start()][-2:]
        titles = [_VALUE.match(text, label.end()) for label in _TITLE.finditer(text, second.end(), second.end() + 400)][
            :2
        ]
        is_row = len(heads) == 2 and not re.search(r"[a-z]{3}", text[heads[0].end : heads[1].start])
        for head, person, title in zip(heads, people, titles, strict=True) if is_row and len(titles) == 2 else ():
            if person and title:
                _claim(claims, person, title[0], head.name, text[heads[0].start : title.end()])
    return bool(signers)


def read_notices(claims: Claims, names: list[FoundName]) -> None:
    """ "Attention: Jane Roe, General Counsel" is an officer of the company whose address stands above."""
    text = claims.text
    for match in _ATTENTION.finditer(text):
        above = [
            one
            for one in _companies(names)
            if match.start() - _REACH < one.start < match.start() and one.via != "reference"
        ]
        person, title = _person(claims, match["name"]), _VALUE.match(text, match.end())
        if (
            above
            and person
            and title
            and not re.search(r"(?i)\bcop(?:y|ies)\b|c/o|\bif to\b", text[above[-1].start - 4 : match.start()])
        ):
            _claim(claims, person, title[0], above[-1].name, text[above[-1].start : title.end()])


def _companies(names: list[FoundName]) -> list[FoundName]:
    return [found for found in names if found.sure and found.name.type == "organization"]


def _signer(claims: Claims, start: int) -> Name | None:
    rest = re.split(r"/[sS]\b|\b(?i:by|(?:printed )?name) ?:|\n", claims.text[start : start + 80])[0]
    return next((_person(claims, rest[first:last]) for first, last in name_runs(rest)), None)


def _person(claims: Claims, written: str) -> Name | None:
    name = person_name(written)
    return (claims.scope.meaning(name) or Name(text=name, type="person")) if name else None


def _claim(claims: Claims, person: Name, title: str, company: Name, quote: str) -> None:
    role = title.strip(" ,.")
    for relation in signing_relations(role, company.text) if person.type == "person" else ():
        claims.add(claims.mention(person), relation, company, role, quote, role=role)
