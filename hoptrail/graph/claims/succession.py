"""Ends the claims that later ones replace, and nothing else."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from hoptrail.core.facts import Relation
from hoptrail.extraction.text.stake_wording import SHARE_CLASS
from hoptrail.graph.claims.chains import STAKES, Chains, holder_and_held
from hoptrail.graph.claims.statements import GraphClaim, Statement, claims_of
from hoptrail.graph.names import words
from hoptrail.graph.roles import ONE_HOLDER, offices, posts, principal
from hoptrail.graph.timeline import is_before

# How many later claims of one series are tried as a claim's successor, which keeps the cost linear.
_MOST_TRIED = 200
# One document gives the state or province where another gives only the country.
_FEDERATIONS = {"united states", "united states of america", "us", "usa", "canada", "united kingdom", "uk", "australia"}

_FROM_ABOVE = re.compile(r"(?i)indirect|ultimate|beneficial|\bthrough\b|\bvia\b|^\S+ list")

POSTS = ("OFFICER_OF", "DIRECTOR_OF")

_Series = tuple[str, ...]


def end_replaced(
    claims: Sequence[GraphClaim],
    ontology: Mapping[str, Relation],
    places: Mapping[str, str],
    other_links: Iterable[_Series],
    chains: Chains,
) -> list[GraphClaim]:
    """The claims, with `valid_to` set on those that were replaced, and new ones for what held again afterwards.

    `places` gives the name of each entity that is a place. `other_links` are asserted ones from outside these claims.
    """
    return _Succession(claims, ontology, places, other_links, chains).run()


class _Succession:
    def __init__(
        self,
        claims: Sequence[GraphClaim],
        ontology: Mapping[str, Relation],
        places: Mapping[str, str],
        other_links: Iterable[_Series],
        chains: Chains,
    ) -> None:
        self._chains = chains
        self._claims = list(claims)
        self._exclusive = {name for name, relation in ontology.items() if relation.exclusive}
        self._places = places
        self._links = {claim.link[:3] for claim in claims if claim.modality == "asserted"}.union(other_links)
        # The dates on which something starts or is called off, for each series of claims that can replace one another.
        self._events: defaultdict[_Series, list[tuple[str, GraphClaim]]] = defaultdict(list)
        for claim in claims:
            if claim.modality == "terminated" and (date := claim.valid_to or claim.first_seen):
                self._events["ending", *claim.link].append((date, claim))
            elif claim.modality == "asserted":
                for series in self._series(claim):
                    if series[0] != "shares" or _is_sole_direct_owner(claim):
                        self._events[series] += ((date, claim) for date in _starts(claim))
        for events in self._events.values():
            events.sort(key=lambda event: event[0])

    def run(self) -> list[GraphClaim]:
        for claim in self._claims:  # grows as claims resume
            if claim.modality == "asserted" and not claim.valid_to:
                endings = [*self._terminations(claim), *self._successors(claim)]
                if endings:
                    date = min(date for date, _ in endings)
                    self._end(claim, date, [cause for when, cause in endings if not is_before(date, when)])
        return self._claims

    def _series(self, claim: GraphClaim) -> Iterator[_Series]:
        link = claim.link
        if link.relation in self._exclusive:
            yield "object", link.subject, link.relation
        if claim.percent is not None:
            yield "percent", *link
        if link.relation in STAKES and not SHARE_CLASS.search(claim.role or ""):
            yield "shares", holder_and_held(*link[:3])[1]
        if claim.role and link.relation in POSTS:
            yield from (("office", link.object, office) for office in ONE_HOLDER if office in claim.posts)

    def _terminations(self, claim: GraphClaim) -> Iterator[tuple[str, GraphClaim]]:
        for date, ending in self._events.get(("ending", *claim.link), [])[-_MOST_TRIED:]:
            left, held = ending.posts, claim.posts
            if left and (held or claim.link.relation == "DIRECTOR_OF") and left.isdisjoint(held):
                continue
            if ending.percent not in (None, claim.percent) and claim.percent is not None:
                continue
            if is_before(ending.valid_from, claim.valid_from):  # it ends an earlier spell
                continue
            # "Former" with no date, beside a statement that the post is held, is about an earlier spell or a mistake.
            if not ending.valid_to and claim.start and (not is_before(claim.start, date) or _is_seen_on(claim, date)):
                continue
            if not is_before(date, claim.valid_from) and len(_later(claim, date, ending)) < len(claim.evidence):
                yield date, ending

    def _successors(self, claim: GraphClaim) -> Iterator[tuple[str, GraphClaim]]:
        if not (start := claim.start):
            return
        for series in self._series(claim):
            events = self._events[series]
            first = bisect_left(events, start + "~", key=lambda event: event[0])
            for date, rival in events[first : first + _MOST_TRIED]:
                if self._are_rivals(series, claim, rival) and not _is_reaffirmed(claim, date, rival):
                    yield date, rival
                    break

    def _are_rivals(self, series: _Series, old: GraphClaim, new: GraphClaim) -> bool:
        if series[0] == "percent":
            return old.percent != new.percent
        if series[0] == "shares":
            return not self._chains.are_linked(holder_and_held(*old.link[:3])[0], holder_and_held(*new.link[:3])[0])
        if series[0] == "office":
            return old.link.subject != new.link.subject
        a, relation, b = old.link.object, old.link.relation, new.link.object
        # A parent's parent is no rival to the parent.
        if a == b or (a, relation, b) in self._links or (b, relation, a) in self._links:
            return False
        if a in self._places and b in self._places:
            known = {self._places.get(other.link.object, "") for _, other in self._events[series][:_MOST_TRIED]}
            return not places_overlap(self._places[a], self._places[b], known)
        return True

    def _end(self, claim: GraphClaim, date: str, causes: list[GraphClaim]) -> None:
        later = _later(claim, date, causes[0])
        if later and len(later) < len(claim.evidence):
            self._claims += claims_of(claim.link, claim.modality, later)
            moved = set(map(id, later))
            claim.evidence = [each for each in claim.evidence if id(each) not in moved]
            claim.last_seen = max(filter(None, (each.date for each in claim.evidence)), default=None)
        elif kept := _offices_kept(claim, causes):
            self._claims.append(replace(claim, role=kept, valid_from=date))
        claim.valid_to, claim.ended_by = date, causes[0]


def _is_sole_direct_owner(claim: GraphClaim) -> bool:
    said = (f"{each.fact.role} {each.fact.predicate} {each.fact.quote}" for each in claim.evidence if each.fact.percent)
    return claim.percent == 100 and not all(map(_FROM_ABOVE.search, said))


def _starts(claim: GraphClaim) -> list[str]:
    """A claim's start, and each later date on which a document says that it holds."""
    if not (start := claim.start):
        return []
    seen = {
        each.date
        for each in filter(claim.is_stated_by, claim.evidence)
        if each.date and not (each.fact.valid_from or each.fact.valid_to)
    }
    return [start, *sorted(date for date in seen if is_before(start, date) and not is_before(claim.valid_to, date))]


