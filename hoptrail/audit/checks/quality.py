"""Places where the graph itself may be wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations

from hoptrail.audit.case import Case, Claim, Flag, grouped
from hoptrail.audit.checks.conflicts import wording
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.graph.names import parse

_MATERIAL = ("OWNS", "SUBSIDIARY_OF", "ACQUIRED", "AUDITED_BY", "OFFICER_OF", "DIRECTOR_OF", "LENDER_TO")
_WEAK = 0.7
_MOST_COMPARED = 20
_SHORTEST_SURNAME = 5
_HEDGE = re.compile(
    r"\b(?:[Rr]eportedly|[Aa]llegedly|[Aa]pparently|[Pp]urportedly|[Rr]umou?r(?:s|ed)?|[Uu]nconfirmed|[Uu]nverified"
    r"|(?:is|are|was|were) (?:said|believed|thought|understood))\b"
)


def duplicate_entity(case: Case) -> Iterator[Flag]:
    """Names that may be one company or person. Capitalised terms that are party to nothing are left out."""
    yield from _misspelt_colleagues(case)
    wanted = {one for pair in case.duplicates for one in pair}
    known: dict[str, Claim] = {}
    for claim in case.claims if wanted else ():
        if claim.relation != OPEN_RELATION:
            for one in wanted.intersection((claim.subject_id, claim.object_id)):
                known.setdefault(one, claim)
    for pair, why in case.duplicates.items():
        first, second = (case.names[one] for one in pair)
        if any(one in known or one in case.people or parse(case.names[one]).form for one in pair):
            message = f'"{first}" and "{second}" may be one entity: {why}.'
            yield Flag(message, "low", pair, [known[one] for one in pair if one in known])


def _misspelt_colleagues(case: Case) -> Iterator[Flag]:
    """Surnames a letter apart are common, so they count only for two people of one company with one first name."""
    from rapidfuzz.distance import OSA

    ties = (one for one in case.stated("DIRECTOR_OF", "OFFICER_OF", "OWNS") if one.subject_id in case.people)
    for claims in grouped(ties, lambda claim: (claim.object_id, claim.subject.split()[0])).values():
        people = {claim.subject_id: claim for claim in claims[:_MOST_COMPARED]}
        for first, second in combinations(sorted(people.values(), key=lambda claim: claim.subject_id), 2):
            surnames = first.subject.split()[-1], second.subject.split()[-1]
            if min(map(len, surnames)) >= _SHORTEST_SURNAME and OSA.distance(*surnames) == 1:
                why = f"both are of {first.object}, and the surnames differ by one letter"
                message = f'"{first.subject}" and "{second.subject}" may be one entity: {why}.'
                yield Flag(message, "low", [first.subject_id, second.subject_id], [first, second])


def weak_fact(case: Case) -> Iterator[Flag]:
    """Facts of ownership and office that rest on hearsay alone, or on one uncertain reading."""
    uncertain = []
    for claim in case.holding(*_MATERIAL):
        if all(hedges := [_HEDGE.search(quote.text) for quote in claim.quotes]) and hedges[0]:
            message = f'That {_said(claim)} rests only on hearsay ("{hedges[0].group()}").'
            yield Flag(message, "low", (), [claim], [claim.subject_id, claim.relation, claim.object_id])
        elif len(claim.quotes) == 1 and claim.quotes[0].confidence <= _WEAK:
            uncertain.append(claim)
    # One uncertain heading can stand over a whole table, which is one thing to check.
    for document, claims in grouped(uncertain, lambda claim: claim.quotes[0].document_id).items():
        more = f" In all, {len(claims):,} facts from {document} do." if len(claims) > 1 else ""
        message = f"That {_said(claims[0])} rests on one quote that was read with low confidence.{more}"
        yield Flag(message, "low", (), claims, [document])


def _said(claim: Claim) -> str:
    size = f"{claim.percent:g}% of " if claim.percent and claim.relation == "OWNS" else ""
    return f"{claim.subject} {wording(claim)} {size}{claim.object}"
