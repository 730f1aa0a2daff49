"""People who sit with two companies at once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import networkx as nx

from hoptrail.audit.case import Case, Claim, Flag, grouped, listed, months_between
from hoptrail.audit.findings import rank
from hoptrail.audit.stakes import MAJORITY, STAKE_RELATIONS, ends
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.core.findings import Severity
from hoptrail.graph.names import parse
from hoptrail.graph.timeline import is_before

_POSTS = ("DIRECTOR_OF", "OFFICER_OF")
_LEAST_STAKE = 10  # percent; a smaller holder is not on a company's side
_DEALS = {
    "ACQUIRED": "the acquisition of {object} by {subject}",
    "LENDER_TO": "the loan from {subject} to {object}",
    "SUPPLIER_OF": "the supply of {object} by {subject}",
    "CUSTOMER_OF": "the sales of {object} to {subject}",
}
_OTHER_DEAL = re.compile(
    r"\b(?:leas|rent|licen[cs]|pa(?:y|id)|contract|agreement|charge|outsourc|guarantee|sold|sell|purchas|bought|buy)"
)
_TITLES = {
    "ACQUIRED": re.compile(r"(?i)merger|acquisition|(?:share|stock) (?:sale|purchase)"),
    "LENDER_TO": re.compile(r"(?i)loan|credit|facilit"),
    "SUPPLIER_OF": re.compile(r"(?i)supply|purchase|sale|services|manufactur|distribution"),
}


def board_interlock(case: Case) -> Iterator[Flag]:
    """A director of one company who is a director or officer of another, outside its group."""
    group = _groups(case)
    rivals: defaultdict[str, dict[str, Claim]] = defaultdict(dict)
    for claim in case.holding("COMPETES_WITH"):
        rivals[claim.subject_id][claim.object_id] = claim
    for person, claims in grouped(case.holding(*_POSTS), lambda claim: claim.subject_id).items():
        seats = {claim.object_id: claim for claim in reversed(claims)}
        if claims[0].relation != "DIRECTOR_OF" or len({group.get(one, one) for one in seats}) < 2:
            continue
        if len(seats) == 2 and case.may_be_one(*seats):
            continue
        held = sorted(seats.values(), key=lambda claim: claim.object)
        contests = [
            rivals[one][other]
            for one in sorted(seats)
            for other in sorted(rivals[one].keys() & seats.keys())
            if group.get(one, one) != group.get(other, other)
        ]
        message = f"{case.names[person]} is {listed([_post(claim) for claim in held])}".rstrip(".") + "."
        message += "".join(f" {one.subject} and {one.object} compete." for one in contests[:3])
        key = [person, *sorted(seats), *(["rivals"] if contests else [])]
        yield Flag(message, "high" if contests else "low", [person, *sorted(seats)], [*contests, *held], key)


def both_sides(case: Case) -> Iterator[Flag]:
    """A director, officer or large holder of both parties to an acquisition, a loan, trade or an agreement."""
    ties = [claim for claim in case.stated(*_POSTS) if claim.modality == "asserted"]
    ties += [
        claim
        for claim in case.stated("OWNS")
        if claim.modality in ("asserted", "terminated")
        and claim.subject_id in case.people
        and (claim.percent or 100) >= _LEAST_STAKE
    ]
    insiders = {
        company: grouped(claims, lambda claim: claim.subject_id)
        for company, claims in grouped(ties, lambda claim: claim.object_id).items()
    }
    group = _groups(case)

    def are_affiliates(first: str, second: str) -> bool:
        return group.get(first, first) == group.get(second, second) or case.may_be_one(first, second)

    related: dict[tuple[str, ...], Flag] = {}  # by person, sort of deal and its two sides
    others = (one for one in case.stated(OPEN_RELATION) if _OTHER_DEAL.search(one.quotes[0].predicate))
    for deal in (*case.stated(*_DEALS), *others):
        sides = deal.subject_id, deal.object_id
        people = insiders.get(sides[0], {}).keys() & insiders.get(sides[1], {}).keys()
        # An acquisition makes its parties affiliates, so that they are says nothing of it.
        if (
            people
            and deal.modality in ("asserted", "planned")
            and (deal.relation == "ACQUIRED" or not are_affiliates(*sides))
        ):
            what = _DEALS.get(deal.relation, "the dealings of {subject} with {object}").format(
                subject=deal.subject, object=deal.object
            )
            what = what.replace("the ", "the planned ", deal.modality == "planned")
            for person in people:
                # That A supplies B and that B is A's customer are one relationship.
                is_sale = deal.relation == "CUSTOMER_OF"
                key = (person, "SUPPLIER_OF", *sides[::-1]) if is_sale else (person, deal.relation, *sides)
                for flag in _on_both(case, [deal], what, [insiders[side][person] for side in sides]):
                    related[key] = _joined(related[key], flag) if key in related else flag
    papered: set[tuple[str, ...]] = set()
    agreements = grouped(case.holding("PARTY_TO"), lambda claim: claim.object_id).values()
    for parties in sorted(agreements, key=lambda parties: (parties[0].start or "", parties[0].object_id)):
        sort = next((sort for sort, title in _TITLES.items() if title.search(parties[0].object)), "")
        signed = {claim.subject_id: claim for claim in parties}
        seats = ((person, company) for company in sorted(signed) for person in insiders.get(company, ()))
        for person, pairs in grouped(seats, lambda pair: pair[0]).items():
            companies = {group.get(company, company): company for _, company in pairs}
            for first, second in combinations(list(companies.values())[:10], 2):
                # Parties of one family sign on one side, though no document may say that they are kin.
                if parse(case.names[first]).core[:1] != parse(case.names[second]).core[:1]:
                    held = [insiders[first][person], insiders[second][person]]
                    # The first agreement behind a relationship is evidence of it. A further one is a new deal.
                    keys = [(person, sort, first, second), (person, sort, second, first)]
                    known = next((key for key in keys if key in related and key not in papered), None)
                    for flag in _on_both(case, [signed[first], signed[second]], f"the {parties[0].object}", held):
                        if known:
                            papered.add(known)
                            related[known] = _joined(related[known], flag, f" See also the {parties[0].object}.")
                        else:
                            yield flag
    yield from related.values()


def _joined(flag: Flag, other: Flag, remark: str = "") -> Flag:
    """Two flags of one deal as one, with the first's id, and the wording of the graver unless there is a remark."""
    graver = max(flag, other, key=lambda one: rank(one.severity))
    message = flag.message + remark if remark else graver.message
    evidence = list(dict.fromkeys((*flag.evidence, *other.evidence)))
    return replace(flag, message=message, severity=graver.severity, evidence=evidence)


