"""Joins the spellings of one person's name: order, middle names, nicknames and typos."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from hoptrail.graph.resolution.clusters import Cluster, Clusters
from hoptrail.graph.resolution.occurrences import Occurrence
from hoptrail.graph.resolution.people import Person, first_name_variant, initials, middles_agree

# Past this many look-alikes a name is too common to be told by its spelling, and comparing them all would be slow.
_MOST_LOOK_ALIKES = 50


@dataclass(eq=False)
class _Spelling:
    use: Occurrence
    person: Person
    documents: set[str] = field(default_factory=set)
    organizations: set[int] = field(default_factory=set)


_Block = Callable[[_Spelling], Iterable[object]]
_Rule = Callable[[_Spelling, _Spelling], str | None]


def join_people(
    clusters: Clusters,
    uses: Sequence[Occurrence],
    related: Iterable[tuple[Occurrence, Occurrence]],
    other_filers: Sequence[Occurrence],
) -> None:
    organizations: defaultdict[Occurrence, set[int]] = defaultdict(set)
    for pair in related:
        for person, other in (pair, pair[::-1]):
            if person.person and other.type == "organization":
                organizations[person].add(other.circle)
    filing = sorted((use for use in (*uses, *other_filers) if use.filer), key=lambda use: use.rank)
    filers = {use.document: use.circle for use in filing if use.type == "organization"}

    spellings: dict[tuple[Cluster, Person], _Spelling] = {}
    for use in uses:
        if use.person and not use.scope:
            spelling = spellings.setdefault((clusters[use], use.person), _Spelling(use, use.person))
            spelling.documents.add(use.document)
            spelling.organizations |= organizations.get(use, set())
            if use.document in filers:
                spelling.organizations.add(filers[use.document])

    def apply(block: _Block, rule: _Rule, *, stated: bool = False) -> None:
        blocks: defaultdict[object, list[_Spelling]] = defaultdict(list)
        for spelling in spellings.values():
            for key in block(spelling):
                blocks[key, spelling.person.generation].append(spelling)
        found: defaultdict[_Spelling, dict[_Spelling, str]] = defaultdict(dict)
        for group in blocks.values():
            if 1 < len(group) <= _MOST_LOOK_ALIKES:
                for short in group:
                    for full in group:
                        if short is not full and (reason := rule(short, full)):
                            found[short][full] = reason
        # The fullest names settle first, so that a shorter one sees them as one candidate.
        for short in sorted(found, key=lambda each: (-len("".join(each.person.middle)), each.use.order)):
            only = _only(clusters, short, sorted(found[short], key=lambda each: each.use.order))
            if not only or not clusters.join(short.use, only.use, found[short][only], stated=stated):
                continue
            if found[short][only] == "name order" and not short.person.reordered:
                short.use.person = short.person.surname_first()

    apply(lambda each: [(each.person.first, each.person.last)], _same_or_shorter)
    # Read in the wrong order a name has the wrong middle name, so this rule compares those itself.
    apply(_leading_pairs, partial(_reordered, clusters), stated=True)
    apply(
        lambda each: product([each.person.last], initials(each.person.first), each.organizations), _first_name_differs
    )


def _only(clusters: Clusters, short: _Spelling, candidates: list[_Spelling]) -> _Spelling | None:
    """The one candidate that there is, or else the one that shares a document or an organisation."""
    for narrowed in (candidates, [full for full in candidates if _corroborated(short, full)]):
        if len(clusters.distinct(full.use for full in narrowed)) == 1:
            return None if _are_two_subjects(clusters, short, narrowed[0]) else narrowed[0]
    return None


def _are_two_subjects(clusters: Clusters, short: _Spelling, full: _Spelling) -> bool:
    """A title gives a fuller name than usual to tell its subject from a namesake: one with a title, or better known."""
    if not clusters[full.use].about or not short.organizations.isdisjoint(full.organizations):
        return False
    return clusters[short.use].about or (len(short.documents) > len(full.documents) and not _corroborated(short, full))


def _corroborated(a: _Spelling, b: _Spelling) -> bool:
    return not (a.organizations.isdisjoint(b.organizations) and a.documents.isdisjoint(b.documents))


def _same_or_shorter(short: _Spelling, full: _Spelling) -> str | None:
    a, b = short.person, full.person
    if a.middle == b.middle:
        if a.reordered != b.reordered:
            return "name order" if a.reordered else None
        return "same name" if short.use.key != full.use.key and short.use.order > full.use.order else None
    if len("".join(a.middle)) >= len("".join(b.middle)) or not middles_agree(a.middle, b.middle):
        return None
    # A spelled-out middle name is often there to tell its bearer from a relative in the same text.
    plain = len(a.first) > 1 and (a.middle or len(b.middle[0]) == 1)
    return "middle name" if plain or not short.organizations.isdisjoint(full.organizations) else None


def _leading_pairs(spelling: _Spelling) -> set[tuple[str, str]]:
    return {(reading.first, reading.last) for reading in (spelling.person, spelling.person.surname_first())}


def _reordered(clusters: Clusters, listed: _Spelling, full: _Spelling) -> str | None:
    a, b = listed.person.surname_first(), full.person
    if listed.person.reordered or (a.first, a.last) != (b.first, b.last):
        return None
    if not all(middles_agree(a.middle, middle) for middle in clusters[full.use].middles):
        return None
    # With two words each either could be the one turned round; a register's is the one with an identifier or capitals.
    if not a.middle and not b.middle and _register_marks(listed.use) < _register_marks(full.use):
        return None
    return "name order" if _corroborated(listed, full) or (listed.use.identifier and a.middle and b.middle) else None


def _register_marks(use: Occurrence) -> tuple[bool, bool, int]:
    return bool(use.identifier), use.text.isupper(), use.order


def _first_name_differs(short: _Spelling, full: _Spelling) -> str | None:
    if not middles_agree(short.person.middle, full.person.middle):
        return None
    return first_name_variant(short.person.first, full.person.first)
