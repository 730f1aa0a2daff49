"""Blocking. A family is a set of uses that resolution may compare, and no rule looks from one family into another.

So a change is resolved again within its own families and comes out as it would from resolving everything. A rule that
looks names up by some key must have that key here.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hoptrail.graph.names import acronyms
from hoptrail.graph.resolution.clusters import identifier_key
from hoptrail.graph.resolution.occurrences import Occurrence
from hoptrail.graph.resolution.people import initials
from hoptrail.graph.tables.splicing import number


class Keys(NamedTuple):
    """Two uses are of one family when one seeks a key that the other holds."""

    name: int  # one that it both holds and seeks
    held: tuple[int, ...]
    sought: tuple[int, ...]


class Blocking:
    def __init__(self, merged: Mapping[tuple[str, ...], Sequence[str]]) -> None:
        """`merged` has, for the words of a name, the users' merges that it is part of."""
        self._merged = merged
        self._known: dict[tuple[object, ...], Keys] = {}

    def keys(self, use: Occurrence) -> Keys:
        likeness = use.text, use.namespace, use.identifier, use.type, use.filer, use.stands_for is None
        if (keys := self._known.get(likeness)) is None:
            keys = self._known[likeness] = self._keys(use)
        return keys

    def families(self, uses: Sequence[Occurrence], renames: Iterable[tuple[Occurrence, Occurrence]]) -> list[int]:
        """Each use's family, which is known by one of its names, so that it stands while documents come and go."""
        parents = list(range(len(uses)))

        def root(place: int) -> int:
            while parents[place] != place:
                parents[place] = place = parents[parents[place]]
            return place

        def join(a: int, b: int) -> None:
            parents[root(a)] = root(b)

        keys = [self.keys(use) for use in uses]
        sought = {key for one in set(keys) for key in one.sought}
        holders: dict[object, int] = {}
        for use, own in zip(uses, keys, strict=True):
            for key in ((use.document, use.written.key), *(key for key in own.held if key in sought)):
                join(use.order, holders.setdefault(key, use.order))
            if use.stands_for:
                join(use.order, use.stands_for.order)
        for use, own in zip(uses, keys, strict=True):
            for key in own.sought:
                join(use.order, holders.get(key, use.order))
        for a, b in renames:
            join(a.order, b.order)
        least: dict[int, int] = {}
        roots = [root(use.order) for use in uses]
        for own, top in zip(keys, roots, strict=True):
            least[top] = min(least.get(top, own.name), own.name)
        return [least[top] for top in roots]

    def _keys(self, use: Occurrence) -> Keys:
        name = use.written
        shared = {("name", text, use.namespace) for text in (name.stem, name.key)}
        shared |= {("merge", decision, "") for decision in self._merged.get(name.words, ())}
        if use.identifier:
            shared.add(("identifier", identifier_key(use.identifier), ""))
        if use.person and not use.scope:
            shared |= {("surname", use.person.last, letter) for letter in initials(use.person.first)}
            shared |= {("pair", *sorted((one.first, one.last))) for one in (use.person, use.person.surname_first())}  # type: ignore[misc]
        # Initials tie names together only where some document writes them as a name.
        is_own = not use.stands_for and not use.scope
        spelled = acronyms(name) if is_own and (use.type == "organization" or use.filer) else ()
        written = [name.stem] if is_own and use.text.isupper() and len(name.core) == 1 and len(name.stem) > 2 else []
        both = [number(*key) for key in shared]
        held = [*(number("spells", one) for one in spelled), *(number("writes", one) for one in written)]
        sought = [*(number("writes", one) for one in spelled), *(number("spells", one) for one in written)]
        return Keys(number("name", name.key, use.namespace), (*both, *held), (*both, *sought))
