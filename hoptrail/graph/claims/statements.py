"""Gathers statements into claims: one for each distinct thing said and period, with all its evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hoptrail.core.facts import FORMER_NAME, OPEN_RELATION, Fact, Relation
from hoptrail.core.values import digest
from hoptrail.graph.names import words
from hoptrail.graph.resolution.occurrences import Occurrence
from hoptrail.graph.resolution.rules import RENAME
from hoptrail.graph.roles import posts, principal
from hoptrail.graph.timeline import is_before, start_of

# A statement is compared with this many of the latest claims about the same pair, which keeps the cost linear.
_MOST_COMPARED = 200


class Place(NamedTuple):
    """A chunk, and the page of a quote in it."""

    id: str
    document_id: str
    page: int | None


class Statement(NamedTuple):
    """A fact where it was stated."""

    fact: Fact
    subject: Occurrence
    object: Occurrence
    chunk: Place
    date: str | None  # of the document
    key: str  # by which a user can reject it


class ClaimKey(NamedTuple):
    subject: str
    relation: str
    object: str
    wording: str  # tells open relations apart


@dataclass(eq=False, slots=True)
class GraphClaim:
    link: ClaimKey
    modality: str
    percent: float | None
    role: str | None
    valid_from: str | None
    valid_to: str | None
    evidence: list[Statement] = field(default_factory=list)
    first_seen: str | None = None
    last_seen: str | None = None
    ended_by: GraphClaim | None = None
    id: str = ""

    @property
    def start(self) -> str | None:
        return start_of(self.valid_from, self.valid_to, self.first_seen)

    @property
    def posts(self) -> frozenset[str]:
        return posts(self.role, self.link.relation)

    def is_stated_by(self, statement: Statement) -> bool:
        """Whether a statement gives this percent and post, rather than just fitting them."""
        said, held = _posts(statement), self.posts
        return statement.fact.percent == self.percent and (bool(said), principal(said)) == (bool(held), principal(held))

    def add(self, statement: Statement) -> None:
        self.evidence.append(statement)
        if date := statement.date:
            self.last_seen = max(self.last_seen or date, date)
            # An early document that gives no percent or post does not show that this one held then.
            if len(self.evidence) == 1 or self.is_stated_by(statement):
                self.first_seen = min(self.first_seen or date, date)


def _posts(statement: Statement) -> frozenset[str]:
    return posts(statement.fact.role, statement.fact.relation)


def link_of(subject: str, relation: str, target: str, ontology: Mapping[str, Relation]) -> ClaimKey:
    known = ontology.get(relation)
    if known and known.symmetric and subject > target:
        subject, target = target, subject
    return ClaimKey(subject, known.name if known else OPEN_RELATION, target, "")


def gather(statements: Iterable[Statement], ontology: Mapping[str, Relation]) -> list[GraphClaim]:
    groups: defaultdict[tuple[ClaimKey, str], list[Statement]] = defaultdict(list)
    for statement in statements:
        fact, subject, target = statement[:3]
        is_own_name = subject.written.key == target.written.key
        if subject.entity == target.entity or (
            fact.relation == RENAME and (target.scope != FORMER_NAME or is_own_name)
        ):
            continue
        link = link_of(subject.entity, fact.relation, target.entity, ontology)
        if link.relation == OPEN_RELATION:
            link = link._replace(wording=" ".join(words(fact.predicate)))
        groups[link, fact.modality].append(statement)
    return [claim for (link, modality), group in groups.items() for claim in claims_of(link, modality, group)]


def claims_of(link: ClaimKey, modality: str, statements: list[Statement]) -> list[GraphClaim]:
    claims: list[GraphClaim] = []
    # The fullest statements found the claims; barer ones then join the claim that they fit.
    for statement in sorted(statements, key=_fullest_first) if len(statements) > 1 else statements:
        fact = statement.fact
        if fitting := [claim for claim in claims[-_MOST_COMPARED:] if _supports(statement, claim)]:
            claim = max(fitting, key=lambda claim: _closeness(statement, claim))
            claim.valid_from = max(claim.valid_from, fact.valid_from, key=lambda date: len(date or ""))
            claim.valid_to = max(claim.valid_to, fact.valid_to, key=lambda date: len(date or ""))
            claim.role = claim.role or fact.role
        else:
            claim = GraphClaim(link, modality, fact.percent, fact.role, fact.valid_from, fact.valid_to)
            claims.append(claim)
        claim.add(statement)
    return claims


def _fullest_first(statement: Statement) -> tuple[bool, int, int, str, int]:
    fact = statement.fact
    dates = bool(fact.valid_from) + bool(fact.valid_to)
    return fact.percent is None, -len(_posts(statement)), -dates, statement.date or "", -len(fact.role or "")


def _supports(statement: Statement, claim: GraphClaim) -> bool:
    fact = statement.fact
    said, held = _posts(statement), claim.posts
    if fact.percent not in (None, claim.percent) or not said <= held:
        return False
    for mine, theirs in ((fact.valid_from, claim.valid_from), (fact.valid_to, claim.valid_to)):
        if is_before(mine, theirs) or is_before(theirs, mine):
            return False
    if is_before(fact.valid_to, claim.valid_from) or is_before(claim.valid_to, fact.valid_from):
        return False
    # A seat on a board is a post in itself: a director of 2016 sat there before coming to lead it.
    is_seat = claim.link.relation == "DIRECTOR_OF"
    if is_seat and is_before(statement.date, claim.start) and not claim.is_stated_by(statement):
        return False
    if (said != held and principal(said) != principal(held)) or fact.percent != claim.percent:
        # "Joined in 2010" does not date a post taken later, and the president of 2010 was not yet chief executive.
        if (fact.valid_from and not claim.valid_from) or (fact.valid_to and not claim.valid_to):
            return False
        if said and is_before(statement.date, claim.start):
            return False
    if fact.valid_to and not claim.valid_to:
        return not is_before(fact.valid_to, claim.last_seen) or not is_before(statement.date, claim.last_seen)
    # Said to hold after the claim was over, by a document that does not report that period: it holds again.
    if not (fact.valid_from or fact.valid_to) and is_before(claim.valid_to, statement.date):
        return claim.modality != "asserted" or _shares_document(statement, claim)
    return True


def _shares_document(statement: Statement, claim: GraphClaim) -> bool:
    return any(other.chunk.document_id == statement.chunk.document_id for other in claim.evidence[-_MOST_COMPARED:])


def _closeness(statement: Statement, claim: GraphClaim) -> tuple[bool, bool, bool, str]:
    """Best is a claim that holds on the statement's date, then one that says the same, then the latest to start."""
    started = not is_before(statement.date, claim.start)
    same = _posts(statement) == claim.posts
    return not is_before(claim.valid_to, statement.date), started, same, (claim.start or "") if started else ""


def assign_ids(claims: Iterable[GraphClaim]) -> None:
    """An id comes from what is claimed. Dates enter only to tell later periods from the first."""
    taken: set[str] = set()
    for claim in sorted(claims, key=lambda claim: (claim.start or "", claim.valid_to or "")):
        held = claim.posts
        claim.id = digest(*claim.link, claim.modality, repr(claim.percent), principal(held) or ",".join(sorted(held)))
        while claim.id in taken:
            claim.id = digest(claim.id, claim.start or "", claim.valid_to or "")
        taken.add(claim.id)
