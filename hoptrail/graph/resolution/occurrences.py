"""The unit of entity resolution: one written name in one document."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from hoptrail.core.facts import DOCUMENT_SCOPE, FORMER_NAME
from hoptrail.graph.names import Written, parse, words
from hoptrail.graph.resolution.people import Person, parse_person

if TYPE_CHECKING:
    import pyarrow as pa

# Ties in a vote go to the type that says more.
_TYPE_ORDER = ("other", "work", "place", "agreement", "person", "organization")


class Dated(NamedTuple):
    """What resolution needs of a document."""

    date: str | None
    hash: str


class Seen(NamedTuple):
    """A use as its own document shows it, which is how it is stored."""

    id: int
    document_id: str
    text: str
    scope: str
    identifier: str
    stands_for: int | None
    defined: bool
    votes: str
    mentions: int
    about: bool
    filer: bool
    quote: str
    traits: str


@dataclass(eq=False, slots=True)
class Occurrence:
    id: int
    document: str
    text: str
    scope: str
    identifier: str
    written: Written
    stands_for: Occurrence | None = None  # set for a second name that the document gives to another use
    defined: bool = False  # that second name is an alias, not just a shorter wording
    votes: dict[str, int] = field(default_factory=dict)
    mentions: int = 0
    about: bool = False
    filer: bool = False
    quote: str = ""
    traits: frozenset[str] = frozenset()
    # Filled when all uses are known.
    order: int = 0
    type: str = "other"
    namespace: str = ""  # the scope, folded, and made particular to the document where it is local
    key: str = ""  # equal for names that differ only in how they are written
    person: Person | None = None
    maybe_organization: bool = False
    # Filled by resolution.
    former: bool = False
    rule: str = ""
    joined: Occurrence | None = None
    circle: int = 0  # of an organisation: the same for all its uses, before people and users' rulings are resolved
    entity: str = ""

    def seen(self) -> Seen:
        name = self.id, self.document, self.text, self.scope, self.identifier
        return Seen(
            *name,
            self.stands_for.id if self.stands_for else None,
            self.defined,
            written_votes(self.votes),
            self.mentions,
            self.about,
            self.filer,
            self.quote,
            "\n".join(sorted(self.traits)),
        )

    @property
    def rank(self) -> tuple[str, ...]:
        full = (self.stands_for.text, self.stands_for.identifier) if self.stands_for else ()
        return self.document, self.text, self.scope, self.identifier, *full


def written_votes(votes: Mapping[str, int]) -> str:
    return " ".join(f"{kind}:{count}" for kind, count in sorted(votes.items()))


def read_votes(written: str) -> dict[str, int]:
    return {kind: int(count) for kind, _, count in (vote.partition(":") for vote in written.split())}


def winning_type(votes: Mapping[str, int]) -> str:
    if len(votes) == 1:
        return next(iter(votes))
    return max(votes, key=lambda kind: (kind != "other", votes[kind], _TYPE_ORDER.index(kind)), default="other")


class Parser:
    """Takes names apart, each only once."""

    def __init__(self) -> None:
        self.name = cache(parse)
        self._parse_person = cache(parse_person)
        self._votes = cache(read_votes)

    def uses(self, seen: Iterable[Seen]) -> list[Occurrence]:
        """Typed and keyed, and in an order that does not depend on that of arrival."""
        by_id, second_names = {}, []
        for one in seen:
            by_id[one.id] = Occurrence(
                *one[:5], self.name(one.text), None, one.defined, self._votes(one.votes), *one[8:-1]
            )
            if one.traits:
                by_id[one.id].traits = frozenset(one.traits.split("\n"))
            if one.stands_for is not None:
                second_names.append((one.id, one.stands_for))
        for second, full in second_names:
            by_id[second].stands_for = by_id[full]
        uses = sorted(by_id.values(), key=lambda use: use.rank)
        namesakes: dict[tuple[str, str], list[Occurrence]] = {}
        for order, use in enumerate(uses):
            use.order = order
            if use.scope:
                local = use.scope == DOCUMENT_SCOPE
                use.namespace = f"{DOCUMENT_SCOPE} {use.document}" if local else " ".join(words(use.scope)) or use.scope
            namesakes.setdefault((use.written.key, use.namespace), []).append(use)
        for group in namesakes.values():
            self._classify(group)
        return uses

    def _classify(self, namesakes: list[Occurrence]) -> None:
        """A tagger's types are noisy, so all uses of a name get one type, by vote."""
        votes: dict[str, int] = {}
        for use in namesakes:
            for kind, count in use.votes.items():
                votes[kind] = votes.get(kind, 0) + count
        voted = winning_type(votes)
        # Taggers often take a company for a person or a place, but seldom nearly always.
        often_organization = 4 * votes.get("organization", 0) >= sum(votes.values())
        for use in namesakes:
            name = use.written
            use.type = "organization" if name.form and voted not in ("work", "agreement") else voted
            use.type = FORMER_NAME if use.scope == FORMER_NAME else use.type
            own_view = len(name.core) == 1 or "organization" in use.votes
            use.maybe_organization = use.type in ("organization", "other") or (often_organization and own_view)
            # In a title the article counts: "The Harbour" and "Harbour" are two films.
            article = "the " if name.article and use.type in ("work", "other") else ""
            # So does the spacing of a place: "East Mere" and "Eastmere" are two towns.
            stem = " ".join(name.core) if use.type == "place" and name.core else name.stem
            use.key = f"{article}{stem}|{' '.join(name.form)}|{use.namespace}"
            if use.type == "person" and not use.stands_for:
                use.person = self._parse_person(use.text)


def settled_uses(rows: pa.Table, parser: Parser) -> dict[int, Occurrence]:
    """Stored uses that are not being resolved again, with what resolution made of them."""
    columns = ("id", "document_id", "text", "scope", "identifier", "filer", "type", "key", "circle", "entity_id")
    return {
        one: Occurrence(
            one,
            document,
            text,
            scope,
            identifier,
            parser.name(text),
            filer=filer,
            order=-1,
            type=kind,
            key=key,
            circle=circle,
            entity=entity,
        )
        for one, document, text, scope, identifier, filer, kind, key, circle, entity in zip(
            *(rows[name].to_pylist() for name in columns), strict=True
        )
    }


def grouped(pairs: Iterable[tuple[str, Occurrence]]) -> dict[str, list[Occurrence]]:
    groups: dict[str, list[Occurrence]] = {}
    for key, use in pairs:
        groups.setdefault(key, []).append(use)
    return groups
