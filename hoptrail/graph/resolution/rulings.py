"""How users' decisions are keyed, and how a projection applies them.

A key holds names as documents write them, never the id of an entity or a chunk, so it outlives re-ingestion.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hoptrail.core.entities import Decision
from hoptrail.core.facts import DOCUMENT_SCOPE, FORMER_NAME, OPEN_RELATION, Fact
from hoptrail.core.values import digest
from hoptrail.graph.names import words
from hoptrail.graph.resolution.clusters import Clusters
from hoptrail.graph.resolution.occurrences import Dated, Occurrence
from hoptrail.graph.roles import posts

# A name that was joined by one of these rules goes wherever the fuller name goes.
_DEPENDENT_RULES = ("defined alias", "alias defined elsewhere", "short form", "acronym", "same name in the document")


class NameKey(NamedTuple):
    """A written name; in one document if that is given, which is then known by its id or, once moved, its hash."""

    name: str
    scope: str | None = None
    document: str | None = None
    hash: str | None = None


def encode(keys: Sequence[NameKey]) -> str:
    return json.dumps(keys, ensure_ascii=False)


def _decode(target: str) -> list[NameKey]:
    return [NameKey(*key) for key in json.loads(target)]


def fact_key(fact: Fact, subject: Occurrence, target: Occurrence) -> str:
    """What a statement says, in its own names. Names that are local to a document need the quote to be told apart."""
    return digest(
        *(f"{use.written.key}|{use.scope}" for use in (subject, target)),
        fact.relation,
        fact.predicate.casefold() if fact.relation == OPEN_RELATION else "",
        fact.quote if DOCUMENT_SCOPE in (subject.scope, target.scope) else "",
        f"{fact.modality} {fact.percent} {sorted(posts(fact.role, fact.relation))} {fact.valid_from} {fact.valid_to}",
    )


def rejected_keys(decisions: Sequence[Decision]) -> set[str]:
    return {target for decision in decisions if decision.kind == "reject" for target in decision.targets}


def _name_keys(decision: Decision) -> list[NameKey]:
    is_of_names = decision.kind in ("merge", "split")
    return [key for target in decision.targets for key in _decode(target)] if is_of_names else []


def names_ruled_on(decisions: Sequence[Decision]) -> set[tuple[str, ...]]:
    return {words(key.name) for decision in decisions for key in _name_keys(decision)}


def named_documents(decisions: Sequence[Decision]) -> set[str]:
    return {key.document for decision in decisions for key in _name_keys(decision) if key.document}


def named_hashes(decisions: Sequence[Decision]) -> set[str]:
    return {key.hash for decision in decisions for key in _name_keys(decision) if key.hash}


def merges_by_name(decisions: Sequence[Decision]) -> dict[tuple[str, ...], list[str]]:
    found: dict[tuple[str, ...], list[str]] = {}
    for decision in decisions:
        for name in names_ruled_on([decision] if decision.kind == "merge" else []):
            found.setdefault(name, []).append(digest(*decision.targets))
    return found


def apply_rulings(
    clusters: Clusters, uses: Sequence[Occurrence], decisions: Sequence[Decision], manifests: Mapping[str, Dated]
) -> list[list[Occurrence]]:
    """The members of each entity, after the merges and splits have been applied to the clusters, oldest first."""
    groups = [cluster.members for cluster in clusters.all()]
    if rulings := _in_force(decisions):
        editor = _Editor(groups, uses, manifests)
        for decision in rulings:
            (editor.merge if decision.kind == "merge" else editor.split)(decision)
    return [group for group in groups if group]


def _in_force(decisions: Sequence[Decision]) -> list[Decision]:
    """Splitting off a name that a user merged takes that merge back, leaving both sides as they were."""
    kept: list[Decision] = []
    for decision in decisions:
        if decision.kind == "split":
            key = _decode(decision.targets[0])[0]
            merges = [earlier for earlier in kept if earlier.kind == "merge" and _undoes(key, earlier)]
            kept = [earlier for earlier in kept if earlier not in merges] if merges else [*kept, decision]
        elif decision.kind == "merge":
            kept.append(decision)
    return kept


def _undoes(split: NameKey, merge: Decision) -> bool:
    sides = (_decode(target)[0] for target in merge.targets)
    return any(words(side.name) == words(split.name) and split.document in (None, side.document) for side in sides)


class _Editor:
    def __init__(
        self, groups: list[list[Occurrence]], uses: Sequence[Occurrence], manifests: Mapping[str, Dated]
    ) -> None:
        self._groups = groups
        self._manifests = manifests
        self._group_of = {use: index for index, group in enumerate(groups) for use in group}
        self._named: dict[tuple[str, ...], list[Occurrence]] = {}
        for use in uses:
            if use.scope != FORMER_NAME:
                self._named.setdefault(use.written.words, []).append(use)

    def merge(self, decision: Decision) -> None:
        # Each side lists its names, best first, so that it is still found when the best has left the documents.
        a, b = (next(filter(None, map(self._find, _decode(target))), []) for target in decision.targets)
        if a and b:
            home = self._group_of[a[0]]
            for use in (*a, *b):
                if self._group_of[use] != home:
                    use.rule, use.joined, use.quote = f"merged by {decision.by}", a[0], decision.reason
                    self._move(self._groups[self._group_of[use]], home)

    def split(self, decision: Decision) -> None:
        leaving = dict.fromkeys(self._find(_decode(decision.targets[0])[0]))
        for home in dict.fromkeys(self._group_of[use] for use in leaving):
            members = self._groups[home]
            named = [use for use in members if use in leaving]
            dependents = [
                use
                for use in members
                if use not in leaving and use.joined in leaving and use.rule.startswith(_DEPENDENT_RULES)
            ]
            moving = named + dependents if len(named) + len(dependents) < len(members) else named
            for use in named:
                use.rule, use.joined, use.quote, use.former = "split by a user", None, decision.reason, False
            self._groups.append([])
            self._move(moving, len(self._groups) - 1)

    def _move(self, uses: list[Occurrence], to: int) -> None:
        origin, moving = self._group_of[uses[0]], set(uses)
        self._groups[to] = self._groups[to] + uses
        self._groups[origin] = [use for use in self._groups[origin] if use not in moving]
        self._group_of.update(dict.fromkeys(uses, to))

    def _find(self, key: NameKey) -> list[Occurrence]:
        found = [use for use in self._named.get(words(key.name), ()) if key.scope in (None, use.scope)]
        if key.document is None:
            return found
        if key.document in self._manifests:
            return [use for use in found if use.document == key.document]
        return [use for use in found if key.hash and self._manifests[use.document].hash == key.hash]
