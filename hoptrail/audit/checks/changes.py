"""Officers, auditors and subsidiaries that come and go."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

from hoptrail.audit.case import Case, Claim, Flag, Quote, grouped, months_between
from hoptrail.audit.checks.disclosures import auditor_changes_reported, departures_reported
from hoptrail.audit.stakes import GROUP_LISTS, STAKE_RELATIONS, ends
from hoptrail.graph.names import parse, words
from hoptrail.graph.roles import ONE_HOLDER, offices
from hoptrail.graph.timeline import is_before

_DEPARTURE = re.compile(
    r"(?i)\b(?:resign|dismiss|(?:step\w*|stand\w*|stood) (?:down|aside)|terminat|remov|replac|ceased|fired|ousted"
    r"|quit\b"
    r"|depart(?:ed|ure)|declined|died|ended|not (?:to )?(?:stand|seek)|left\b)"
)
_RETIREMENT = re.compile(r"(?i)\bretire(?:[sd]|ment)?\b")
_APPOINTMENT = re.compile(r"(?i)\b(?:appointed|named|elected|succeed)")
_DISPOSAL = re.compile(r"(?i)\b(?:sold|sale|dispos|divest|dissol|liquidat|struck off|wound up|ceased|no longer)")
_ENUMERATION = re.compile(r"(?i)\bsubsidiar(?:ies|y (?:undertakings|companies))\b")
_ANNUAL = re.compile(r"(?i)annual report|\b(?:10-K|20-F)\b")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_RECENT_MONTHS = 36  # a change that was this old when it was reported is history
_MOST_TRIED = 20


def officer_change(case: Case) -> list[Flag]:
    flags = list(_officer_changes(case))
    return [*flags, *departures_reported(case, flags)]


def auditor_change(case: Case) -> list[Flag]:
    flags = list(_auditor_changes(case))
    return [*flags, *auditor_changes_reported(case, flags)]


def _officer_changes(case: Case) -> Iterator[Flag]:
    """A principal office that changed hands, or a departure. A past job in a biography is neither."""
    held: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in case.stated("OFFICER_OF", "DIRECTOR_OF"):
        if claim.modality in ("asserted", "terminated"):
            for office in claim.offices.intersection(ONE_HOLDER) or [claim.relation]:
                held[claim.object_id, office].append(claim)
    ranks = [*ONE_HOLDER, "OFFICER_OF", "DIRECTOR_OF"]
    told: set[tuple[str, str]] = set()
    for (company, office), claims in sorted(held.items(), key=lambda item: ranks.index(item[0][1])):
        is_sole = office in ONE_HOLDER
        for spell, new in _handovers(case, claims, lambda claim: claim.subject_id, is_sole):
            old = spell[0]
            if (company, old.subject_id) in told:
                continue
            told.add((company, old.subject_id))
            role = _title(old, office)
            message = f"{old.subject} {_ending(spell)} {role} of {old.object}{_when(spell)}"
            message += f"; {new.subject} is {_title(new, office)} {_since(new)}" if new else ""
            is_history = months_between(old.valid_to, old.first_seen) > _RECENT_MONTHS
            is_grave = office in ("ceo", "cfo") and not is_history
            evidence = [*spell, *filter(None, [new])]
            key = [company, old.subject_id]
            yield Flag(message.rstrip(". ") + ".", "medium" if is_grave else "low", (), evidence, key)
        if is_sole and len({claim.subject_id for claim in claims}) == 1:
            yield from _appointment(case, claims[0])


def _title(claim: Claim, office: str) -> str:
    """Of a role of several offices, only the one that changed hands."""
    plain = "a director" if claim.relation == "DIRECTOR_OF" else "an officer"
    return dict(offices(claim.role or "")).get(office) or claim.role or plain


def _appointment(case: Case, claim: Claim) -> Iterator[Flag]:
    date = claim.valid_from or ""
    is_news = len(date) == len("2021-03-09") and months_between(date, claim.first_seen) <= 12
    if is_news and case.holds(claim) and _APPOINTMENT.search(claim.quotes[0].text):
        message = f"{claim.subject} became {claim.role} of {claim.object} on {date}."
        yield Flag(message, "low", (), [claim], [claim.object_id, claim.subject_id, date])


def _auditor_changes(case: Case) -> Iterator[Flag]:
    stated = (claim for claim in case.stated("AUDITED_BY") if claim.modality in ("asserted", "terminated"))
    for company, claims in grouped(stated, lambda claim: claim.subject_id).items():
        # A firm's short name and its full one are one auditor.
        for spell, new in _handovers(case, claims, lambda claim: " ".join(words(claim.object)[:1]), True):
            old = spell[0]
            message = f"{old.object} {_ending(spell)} the auditor of {old.subject}{_when(spell)}"
            message += f"; {new.object} is the auditor {_since(new)}" if new else ""
            is_abrupt = any(_DEPARTURE.search(claim.quotes[0].text) for claim in spell)
            evidence = [*spell, *filter(None, [new])]
            yield Flag(
                message.rstrip(". ") + ".", "high" if is_abrupt else "medium", (), evidence, [company, old.object_id]
            )


def _handovers(
    case: Case, claims: list[Claim], holder: Callable[[Claim], str], is_sole: bool
) -> Iterator[tuple[list[Claim], Claim | None]]:
    """For each holder who has gone, the claims that say so, the latest first, and the next holder that is known."""
    arrivals = sorted(
        (claim for claim in claims if claim.modality == "asserted" and case.has_happened(claim.start)),
        key=lambda claim: claim.start or "~",
    )
    for one, own in grouped(claims, holder).items():
        spell = [claim for claim in own if claim.valid_to or claim.modality == "terminated"]
        spell = [claim for claim in spell if case.has_happened(claim.valid_to or claim.first_seen)]
        spell.sort(key=lambda claim: (claim.valid_to or "", claim.modality == "terminated"), reverse=True)
        if not spell:
            continue
        has_left = any(
            claim.modality == "terminated"
            and (_DEPARTURE.search(claim.quotes[0].text) or _RETIREMENT.search(claim.quotes[0].text))
            for claim in spell
        )
        is_back = any(case.holds(claim) and claim not in spell and (claim.start or not has_left) for claim in own)
        if is_back:
            continue
        old = spell[0]
        since = max((claim.start or "" for claim in own if claim.modality == "asserted"), default="")
        first = bisect_left(arrivals, since, key=lambda claim: claim.start or "~")
        later = (
            claim
            for claim in arrivals[first : first + _MOST_TRIED]
            if holder(claim) != one
            and not (
                case.may_be_one(claim.subject_id, old.subject_id) and case.may_be_one(claim.object_id, old.object_id)
            )
            and (not claim.valid_to or is_before(old.valid_to, claim.valid_to))
        )
        new = next(later, None) if is_sole else None
        is_registered = is_sole and old.quotes[0].extractor == "register"
        if new or has_left or is_registered:
            yield spell[:2], new


def _is_inferred(spell: list[Claim]) -> bool:
    return all(claim.ended_by for claim in spell)


def _ending(spell: list[Claim]) -> str:
    return "was" if _is_inferred(spell) else "ceased to be"


def _when(spell: list[Claim]) -> str:
    if _is_inferred(spell):
        return f" as of {seen}" if (seen := spell[0].last_seen or spell[0].valid_from) else ""
    if stated := next((claim.valid_to for claim in spell if claim.valid_to and not claim.ended_by), None):
        return f" ({stated})"
    return f" (by {spell[0].valid_to})" if spell[0].valid_to else ""


def _since(claim: Claim) -> str:
    return f"from {claim.valid_from}" if claim.valid_from else f"as of {claim.first_seen}" if claim.first_seen else ""


def _report_year(case: Case, document: str, company: str) -> str:
    """The year of a document that is by its title a company's own annual report; empty for any other."""
    title = case.titles.get(document) or ""
    year = _YEAR.search(title)
    is_own = _ANNUAL.search(title) and set(parse(case.names[company]).core) <= set(words(title))
    return year.group() if year and is_own else ""


