"""Gives each resolved entity its display name, type, aliases and id."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hoptrail.core.facts import DOCUMENT_SCOPE, FORMER_NAME
from hoptrail.core.values import digest
from hoptrail.graph.resolution.occurrences import Dated, Occurrence, winning_type


@dataclass(eq=False, slots=True)
class Resolved:
    id: str
    head: Occurrence  # the use whose text is the display name
    type: str
    members: list[Occurrence]

    @property
    def scope(self) -> str:
        return self.head.scope

    @property
    def aliases(self) -> list[str]:
        names = {use.text for use in self.members}
        if self.scope not in ("", DOCUMENT_SCOPE, FORMER_NAME):
            names.add(f"{self.head.text} ({self.scope})")
        return sorted(names - {self.head.text})


def describe(groups: Sequence[list[Occurrence]], manifests: Mapping[str, Dated]) -> list[Resolved]:
    """The entities, sorted by id."""
    entities = []
    for members in groups:
        members.sort(key=lambda use: use.order)
        head = members[0] if len({(use.text, use.key) for use in members}) == 1 else _head(members, manifests)
        entities.append(Resolved("", head, _type(head, members), members))
    # An id comes from the name alone, so it stands while other documents come and go. Of namesakes, the one that no
    # user split off and that has no identifier keeps it.
    taken: set[str] = set()
    for entity in sorted(entities, key=lambda each: (each.head.rule == "split by a user", _identifier(each))):
        entity.id = digest(entity.head.key)
        while entity.id in taken:
            entity.id = digest(entity.id, _identifier(entity) or entity.head.document)
        taken.add(entity.id)
    return sorted(entities, key=lambda entity: entity.id)


def _identifier(entity: Resolved) -> str:
    return max(use.identifier for use in entity.members)


def _type(head: Occurrence, members: list[Occurrence]) -> str:
    if head.written.form or all(use.type == head.type for use in members):
        return head.type
    votes: Counter[str] = Counter()
    for use in members:
        votes[use.type] += sum(use.votes.values())
    return winning_type(+votes or {(head.stands_for or head).type: 1})


def _head(members: list[Occurrence], manifests: Mapping[str, Dated]) -> Occurrence:
    """The fullest current name, in its best-cased and then most used spelling."""
    counts: Counter[str] = Counter()
    filed: dict[str, str] = {}
    reordered = {use.text for use in members if use.person and use.person.reordered}
    for use in members:
        counts[use.text] += use.mentions
        if use.filer:
            filed[use.key] = max(filed.get(use.key, ""), manifests[use.document].date or "0")

    def fullness(use: Occurrence) -> tuple[object, ...]:
        return (
            not use.former,
            not use.stands_for,
            bool(use.scope),
            bool(use.written.form),
            use.text not in reordered,
            filed.get(use.key, ""),
            use.about,
            (len(use.person.middle), len(use.person.first)) if use.person else (-1, len(use.written.key)),
            -len(use.written.key),  # of a person's names with the same parts, the one without "Dr."
            use.key,
        )

    def looks(use: Occurrence) -> tuple[object, ...]:
        cased = not use.text.isupper() and not use.text.islower()
        plain = not use.text.startswith("the ")
        return not use.stands_for, cased, plain, use.about, counts[use.text], len(use.text), use.text, use.identifier

    best = max(members, key=fullness).key
    return max((use for use in members if use.key == best), key=looks)
