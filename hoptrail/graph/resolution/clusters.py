"""Sets of uses that are one entity, and the differences that keep two sets apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hoptrail.graph.resolution.occurrences import Occurrence
from hoptrail.graph.resolution.people import middles_agree
from hoptrail.graph.resolution.traits import traits_differ

_NOTHING: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Cluster:
    """What its members say taken together, so that no chain of merges can join two that contradict each other."""

    members: list[Occurrence]
    namespace: str
    identifiers: frozenset[str] = _NOTHING
    traits: frozenset[str] = _NOTHING
    forms: frozenset[str] = _NOTHING
    middles: frozenset[tuple[str, ...]] = frozenset()
    filer: bool = False
    about: bool = False


class Clusters:
    def __init__(self, uses: Sequence[Occurrence]) -> None:
        self._of = [_alone(use) for use in uses]
        self._counterparts: dict[Cluster, list[Occurrence]] = {}

    def __getitem__(self, use: Occurrence) -> Cluster:
        return self._of[use.order]

    def all(self) -> list[Cluster]:
        return list(dict.fromkeys(self._of))

    def distinct(self, uses: Iterable[Occurrence]) -> list[Occurrence]:
        """The first of these uses from each cluster."""
        first: dict[Cluster, Occurrence] = {}
        for use in uses:
            first.setdefault(self[use], use)
        return list(first.values())

    def keep_apart(self, a: Occurrence, b: Occurrence) -> None:
        self._counterparts.setdefault(self[a], []).append(b)
        self._counterparts.setdefault(self[b], []).append(a)

    def join(self, use: Occurrence, to: Occurrence, rule: str, *, stated: bool = False) -> bool:
        """Merge two uses' clusters unless they conflict. A link that a document states outweighs their spelling."""
        a, b = self[use], self[to]
        if a is b:
            return True
        if _identifiers_differ(a, b) or (a.namespace and b.namespace and a.namespace != b.namespace):
            return False
        if not stated and (_spellings_differ(a, b) or traits_differ(a.traits, b.traits)):
            return False
        if use.key != to.key and not use.stands_for and self._are_counterparts(a, b):
            return False
        # A use that is already explained passes the explanation on to the one that is not.
        explained = use if not use.rule else next((member for member in a.members if not member.rule), use)
        explained.rule, explained.joined = rule, to
        self._absorb(*((a, b) if len(a.members) > len(b.members) else (b, a)))
        return True

    def _are_counterparts(self, a: Cluster, b: Cluster) -> bool:
        if len(self._counterparts.get(a, ())) > len(self._counterparts.get(b, ())):
            a, b = b, a
        return any(self[other] is b for other in self._counterparts.get(a, ()))

    def _absorb(self, large: Cluster, small: Cluster) -> None:
        for member in small.members:
            self._of[member.order] = large
        large.members += small.members
        large.namespace = large.namespace or small.namespace
        large.identifiers |= small.identifiers
        large.traits |= small.traits
        large.forms |= small.forms
        large.middles |= small.middles
        large.filer |= small.filer
        large.about |= small.about
        if small in self._counterparts:
            self._counterparts.setdefault(large, []).extend(self._counterparts.pop(small))


def _alone(use: Occurrence) -> Cluster:
    cluster = Cluster([use], use.namespace, traits=_traits(use), filer=use.filer, about=use.about)
    if use.identifier:
        cluster.identifiers = frozenset([identifier_key(use.identifier)])
    if use.written.form and not use.stands_for:
        cluster.forms = frozenset(use.written.form[-1:])
    if use.person and use.person.middle:
        cluster.middles = frozenset([use.person.middle])
    return cluster


def _traits(use: Occurrence) -> frozenset[str]:
    """An agreement's own text names all of its parties, so another with only some of them is another agreement."""
    parties = sorted(trait for trait in use.traits if trait.startswith("party:"))
    return use.traits | {f"parties:{parties}"} if use.about and len(parties) > 1 else use.traits


def identifier_key(identifier: str) -> str:
    scheme, _, value = identifier.casefold().partition(":")
    return f"{scheme.strip()}:{value.strip().lstrip('0')}"


def _identifiers_differ(a: Cluster, b: Cluster) -> bool:
    return any(x != y and x.partition(":")[0] == y.partition(":")[0] for x in a.identifiers for y in b.identifiers)


def _spellings_differ(a: Cluster, b: Cluster) -> bool:
    if a.forms and b.forms and a.forms.isdisjoint(b.forms):
        return True
    return not all(middles_agree(x, y) for x in a.middles for y in b.middles)