def subsidiary_change(case: Case) -> Iterator[Flag]:
    """The differences between one parent's successive lists of subsidiaries.

    A passing mention is not a list, unless it is all that one of the parent's annual reports says of them.
    """
    lists: defaultdict[tuple[str, str], defaultdict[str, dict[str, Quote]]] = defaultdict(lambda: defaultdict(dict))
    named: set[tuple[str, str]] = set()
    for claim in case.stated(*STAKE_RELATIONS):
        parent, child = ends(claim)
        for quote in claim.quotes if claim.modality == "asserted" else ():
            named.add((quote.document_id, child))
            is_current = not claim.valid_to or claim.ended_by
            if (
                claim.relation == "SUBSIDIARY_OF"
                and is_current
                and case.has_happened(case.dates.get(quote.document_id))
            ):
                is_table = quote.predicate in GROUP_LISTS or quote.extractor == "register"
                lists[parent, "table" if is_table else "prose"][quote.document_id].setdefault(child, quote)
    for (parent, kind), by_document in lists.items():
        years = {one: _report_year(case, one, parent) for one in by_document}
        documents = [one for one, children in by_document.items() if kind == "table" or len(children) > 1 or years[one]]
        documents.sort(key=lambda one: (case.dates.get(one) or years[one], one))
        for earlier, later in pairwise(documents):
            old, new = by_document[earlier], by_document[later]
            if kind == "prose" and min(len(old), len(new)) < 2 and not "" < years[earlier] < years[later]:
                continue
            is_ordered = is_before(case.dates.get(earlier), case.dates.get(later))
            is_alike = 2 * len(old.keys() & new.keys()) >= min(len(old), len(new))
            is_full = all(
                quote.predicate in GROUP_LISTS or _ENUMERATION.search(quote.text)
                for quote in (*old.values(), *new.values())
            )
            if not is_alike and not (is_ordered and is_full and kind == "table"):
                continue
            first, second = (f"{one} ({case.dates.get(one) or 'undated'})" for one in (earlier, later))
            for has_gone, here, there, other in ((True, old, new, later), (False, new, old, earlier)):
                respelt = {parse(case.names[one]).stem for one in there.keys() - here.keys()}
                for child in here.keys() - there.keys():
                    if (other, child) in named or parse(case.names[child]).stem in respelt:
                        continue
                    change = f"in {first} but not in {second}" if has_gone else f"in {second} but not in {first}"
                    message = f"{case.names[child]} is a subsidiary of {case.names[parent]} {change}."
                    is_grave = has_gone and is_ordered and is_full
                    key = [parent, child, "gone" if has_gone else "new", case.dates.get(later) or ""]
                    evidence = [here[child], next(iter(there.values()))]
                    yield Flag(message, "medium" if is_grave else "low", [child, parent], evidence, key)
    for claim in case.stated("SUBSIDIARY_OF"):
        has_ended = claim.modality in ("asserted", "terminated") and not claim.ended_by and not case.holds(claim)
        is_told = claim.valid_to or (claim.modality == "terminated" and _DISPOSAL.search(claim.quotes[0].text))
        if has_ended and is_told and case.has_happened(claim.valid_to or claim.first_seen):
            when = f" ({claim.valid_to})" if claim.valid_to else ""
            message = f"{claim.subject} ceased to be a subsidiary of {claim.object}{when}".rstrip(".") + "."
            yield Flag(message, "low", (), [claim], [claim.object_id, claim.subject_id, claim.valid_to or ""])
