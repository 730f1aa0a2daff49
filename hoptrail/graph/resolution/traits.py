"""What one document says of a name that can tell it from a namesake.

A trait is "scheme:value". Two names that both have values of a scheme, and share none, are two entities.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from hoptrail.core.documents import Chunk
from hoptrail.core.facts import Fact, Mention, Name
from hoptrail.extraction.text.places import country_of
from hoptrail.graph.names import parse
from hoptrail.graph.resolution.people import is_common_name

_NUMBER = re.compile(
    r"(?i:\b(?:company|registration|registered|incorporation|enterprise) (?:number|no\b\.?))"
    r"(?: is|:| \|)? ([A-Z]{0,3} ?\d[\dA-Z-]{3,})"
)
_BORN = re.compile(r"(?i:\bborn(?: on| in)?|\b(?:date|year) of birth:?) (?:\w+,? ){0,2}((?:18|19|20)\d\d)\b")
_REACH = 160  # characters between a name and its number or year
_AFFILIATIONS = ("OFFICER_OF", "DIRECTOR_OF", "EMPLOYED_BY", "OWNS", "GENERAL_PARTNER_OF")


def stated_traits(chunk: Chunk, mentions: Sequence[Mention], facts: Sequence[Fact]) -> Iterator[tuple[Name, str]]:
    for fact in facts:
        yield from _of_fact(fact)
    for scheme, kind, pattern in (("number", "organization", _NUMBER), ("born", "person", _BORN)):
        for match in pattern.finditer(chunk.text):
            before = chunk.text[max(match.start() - _REACH, 0) : match.start()]
            places = [(before.rfind(one.surface), one.name) for one in mentions if one.name.type == kind]
            place, name = max(places, key=lambda pair: (pair[0], len(pair[1].text)), default=(-1, None))
            if name and place >= 0 and not re.search(r"[a-z]{4}\. |\b(?:he|she|his|her|and)\b", before[place:]):
                yield name, f"{scheme}:{re.sub(r'[ -]', '', match[1]).lstrip('0')}"


def _of_fact(fact: Fact) -> Iterator[tuple[Name, str]]:
    if fact.relation == "PARTY_TO":
        yield fact.object, f"party:{parse(fact.subject.text).stem}"
    elif fact.relation == "INCORPORATED_IN" and fact.modality in ("asserted", "terminated"):
        if country := country_of(fact.object.text):
            yield fact.subject, f"country:{country}"
    elif fact.relation in _AFFILIATIONS and fact.subject.type == "person" and is_common_name(fact.subject.text):
        yield fact.subject, f"organization:{parse(fact.object.text).stem}"


def schemes(traits: frozenset[str]) -> set[str]:
    return {trait.partition(":")[0] for trait in traits}


def traits_differ(a: frozenset[str], b: frozenset[str]) -> bool:
    return bool(a and b and (schemes(a) & schemes(b)) - schemes(a & b))
