"""Statements that cannot all be true."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hoptrail.audit.case import Case, Claim, Flag, are_contemporary, grouped, listed, months_between
from hoptrail.audit.holdings import Holdings
from hoptrail.audit.stakes import GROUP_LISTS, STAKE_RELATIONS, Stake, ends, not_handed_over
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.graph.claims.succession import places_overlap
from hoptrail.graph.names import words
from hoptrail.graph.roles import posts
from hoptrail.graph.timeline import is_before

_PLACES = ("INCORPORATED_IN", "HEADQUARTERED_IN")
_SOLE_OFFICES = {"ceo": "chief executive", "cfo": "chief financial officer"}
_MOST_COMPARED = 20
_SUDDEN_MONTHS = 2
_LARGE_STAKE = 20  # percent; smaller ones are traded from day to day
_TRANSFER = re.compile(
    r"(?i)\b(?:now|after|following|increas|rais|reduc|cut|lower|dilut|rose|fell|acquir|bought|purchas|sold|transfer"
    r"|subscrib)"
)


def conflicting_facts(case: Case) -> Iterator[Flag]:
    for find in (_sizes, _sudden_sizes, _parents, _rival_objects, _moves, _rival_officers, _denials, _deal_dates):
        yield from find(case)


def wording(claim: Claim) -> str:
    """Such as "is audited by", from AUDITED_BY."""
    verb = claim.relation.lower().replace("_", " ")
    if verb.endswith(" of") or verb in ("party to", "lender to"):
        return f"is {'an' if verb[0] in 'aeiou' else 'a'} {verb}"
    return f"is {verb}" if verb.endswith((" by", " in", " as")) else verb


def _sizes(case: Case) -> Iterator[Flag]:
    sized = (claim for claim in case.holding(*STAKE_RELATIONS) if claim.percent is not None)
    for (holder, held), claims in grouped(sized, ends).items():
        if len(claims) < 2:
            continue
        latest = max(claim.first_seen or "" for claim in claims) or None
        claims = [claim for claim in not_handed_over(claims) if months_between(claim.last_seen, latest) < 1]
        # A figure that includes what is held through others is no rival to one that does not.
        kinds = grouped(claims, _is_inclusive)
        for rivals in kinds.values():
            sizes = sorted({claim.percent or 0.0 for claim in rivals})
            if len(sizes) < 2 or (sizes[-1] - sizes[0] <= 0.5 and any(size.is_integer() for size in sizes)):
                continue
            if sizes[-1] - sizes[0] <= 0.05:
                continue
            figures = [f"{size:g}%" for size in sizes]
            message = f"The stake of {case.names[holder]} in {case.names[held]} is given as {listed(figures)}."
            is_one_table = len({claim.quotes[0].document_id for claim in rivals}) == 1 and all(
                " | " in claim.quotes[0].text for claim in rivals
            )
            doubt = " The rows are of one table, so they may be different classes or companies." if is_one_table else ""
            key = ["size", holder, held, *figures]
            yield Flag(message + doubt, "low" if doubt else "high", [holder, held], rivals, key)


def _sudden_sizes(case: Case) -> Iterator[Flag]:
    """A later figure replaces an earlier one. But a large stake does not change within weeks with no word of a sale."""
    claims = {claim.id: claim for claim in case.stated(*STAKE_RELATIONS) if claim.percent}
    for old in claims.values():
        new = claims.get(old.ended_by or "")
        if not new or new.valid_from or new.modality != "asserted" or not old.last_seen or not case.holds(new):
            continue
        sizes = sorted((old.percent or 0, new.percent or 0))
        is_explained = _TRANSFER.search(new.quotes[0].text) or _is_inclusive(old) != _is_inclusive(new)
        is_sudden = months_between(old.last_seen, new.first_seen) <= _SUDDEN_MONTHS
        if is_sudden and not is_explained and sizes[1] >= _LARGE_STAKE and sizes[1] - sizes[0] >= 1:
            holder, held = ends(old)
            message = (
                f"The stake of {case.names[holder]} in {case.names[held]} is {old.percent:g}% by a document of "
                f"{old.last_seen} and {new.percent:g}% by one of {new.first_seen}, and no transfer is recorded."
            )
            yield Flag(
                message, "medium", [holder, held], [old, new], ["size", holder, held, *(f"{one:g}%" for one in sizes)]
            )


def _is_inclusive(claim: Claim) -> bool:
    return Stake(*ends(claim), claim.percent, [claim]).kind in ("indirect", "inclusive")


def _parents(case: Case) -> Iterator[Flag]:
    """Two parents that are not in one chain. Where both stakes are stated, that is a matter of stakes over 100%."""
    parents = grouped(case.holding("SUBSIDIARY_OF"), lambda claim: claim.subject_id)
    doubled = [held for held, claims in parents.items() if len({claim.object_id for claim in claims}) > 1]
    holdings = Holdings(case.holding(*STAKE_RELATIONS) if doubled else ())
    for held in doubled:
        named = {claim.object_id for claim in parents[held]}
        stakes = [stake for stake in holdings.holders(held).counted if stake.holder in named and stake.controls]
        if len(stakes) < 2 or all(stake.percent for stake in stakes):
            continue
        claims = [stake.claims[0] for stake in stakes]
        # One document that names two parents usually means a parent and its own parent.
        is_sure = not set.intersection(*(claim.documents for claim in claims)) and are_contemporary(claims)
        is_sure &= not any(claim.quotes[0].predicate in GROUP_LISTS for claim in claims)
        ids = [stake.holder for stake in stakes]
        names = listed([stake.holder_name for stake in stakes])
        message = f"{case.names[held]} is called a subsidiary of {names}, and no document links those parents."
        yield Flag(message, "medium" if is_sure else "low", [held, *ids], claims, ["parent", held, *sorted(ids)])


def _differ(case: Case, first: Claim, second: Claim) -> bool:
    if first.relation in _PLACES:
        return not places_overlap(first.object, second.object, set())
    is_namesake = first.relation == "AUDITED_BY" and words(first.object)[:1] == words(second.object)[:1]
    return not is_namesake and not case.may_be_one(first.object_id, second.object_id)


def _rival_objects(case: Case) -> Iterator[Flag]:
    groups = grouped(case.holding(*case.exclusive), lambda claim: (claim.subject_id, claim.relation))
    for (subject, relation), claims in groups.items():
        rivals = [one for one in claims if any(_differ(case, one, other) for other in claims[:_MOST_COMPARED])]
        if rivals and not (case.as_of and any(claim.valid_to for claim in rivals)):
            objects = sorted({claim.object for claim in rivals})
            message = f"{rivals[0].subject} {wording(rivals[0])} both {listed(objects)} at the same time."
            key = [relation, subject, *sorted({claim.object_id for claim in rivals})]
            yield Flag(message, "low" if relation == "HEADQUARTERED_IN" else "medium", (), rivals, key)


def _moves(case: Case) -> Iterator[Flag]:
    """A company seldom changes its jurisdiction, so a later document that simply gives another is suspect."""
    claims = {claim.id: claim for claim in case.stated("INCORPORATED_IN")}
    explained = {one.subject_id for one in claims.values() if one.modality == "terminated" or one.valid_from}
    for old in claims.values():
        new = claims.get(old.ended_by or "")
        if new and old.subject_id not in explained and case.has_happened(old.valid_to):
            message = (
                f"{old.subject} is incorporated in {old.object} by a document of {old.last_seen} and in {new.object} "
                f"by one of {old.valid_to}, and no move is recorded."
            )
            key = [old.relation, old.subject_id, *sorted((old.object_id, new.object_id))]
            yield Flag(message, "medium", (), [old, new], key)


def _rival_officers(case: Case) -> Iterator[Flag]:
    officers = [claim for claim in case.holding("OFFICER_OF") if claim.role]
    for office, title in _SOLE_OFFICES.items():
        holders = (claim for claim in officers if office in claim.offices)
        for company, claims in grouped(holders, lambda claim: claim.object_id).items():
            if all(case.may_be_one(claim.subject_id, claims[0].subject_id) for claim in claims):
                continue
            if case.as_of and any(claim.valid_to for claim in claims):  # a handover within the month or year asked for
                continue
            people = listed(sorted({claim.subject for claim in claims}))
            message = f"{people} are each given as {title} of {case.names[company]} at the same time."
            key = [office, company, *sorted({claim.subject_id for claim in claims})]
            titles = {office in posts(claim.role, claim.relation) for claim in claims}
            latest = max(claim.start or "" for claim in claims)
            if False in titles and any(is_before(claim.last_seen, latest or None) for claim in claims):
                continue  # a finance director and a chief financial officer, one after the other
            # A company may have a finance director under its chief financial officer.
            is_one_title = len(titles) == 1
            yield Flag(message, "medium" if is_one_title and are_contemporary(claims) else "low", (), claims, key)


def _denials(case: Case) -> Iterator[Flag]:
    denied = [one for one in case.claims if one.modality == "negated" and one.relation != OPEN_RELATION]
    said = grouped(case.holding(*{claim.relation for claim in denied}), _link)
    for denial in denied:
        for claim in said.get(_link(denial), ()):
            fits = denial.percent in (None, claim.percent) and denial.offices <= claim.offices
            is_earlier = is_before(denial.last_seen, claim.valid_from)
            if fits and not is_earlier and case.has_happened(denial.first_seen) and are_contemporary([denial, claim]):
                message = f"It is both stated and denied that {claim.subject} {wording(claim)} {claim.object}"
                yield Flag(message.rstrip(".") + ".", "high", (), [claim, denial], ["denial", *_link(claim)])


def _link(claim: Claim) -> tuple[str, str, str]:
    return claim.subject_id, claim.relation, claim.object_id


def _deal_dates(case: Case) -> Iterator[Flag]:
    dated = (claim for claim in case.holding("ACQUIRED") if claim.valid_from)
    for (*link, _), claims in grouped(dated, lambda claim: (*_link(claim), claim.percent)).items():
        dates = sorted({claim.valid_from or "" for claim in claims})
        if is_before(dates[0], dates[-1]):
            message = f"The acquisition of {claims[0].object} by {claims[0].subject} is dated {listed(dates)}."
            # A bare year may be a fiscal year.
            yield Flag(message, "medium" if min(map(len, dates)) > 4 else "low", (), claims, ["date", *link, *dates])