def _is_reaffirmed(claim: GraphClaim, date: str, rival: GraphClaim) -> bool:
    """Whether the claim is said to hold on the very date that a rival is only seen to: a conflict, not a change."""
    if date == rival.valid_from:
        return False
    still = (each for each in claim.evidence if each.fact.valid_from and claim.is_stated_by(each))
    return _is_seen_on(claim, date) or any(each.date and not is_before(each.date, date) for each in still)


def _is_seen_on(claim: GraphClaim, date: str) -> bool:
    """Whether a document of that date says, in the present tense, that the claim holds."""
    return any(
        each.date and not (each.fact.valid_from or is_before(each.date, date) or is_before(date, each.date))
        for each in filter(claim.is_stated_by, claim.evidence)
    )


def _later(claim: GraphClaim, date: str, cause: GraphClaim) -> list[Statement]:
    """The evidence that the claim holds after `date`. A document that reports the change is not such evidence."""
    reporting = (
        {each.chunk.document_id for each in cause.evidence} if date in (cause.valid_from, cause.valid_to) else ()
    )
    return [
        each
        for each in claim.evidence
        if is_before(date, each.date) and not each.fact.valid_from and each.chunk.document_id not in reporting
    ]


def _offices_kept(claim: GraphClaim, causes: list[GraphClaim]) -> str | None:
    """What is left of a role of several offices. Lesser offices go with the main one; the chair does not."""
    held = claim.posts
    if claim.link.relation == "DIRECTOR_OF" and held == {"chair"} and all(cause.posts == held for cause in causes):
        # Giving up the chair leaves a seat that the documents state in its own right.
        seats = [each.fact for each in claim.evidence if not posts(each.fact.role, each.fact.relation)]
        return (seats[0].role or "director") if seats else None
    if len(held) < 2 or not all(cause.posts for cause in causes):
        return None
    left = held.difference(*(cause.posts for cause in causes))
    if principal(held) not in left:
        left &= {"chair"}
    if left == held:
        return None
    return " and ".join(wording for key, wording in offices(claim.role or "") if key in left) or None


def places_overlap(a: str, b: str, known: set[str]) -> bool:
    """Whether one place could be the other or lie in it, going by their names and the subject's other places."""
    (town_a, _, region_a), (town_b, _, region_b) = a.partition(","), b.partition(",")
    if words(town_a) == words(town_b) and region_a.strip()[:1] == region_b.strip()[:1]:
        return True
    if _FEDERATIONS & {" ".join(words(place)).removeprefix("the ") for place in (a, b)}:
        return True
    both = {*words(a), *words(b)}
    return any(both <= set(words(place)) for place in (a, b, *known))