def _on_both(case: Case, deal: list[Claim], what: str, ties: list[list[Claim]]) -> Iterator[Flag]:
    is_event = deal[0].relation in ("ACQUIRED", "PARTY_TO") or not case.holds(deal[0])
    date = (deal[0].valid_from or deal[0].first_seen) if is_event else None
    if not case.has_happened(deal[0].start):
        return
    held = [next((tie for tie in side if _held_at(case, tie, date) or _is_sale(tie, deal[0])), None) for side in ties]
    first, second = held
    if not first or not second:
        return
    # A post first heard of after the deal may have come from it.
    delay = max(months_between(date, tie.start) for tie in (first, second))
    is_later = any(is_before(date, tie.start) for tie in (first, second))
    severity: Severity = "high" if deal[0].relation == "ACQUIRED" and not is_later else "medium"
    doubt = " The documents do not say whether both were so at the time." if is_later else ""
    message = f"{first.subject} is on both sides of {what}, as {_post(first)} and {_post(second)}".rstrip(".")
    sides = sorted((first.object_id, second.object_id))
    key = [first.subject_id, *sides, deal[0].relation, deal[0].object_id]
    entities = [first.subject_id, first.object_id, second.object_id]
    yield Flag(f"{message}.{doubt}", "low" if delay > 12 else severity, entities, [*deal, first, second], key)


def _is_sale(tie: Claim, deal: Claim) -> bool:
    """Whether a stake ended by being sold in this very deal."""
    return (
        tie.modality == "terminated"
        and deal.relation == "ACQUIRED"
        and any(tie.quotes[0].text == quote.text for quote in deal.quotes)
    )


def _held_at(case: Case, tie: Claim, date: str | None) -> bool:
    if date is None or tie.modality != "asserted":
        return case.holds(tie)
    is_from_deal = tie.valid_from is not None and len(tie.valid_from) > 4 and date.startswith(tie.valid_from)
    return not (is_before(date, tie.valid_from) or is_before(tie.valid_to, date) or is_from_deal)


def _post(claim: Claim) -> str:
    if claim.relation == "OWNS":
        return f"{f'a {claim.percent:g}% holder' if claim.percent else 'an owner'} of {claim.object}"
    return f"{'a director' if claim.relation == 'DIRECTOR_OF' else claim.role or 'an officer'} of {claim.object}"


def _groups(case: Case) -> dict[str, str]:
    """One member's id for each company in a corporate group. A person who owns two companies makes no group."""
    graph: nx.Graph[str] = nx.Graph()
    graph.add_edges_from(
        ends(claim)
        for claim in case.holding(*STAKE_RELATIONS, "GENERAL_PARTNER_OF")
        if claim.subject_id not in case.people
        and (
            claim.relation != "OWNS"
            or (claim.percent or 0) > MAJORITY
            or (claim.percent is None and claim.quotes[0].predicate.startswith("control"))
        )
    )
    return {one: head for members in nx.connected_components(graph) for head in [min(members)] for one in members}
