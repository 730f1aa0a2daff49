"""Dependence on one customer, supplier or lender."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hoptrail.audit.case import Case, Claim, Flag, Quote, grouped
from hoptrail.core.findings import Severity
from hoptrail.extraction.text.shares import in_figures
from hoptrail.extraction.text.stake_wording import years_of_share

_LEVELS: tuple[tuple[float, Severity], ...] = ((50, "high"), (20, "medium"), (10, "low"))
_BUSINESS = {"CUSTOMER_OF": "sales", "SUPPLIER_OF": "purchases", "LENDER_TO": "borrowing"}
_MOST_SHARING = 20  # counterparties in one sentence
_PERCENT = re.compile(
    r"(?i)(?P<bound>(?:more|less) than |over |under |at least |nearly "
    r"|almost )?(?<![\d.])(?<!\d,)(?P<size>\d{1,3}(?:\.\d+)?) ?(?:%|per ?cent)"
)
_OF_BUSINESS = re.compile(
    r"(?i)(?:%|per ?cent)[^.;%]{0,40}?\bof\b[^;%]{0,70}?\b(revenue|sales|turnover|receivable|purchases|supplies"
    r"|output|production|billings|debtors|spend|components|materials|inventory|debt|borrowings)"
)
_OF_TOTAL = re.compile(r"(?i)\b(revenue|sales|turnover|purchases)\b[^;%]{0,200}% of (?:the )?total[.,)]")
_SOLE = re.compile(r"(?i)\b(?:sole|only|single|exclusive)(?:[ -]source)? (?:supplier|customer|lender|source)\b")


class _Share(NamedTuple):
    percent: float
    words: str
    is_joint: bool = False


def concentration(case: Case) -> Iterator[Flag]:
    """The share is the claim's percent, or else the largest that is quoted for the latest time."""
    claims = [*case.holding(*_BUSINESS), *_of_latest_year(case)]
    sharing = grouped(((quote.text, claim) for claim in claims for quote in claim.quotes), lambda pair: pair[0])
    for same in grouped(claims, lambda claim: (claim.subject_id, claim.relation, claim.object_id)).values():
        shares = [
            (year or date or "", share, quote, f" in {year}" if year else f", by a document of {date}" if date else "")
            for claim in same
            for quote in claim.quotes
            if case.has_happened((year := _year(claim)) or (date := case.dates.get(quote.document_id)))
            and (share := _share(claim, quote, _peers(sharing[quote.text][:_MOST_SHARING])))
        ]
        if not shares:
            continue
        claim, (_, share, quote, dated) = same[0], max(shares, key=lambda one: one[:2])
        if severity := next((level for least, level in _LEVELS if share.percent >= least), None):
            message = f"{claim.subject} {share.words} of {claim.object}{dated}".rstrip(".") + "."
            key = [claim.subject_id, claim.relation, claim.object_id, severity]
            yield Flag(
                message, "low" if share.is_joint else severity, [claim.object_id, claim.subject_id], [quote], key
            )


def _peers(quoting: list[tuple[str, Claim]]) -> list[Claim]:
    return list({claim.id: claim for _, claim in quoting}.values())


def _year(claim: Claim) -> str | None:
    """The year that the sentence of a share names."""
    years = years_of_share(claim.quotes[0].text, claim.subject)
    return claim.valid_to if claim.modality == "asserted" and claim.valid_to in years else None


def _of_latest_year(case: Case) -> Iterator[Claim]:
    """A year's figures stand until those of a later year replace them."""
    yearly = (claim for claim in case.stated(*_BUSINESS) if _year(claim) and case.has_happened(claim.valid_to))
    for claims in grouped(yearly, lambda claim: (claim.object_id, claim.relation)).values():
        latest = max(claim.valid_to or "" for claim in claims)
        yield from (claim for claim in claims if claim.valid_to == latest)


def _share(claim: Claim, quote: Quote, peers: list[Claim]) -> _Share | None:
    text, business = in_figures(quote.text), _BUSINESS[claim.relation]
    if claim.percent is not None:
        return _Share(claim.percent, f"accounts for {claim.percent:g}% of the {business}")
    if " | " in text and claim.relation != "LENDER_TO":
        # Reports put the latest year first, and a mark for a year below their threshold.
        first = next((cell for cell in map(str.strip, text.split("|")[1:]) if re.search(r"%|^[*—–-]+$", cell)), "")
        figure = _PERCENT.search(first) if "<" not in first else None
        return figure and _figure(figure, "sales or receivables" if business == "sales" else business)
    if sole := _SOLE.search(text):
        is_only = len(peers) == 1 and claim.relation.startswith(
            sole.group().split()[-1].upper().replace("SOURCE", "SUP")
        )
        if is_only and not _PERCENT.search(text):
            return _Share(_LEVELS[1][0], f"is the {sole.group().lower()}")
    if not (basis := _OF_BUSINESS.search(text) or _OF_TOTAL.search(text)):
        return None
    business = {"receivable": "receivables"}.get(basis[1].lower(), basis[1].lower())
    figures = list(_PERCENT.finditer(text))
    places = sorted(_place(text, peer) for peer in peers)
    place = _place(text, claim)
    if len(peers) > 1 and "respectively" in text and len(figures) >= len(peers) and places[0] >= 0:
        return _figure(figures[places.index(place)], business)
    figure = next((one for one in figures if one.start() > place), figures[0] if figures else None)
    if figure is None:
        return None
    sharers = sum(text.count("%", at, figure.start()) == 0 for at in places if at < figure.start())
    return _figure(figure, business, is_joint=sharers > 1 and not re.search(r"\beach\b", text))


def _place(text: str, claim: Claim) -> int:
    place = text.find(claim.subject.rstrip("."))
    return place if place >= 0 else text.find(claim.subject.split()[0])


def _figure(figure: re.Match[str], business: str, *, is_joint: bool = False) -> _Share:
    bound = (figure["bound"] or "").lower()
    percent = 0 if bound in ("less than ", "under ") else float(figure["size"])
    verb = "and others together account" if is_joint else "accounts"
    return _Share(percent, f"{verb} for {bound}{figure['size']}% of the {business}", is_joint)
