"""The preamble of an agreement: each party, the words that describe it, and the terms by which it is then known."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hoptrail.extraction.text.names import has_legal_form, is_generic, name_runs, type_by_shape
from hoptrail.extraction.text.places import jurisdiction

OPENING = re.compile(r"(?i)\b(?:between|among(?:st)?)\b:?|(?m:^parties:?$)")
CLOSING = re.compile(
    r"(?i:\bwhereas\b|\bw ?i ?t ?n ?e ?s ?s ?e ?t ?h|\bnow,? therefore|table of contents)"
    r"|\b(?:RECITALS?|Recitals?|BACKGROUND|Background|ARTICLE|Article)\b|(?m:^1\.[\d ])"
    r"|[)”\"a-z]\.[\"”]? (?!Herein)[A-Z][a-z]+ "
)
_ITEM = re.compile(
    r"(?:\A|[;\n]|\b(?:and|And|AND)\b:?|[)\"”],?|(?:INC|LLC|CORP|CORPORATION|Inc|LTD|Ltd|Limited|plc"
    r"|& C[oO])\.?,?|ation,|pany,"
    r"|on the one hand,|\bas [\w/ -]{3,35},)\s*(?:\(?(?:\d|[a-c]|i{1,3})[.)] )?(?:(?:the|The|THE) )?\Z"
)
_DESCRIBED = re.compile(r"\.?,? (?:an? |of |with |having |whose |\((?:[a-z ,]{0,40})[\"“])")
_TERM = re.compile(
    r"(?:\(|\b(?i:hereinafter|referred to|called))[a-z ,]{0,40}[\"“] ?([A-Z\d][^\"“”\n]{0,40}?)[,.]?[\"”]"
)
_OR_TERM = re.compile(r" or (?:the )?[\"“]([A-Z][^\"“”\n]{0,40}?)[,.]?[\"”]")


class Party(NamedTuple):
    start: int
    end: int  # of its name
    last: int  # the end of what is said of it
    terms: list[str]


def preamble_parties(text: str, *, runs_on: bool = False) -> list[Party]:
    """Those of the list that names the most, since a cover may stand above it. A list may begin in an earlier chunk."""
    starts = [0] if runs_on else [opening.end() for opening in OPENING.finditer(text)]
    lists = [list(_parties(text, start, is_run_on=runs_on)) for start in starts[:4]]
    return max(lists, key=lambda found: (sum(bool(one.terms) for one in found), len(found)), default=[])


def _parties(text: str, start: int, *, is_run_on: bool) -> Iterator[Party]:
    limits = [found.start() + 1 for pattern in (CLOSING, OPENING) if (found := pattern.search(text, start))]
    end = min([*limits, len(text)])
    names: list[tuple[int, int]] = []
    for first, last in name_runs(text):
        name, before = text[first:last], text[start:first]
        if not start <= first < end or before.count("(") > before.count(")") or is_generic(name) or jurisdiction(name):
            continue
        is_described = bool(_DESCRIBED.match(text, last))
        is_party = (
            has_legal_form(name) or name.lower().endswith("& co") or (is_described and (" " in name or not names))
        )
        if not names and not is_run_on and len(before) > 12:
            return  # "between" was about something else
        if (is_party or (not names and type_by_shape(name) == "organization")) and _ITEM.search(
            before[-60:] if names else "\n"
        ):
            names.append((first, last))
    for (first, last), (following, _) in zip(names, [*names[1:], (end, end)], strict=False):
        term = _TERM.search(text, last, following + 2)
        other = term and _OR_TERM.match(text, term.end())
        yield Party(first, last, following, [one[1] for one in (term, other) if one and "ollective" not in one[0]])
