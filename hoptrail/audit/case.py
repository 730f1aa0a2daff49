"""What a check is given, and what it gives back."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from hoptrail.core.findings import Severity
from hoptrail.graph.roles import posts
from hoptrail.graph.timeline import holds_at, is_before, start_of

if TYPE_CHECKING:
    import pyarrow as pa

    from hoptrail.retrieval.snapshot import Snapshot

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)
_CLAIM_COLUMNS = (
    "id subject subject_id relation object object_id modality percent role valid_from valid_to first_seen last_seen "
    "ended_by"
)
_QUOTE_COLUMNS = "quote document_id chunk_id page predicate confidence extractor"
MOST_NAMED = 8


class Quote(NamedTuple):
    text: str
    document_id: str
    chunk_id: str
    page: int | None = None
    predicate: str = ""
    confidence: float = 1.0
    extractor: str = ""


@dataclass(eq=False, slots=True)
class Claim:
    """One thing said of two entities for one period: the rows of `kb.facts()` that share an id."""

    id: str
    subject: str
    subject_id: str
    relation: str
    object: str
    object_id: str
    modality: str
    percent: float | None
    role: str | None
    valid_from: str | None
    valid_to: str | None
    first_seen: str | None
    last_seen: str | None
    ended_by: str | None  # the id of the claim that replaced it, where `valid_to` is inferred
    quotes: list[Quote] = field(default_factory=list)  # the best first

    @property
    def start(self) -> str | None:
        return start_of(self.valid_from, self.valid_to, self.first_seen)

    @property
    def documents(self) -> set[str]:
        return {quote.document_id for quote in self.quotes}

    @property
    def offices(self) -> frozenset[str]:
        """The keys of its role's offices. A finance director is a British company's finance chief."""
        return frozenset("cfo" if key == "finance director" else key for key in posts(self.role, self.relation))

    def holds_at(self, date: str) -> bool:
        period = {"valid_from": self.valid_from, "valid_to": self.valid_to, "first_seen": self.first_seen}
        return self.modality == "asserted" and holds_at(period, date)


@dataclass(frozen=True)
class Flag:
    """What a check found. `key` tells it from the check's other flags and makes its id; the default is its entities."""

    message: str
    severity: Severity = "medium"
    entity_ids: Sequence[str] = ()  # by default, those of the claims in `evidence`
    evidence: Sequence[Claim | Quote] = ()
    key: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    """The facts under audit."""

    claims: Sequence[Claim]
    names: Mapping[str, str] = field(default_factory=dict)  # by entity id
    people: Collection[str] = frozenset()  # entity ids
    dates: Mapping[str, str | None] = field(default_factory=dict)  # by document id
    duplicates: Mapping[tuple[str, str], str] = field(default_factory=dict)  # why two entities may be one
    exclusive: Collection[str] = ()  # the relations that allow a subject one object at a time
    as_of: str | None = None
    today: str = field(default_factory=lambda: datetime.date.today().isoformat())
    titles: Mapping[str, str] = field(default_factory=dict)  # by document id
    snapshot: Snapshot | None = None  # for the checks that read the documents themselves

    def ids_of(self, name: str) -> list[str]:
        """The entity of this name, if there is just one."""
        found = self.snapshot.catalog.lookup(name) if self.snapshot else []
        return [one.id for one in found if one.id in self.names] if len(found) == 1 else []

    def stated(self, *relations: str) -> list[Claim]:
        """The claims of these relations, of any period and modality."""
        return [claim for relation in relations for claim in self._by_relation.get(relation, ())]

    def holding(self, *relations: str) -> list[Claim]:
        """The asserted claims of these relations that hold on the date of the audit."""
        return [claim for claim in self.stated(*relations) if self.holds(claim)]

    def holds(self, claim: Claim) -> bool:
        if self.as_of:
            return claim.holds_at(self.as_of)
        is_open = not claim.valid_to or is_before(self.today, claim.valid_to)
        return claim.modality == "asserted" and is_open and not is_before(self.today, claim.valid_from)

    def has_happened(self, date: str | None) -> bool:
        return not is_before(self.as_of, date)

    def may_be_one(self, first: str, second: str) -> bool:
        return first == second or (min(first, second), max(first, second)) in self.duplicates

    @cached_property
    def _by_relation(self) -> dict[str, list[Claim]]:
        return grouped(self.claims, lambda claim: claim.relation)


Check = Callable[[Case], Iterable[Flag]]


def read_claims(facts: pa.Table) -> list[Claim]:
    """The claims in some rows of the facts table, sorted by id."""
    claims: dict[str, Claim] = {}
    for batch in facts.to_batches(max_chunksize=50_000):
        heads, quotes = (
            zip(*(batch[name].to_pylist() for name in names.split()), strict=True)
            for names in (_CLAIM_COLUMNS, _QUOTE_COLUMNS)
        )
        for head, quote in zip(heads, quotes, strict=True):
            if head[0] not in claims:
                claims[head[0]] = Claim(*head)
            claims[head[0]].quotes.append(Quote(*quote))
    return [claims[one] for one in sorted(claims)]


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def listed(parts: Sequence[str]) -> str:
    """Such as "A, B and C". Of a long list, the first few and a count of the rest."""
    shown = [*parts[:MOST_NAMED], f"{len(parts) - MOST_NAMED:,} more"] if len(parts) > MOST_NAMED + 1 else parts
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def months_between(earlier: str | None, later: str | None) -> int:
    """0 if either date is unknown. A bare year counts as its middle."""
    if not earlier or not later:
        return 0
    first, second = (12 * int(date[:4]) + int(date[5:7] or 6) for date in (earlier, later))
    return second - first


def are_contemporary(claims: Collection[Claim]) -> bool:
    """Whether the documents that state these claims are within a year of one another, as far as they are dated."""
    last = min((claim.last_seen for claim in claims if claim.last_seen), default=None)
    return months_between(last, max((claim.first_seen or "" for claim in claims), default=None)) <= 12
