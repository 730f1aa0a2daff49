"""What a sentence says around a percentage that the bare figure would lose: a bound, a range, a class, a year."""

from __future__ import annotations

import re

from hoptrail.extraction.text.shares import PERCENT, stated_share

_NUMBER = r"\d{1,3}(?:[.,]\d+)?(?: ?%| percent| per cent)?"
BOUND = (
    r"(?:(?:no |not )?(?:more|less|greater|fewer) than |(?:just )?(?:over|under|above|below) |at (?:least|most) "
    rf"|up to |in excess of |[<>≤≥] ?|between {_NUMBER} and |(?<![\d.,]){_NUMBER}(?: ?[-–—] ?| to ))"
)
SHARE_CLASS = re.compile(
    r"(?:(?i:preference|preferred|non-?voting|deferred|redeemable|convertible)|(?:[Cc]lass|[Ss]eries) [A-Z]\b|\b[A-D]"
    r"(?= (?:ordinary )?shares))"
)
_STAKE = re.compile(
    rf"(?P<bound>{BOUND})?(?P<size>{PERCENT})(?P<open> or (?:more|less|greater|above|below))?"
    rf"(?P<kind> of (?:[\w.’'-]+,? ){{0,5}}?{SHARE_CLASS.pattern} (?i:(?:[a-z-]+ ){{0,2}}?(?:shares|stock|units)))?"
)
_CELL = re.compile(rf"(?:{BOUND})?\d{{1,3}}(?:\.\d+|,\d\d?)? ?(%?)(?: or (?:more|less))?(?: ?\(\w\))?", re.I)
_CLAUSE = re.compile(r";|, (?:and|while|whereas|but) (?=(?:[Ii]n|for|during) (?:\w+ )?\d{4}|[A-Z])")


def qualified_stake(quote: str, holder: str, percent: float | None) -> str | None:
    """The words for a holder's stake, if they say more than a figure: "less than 5%", "90% of the preferred stock"."""
    stakes = [one for one in _STAKE.finditer(quote) if not quote.endswith("from ", 0, one.start())]
    if percent is not None:
        stakes = [one for one in stakes if percent in map(stated_share, re.findall(PERCENT, one[0]))]
    if len(stakes) > 1:
        stakes = [one for one in stakes if 0 <= quote.find(holder.split()[0]) < one.start()][:1]
    return next((one[0] for one in stakes if one["bound"] or one["open"] or one["kind"]), None)


def cell_share(cell: str) -> tuple[float, bool] | None:
    """The last figure in a table's cell for a stake, and whether it has a percent sign."""
    if not (match := _CELL.fullmatch(cell)):
        return None
    figure = re.findall(r"\d+(?:[.,]\d+)?", re.sub(r"\(\w\)", "", cell))[-1]
    return (
        (float(figure.replace(",", ".")), bool(match[1])) if match[1] or re.match(r"[\d.]+ ?(?:\(|$)", cell) else None
    )


def years_of_share(quote: str, party: str) -> list[str]:
    """The years for which a sentence gives a customer's or supplier's share of the business."""
    if " | " in quote or not re.search(PERCENT, quote):
        return []
    quote = re.sub(r"\([^()]*%[^()]*\)", "", quote)  # "45% (2023: 61%)" compares with another year
    own = " ".join(clause for clause in _CLAUSE.split(quote) if party.split()[0].rstrip(",") in clause)
    years = [re.findall(r"(?<![\d$,.])(?<!since )(?<!until )(?:19|20)\d\d\b", text) for text in (own, quote)]
    return sorted(years[0] or years[1])
