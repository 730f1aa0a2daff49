"""Which documents a query names: by company, ticker or party, and among those by kind and period."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from hoptrail.core.documents import ANNUAL_REPORTS, Manifest
from hoptrail.extraction.text.dates import FULL_DATE, to_iso
from hoptrail.retrieval.names import NameIndex, Naming
from hoptrail.retrieval.terms import terms

MOST_GROUPS = 4
DAYS_TO_FILE = 7  # a current report is dated within days of its event
_AGREEMENT = r"\b(?:agreement|contract|lease|indenture|deed|NDA)s?\b"
_KINDS = {
    r"\b(?:10-?K|20-?F|40-?F|annual report)s?\b": ANNUAL_REPORTS,
    r"\b(?:10-?Q|quarterly report)s?\b": ("10-Q",),
    r"\b(?:8-?K|current report)s?\b": ("8-K",),
    r"\b(?:(?:press|earnings|news) release)s?\b": ("press release",),
    r"\b(?:proxy|DEF ?14A)\b": ("proxy statement",),
    _AGREEMENT: ("agreement",),
}
_YEAR = re.compile(r"(?i)(?<![\d$.,])((?:19|20)\d\d)(?![\d%]|[.,]\d)|(?:\b|(?<=Q\d))FY ?'?(\d\d)(?!\d)")
_ORDINALS = ("first", "second", "third", "fourth")
_QUARTER = re.compile(rf"(?i)(?<![a-z])Q([1-4])(?!\d)|\b([1-4])Q|\b({'|'.join(_ORDINALS)})[ -](?:fiscal )?quarter")
_FISCAL = re.compile(r"(?i)(?<![a-z])FY ?'?(?:20)?(\d\d)(?!\d)")
_CLAUSE_END = re.compile(r"(?<=[;:?])\s+|(?<=[a-z\"”)]\.)\s+(?=[A-Z])")


@dataclass(frozen=True)
class Choice:
    """`groups` has the likeliest documents of each company that is named, and `named` all of theirs, those first."""

    query: str  # less the words that only say which document, since every chunk of it has them in its context
    groups: list[list[Manifest]] = field(default_factory=list)
    named: list[str] = field(default_factory=list)


class DocumentIndex:
    def __init__(self, manifests: Iterable[Manifest]) -> None:
        self.manifests = sorted(manifests, key=lambda one: one.id)
        self._names = NameIndex(self.manifests)

    def naming(self, names: Iterable[str]) -> list[Manifest]:
        """The documents that have any of these whole names."""
        return list({one.id: one for name in names for one in self._names.documents_of(name)}.values())

    def namings(self, query: str, allows: Callable[[str], bool]) -> list[Naming]:
        return [
            one._replace(documents=allowed)
            for one in self._names.find(query)
            if (allowed := [document for document in one.documents if allows(document.id)])
        ]

    def choose(self, query: str, allows: Callable[[str], bool]) -> Choice:
        if not (namings := self.namings(query, allows)):
            return Choice(query)
        counts = Counter(document.id for one in namings for document in one.documents)
        known = {document.id: document for one in namings for document in one.documents}
        agreements = [one for one in known.values() if one.kind == "agreement"]
        most = max((counts[one.id] for one in agreements), default=0)
        shared = [one for one in agreements if counts[one.id] == most > 1]
        if shared and re.search(_AGREEMENT, query, re.IGNORECASE):
            groups = [_narrowed(shared, query)]
        else:
            own = ([d for d in one.documents if not shared or d.kind != "agreement"] for one in namings)
            groups = [_narrowed(group, query) for group in (shared, *own) if group]
        groups = [group for at, group in enumerate(groups) if group not in groups[:at]]
        first = {one.id: one for group in groups for one in group}
        groups = groups if len(groups) <= MOST_GROUPS else [list(first.values())]
        return Choice(_without_names(query, namings, bool(shared)), groups, list(first | known))


def _narrowed(documents: list[Manifest], query: str) -> list[Manifest]:
    """Each step is skipped if it would leave nothing."""
    kinds = {kind for words, named in _KINDS.items() if re.search(words, query, re.IGNORECASE) for kind in named}
    of_kind = [one for one in documents if one.kind in kinds]
    timely = _of_period(of_kind or documents, query)
    if of_kind and kinds == {"agreement"}:  # a report may describe an agreement that is not there itself
        return of_kind + [one for one in _of_period(documents, query) if one not in of_kind]
    return timely or of_kind or documents


def _of_period(documents: list[Manifest], query: str) -> list[Manifest]:
    days = [day for written in re.findall(FULL_DATE, query) if len(day := to_iso(written) or "") == 10]
    if of_the_day := [one for one in documents for day in days[-1:] if one.period_end == day or _follows(one, day)]:
        return of_the_day
    if not (years := [int(whole or f"20{short}") for whole, short in _YEAR.findall(query)]):
        return []
    # A report also shows the years before its own, so the latest one named has them all.
    year = max(years)
    own = [one for one in documents if one.fiscal_year == year]
    quarters = {int(a or b or _ORDINALS.index(c.lower()) + 1) for a, b, c in _QUARTER.findall(query)}
    if of_the_quarter := [one for one in own if one.quarter in quarters]:
        return of_the_quarter
    if any(one.kind in ANNUAL_REPORTS for one in own):
        return [one for one in own if one.kind in ANNUAL_REPORTS or one.quarter == 4]
    later = [one for one in documents if one.kind in ANNUAL_REPORTS and 0 < (one.fiscal_year or 0) - year <= 2]
    dated = [one for one in documents if one not in own and (one.date or "").startswith(str(year))]
    return own + (sorted(later, key=lambda one: one.fiscal_year or 0)[:1] or dated)


def _follows(document: Manifest, day: str) -> bool:
    if len(document.date or "") != 10:
        return False
    return 0 <= (date.fromisoformat(document.date or "") - date.fromisoformat(day)).days <= DAYS_TO_FILE


def _without_names(query: str, namings: Sequence[Naming], are_parties: bool) -> str:
    spans = [(one.start, one.end) for one in namings]
    lead = re.search(rf"(?:[A-Z][\w-]* )*(?i:{_AGREEMENT}),? (?:by and )?(?:between|among)\b", query[: spans[0][0]])
    if lead and (are_parties or spans[0][0] - lead.end() < 60):
        last = max(
            end for start, end in spans if not re.search(r"[;?]", query[lead.end() : start]) or start == spans[0][0]
        )
        spans = [(lead.start(), last), *(span for span in spans if span[0] > last)]
    rest = query
    for start, end in reversed(spans):
        rest = f"{rest[:start]}\0{rest[end:]}"
    # A sentence that does nothing but point to the document goes with the names.
    clauses = [one for one in _CLAUSE_END.split(rest) if "\0" not in one or len(terms(one)) > 1]
    rest = re.sub(r"[\"“]?\0\.?[\"”]?", " ", " ".join(clauses) or rest)
    rest = " ".join(_FISCAL.sub(r" 20\1 ", rest).split())
    return rest if terms(rest) else query
