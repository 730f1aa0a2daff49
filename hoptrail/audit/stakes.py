"""One holder's stake in one company, from all the claims that state it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from hoptrail.audit.case import Claim, grouped
from hoptrail.graph.timeline import is_before

STAKE_RELATIONS = ("OWNS", "SUBSIDIARY_OF")
STEERING_RELATIONS = ("GENERAL_PARTNER_OF", "OFFICER_OF", "DIRECTOR_OF")
MAJORITY = 50
ROUNDING = 0.051  # of a percent that is given to one decimal

_CLAUSE = re.compile(r";|,? \b(?:and|while|whereas|but)\b (?=[A-Z\d])")
_INDIRECT = re.compile(r"(?i)(?<!or )(?<!and )\bindirect|\b(?:through|via)\b|\bdeemed\b")
_INCLUSIVE = re.compile(
    r"(?i)indirect|(?<!legal and )(?<!record and )beneficial|\beffective (?:interest|stake|ownership)"
)
_DIRECT = re.compile(r"(?i)\bdirect(?:ly)?\b")
_FOOTNOTED_ROW = re.compile(r"\(\w{1,2}\).* \| | \| .*\(\w{1,2}\)")
COVER_PAGE = "percent of class"
GROUP_LISTS = ("listed as a subsidiary of", "lists a stake in")


@dataclass(eq=False)
class Stake:
    holder: str
    held: str
    percent: float | None
    claims: list[Claim]  # the one that gives the percent first

    @property
    def holder_name(self) -> str:
        claim = self.claims[0]
        return claim.subject if claim.subject_id == self.holder else claim.object

    @property
    def controls(self) -> bool:
        return self.percent is None or self.percent > MAJORITY

    @cached_property
    def kind(self) -> str:
        """ "direct", "indirect", "inclusive" (of what is held through others) or "" where the words do not say."""
        if (role := self.claims[0].role) in ("direct", "indirect"):
            return role
        quote, name = self.claims[0].quotes[0], self.holder_name
        if quote.predicate in (COVER_PAGE, *GROUP_LISTS) or self.is_footnoted:
            return "inclusive"
        clauses = _CLAUSE.split(quote.text)
        words = " ".join([one for one in clauses if name.rstrip(".") in one] or clauses)
        if _INDIRECT.search(words):
            # In "Alder owns 60% through Birch", Birch's own stake is not the indirect one.
            return "" if name.rstrip(".") in words.replace(" via ", " through ").partition("through")[2] else "indirect"
        return "inclusive" if _INCLUSIVE.search(words) else "direct" if _DIRECT.search(words) else ""

    @property
    def is_footnoted(self) -> bool:
        """A row of a table of beneficial owners, whose footnote may give the same shares to others."""
        quote = self.claims[0].quotes[0]
        return quote.predicate not in GROUP_LISTS and bool(_FOOTNOTED_ROW.search(quote.text))


def ends(claim: Claim) -> tuple[str, str]:
    """The ids of the holder and of what it holds."""
    pair = claim.subject_id, claim.object_id
    return (pair[1], pair[0]) if claim.relation == "SUBSIDIARY_OF" else pair


def merge_stakes(claims: Iterable[Claim]) -> list[Stake]:
    """One stake for each pair, however often and whichever way round it is stated. The latest figure stands."""
    stakes = []
    for (holder, held), same in grouped(claims, ends).items():
        if len(same) > 1:
            same = sorted(not_handed_over(same), key=_authority, reverse=True)
        stakes.append(Stake(holder, held, same[0].percent, same))
    return stakes


def not_handed_over(claims: list[Claim]) -> list[Claim]:
    """A month or a year may hold both the end of one stake and the start of the next. The later one stands for it."""
    last = max(claims, key=lambda claim: claim.start or "")
    return [
        one for one in claims if one is last or not (one.valid_to and last.start) or is_before(last.start, one.valid_to)
    ]


def _authority(claim: Claim) -> tuple[bool, str, bool, float]:
    is_own = claim.quotes[0].predicate not in GROUP_LISTS
    return claim.percent is not None, claim.last_seen or claim.valid_from or "", is_own, claim.percent or 0
