"""Pairs of entities that resolution left apart, though their names say that they may be one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from hoptrail.graph.names import Written, parse
from hoptrail.graph.resolution.people import Person, first_name_variant, middles_agree, parse_person
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import tuples

_LARGEST_BLOCK = 30  # a name that so many share says nothing of any two
_NEIGHBOURS = 3
_SHORTEST_MISSPELT_WORD = 6
_NUMBERING = re.compile(r"\d|^[ivxlc]+$")


class Pair(NamedTuple):
    first: str  # entity ids, in order
    second: str
    why: str


def likely_duplicates(projection: Projection) -> list[Pair]:
    """Found by blocking, in time about linear. Two that a fact, an identifier or a user sets apart are no pair."""
    rows = [row[:3] for row in tuples(projection.entities, "id name type scope") if not row[3]]
    organizations = [(one, parse(name)) for one, name, kind in rows if kind == "organization"]
    people = [(one, person) for one, name, kind in rows if kind == "person" and (person := parse_person(name))]
    found = {
        (min(a, b), max(a, b)): why
        for a, b, why in (*_misspelt(organizations), *_without_form(organizations), *_same_person(people))
    }
    for ends in tuples(projection.edges, "subject_id object_id"):
        found.pop((min(ends), max(ends)), None)
    uses = tuples(projection.names, "entity_id rule identifier")
    split = {one for one, rule, _ in uses if rule == "split by a user"}
    identified = {one for one, _, identifier in uses if identifier}
    return [
        Pair(*pair, why)
        for pair, why in sorted(found.items())
        if split.isdisjoint(pair) and not identified.issuperset(pair)
    ]


def _without_form(organizations: list[tuple[str, Written]]) -> Iterator[tuple[str, str, str]]:
    blocks = defaultdict(list)
    for one, name in organizations:
        blocks[name.stem].append((one, name))
    for block in blocks.values():
        for (a, first), (b, second) in combinations(block if len(block) <= _LARGEST_BLOCK else (), 2):
            if not first.form or not second.form:
                yield a, b, "the same name, apart from a legal form"


def _misspelt(organizations: list[tuple[str, Written]]) -> Iterator[tuple[str, str, str]]:
    """A typo lies in one half of a name, so the two sort close together forwards or backwards."""
    for step in (1, -1):
        ordered = sorted(organizations, key=lambda pair: (pair[1].form, pair[1].stem[::step]))
        for place, (a, first) in enumerate(ordered):
            for b, second in ordered[place + 1 : place + 1 + _NEIGHBOURS]:
                if first.form == second.form and len(first.core) == len(second.core) and _is_slip(first, second):
                    yield a, b, "the names differ by one letter"


def _is_slip(first: Written, second: Written) -> bool:
    from rapidfuzz.distance import OSA

    differing = [pair for pair in zip(first.core, second.core, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    a, b = differing[0]
    is_word = min(len(a), len(b)) >= _SHORTEST_MISSPELT_WORD and not _NUMBERING.search(a) and not _NUMBERING.search(b)
    return is_word and a[0] == b[0] and OSA.distance(a, b) == 1


def _same_person(people: list[tuple[str, Person]]) -> Iterator[tuple[str, str, str]]:
    blocks = defaultdict(list)
    for one, person in people:
        blocks[person.last, person.generation].append((one, person))
    for block in blocks.values():
        for (a, first), (b, second) in combinations(block if len(block) <= _LARGEST_BLOCK else (), 2):
            short, full = sorted((first.first, second.first), key=len)
            if (short == full or first_name_variant(short, full)) and middles_agree(first.middle, second.middle):
                yield a, b, "the same surname, and first names that could be one person's"
