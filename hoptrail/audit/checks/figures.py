"""Figures that two documents state differently."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from hoptrail.analysis.figures.items import standard_items
from hoptrail.analysis.figures.reported import Accounts, differ, is_same_row, reports_among
from hoptrail.analysis.figures.statements import Figure
from hoptrail.audit.case import Case, Flag, Quote, grouped, listed
from hoptrail.graph.names import parse

HEADLINE = ("revenue", "net_income", "total_assets")


def conflicting_figures(case: Case) -> Iterator[Flag]:
    """One finding for each period and pair of documents."""
    if case.snapshot is None:
        return
    snapshot = case.snapshot.known_by(case.as_of)
    reports = reports_among(one for one in snapshot.searcher.index.manifests if snapshot.searcher.allows(one.id))
    for own in grouped(reports, lambda one: parse(one.subject).stem).values():
        figures = Accounts(snapshot, own).figures if len(own) > 1 else []
        pairs = [
            pair for versions in grouped(figures, lambda one: one.key).values() for pair in combinations(versions, 2)
        ]
        differing = [
            (old, new)
            for old, new in pairs
            if old.item in standard_items() and is_same_row(old, new) and differ(old, new)
        ]
        by_place = grouped(differing, lambda pair: (str(pair[0].period), pair[0].document.id, pair[1].document.id))
        for (period, first, second), found in by_place.items():
            changes = listed([f"{old.item.replace('_', ' ')} is {old.cell} and then {new.cell}" for old, new in found])
            yield Flag(
                f"{first} and {second} differ on {own[0].subject} for {period}: {changes}.",
                "medium" if any(old.item in HEADLINE for old, _ in found) else "low",
                evidence=[_quote(one) for pair in found for one in pair],
                entity_ids=case.ids_of(own[0].subject),
                key=[period, *(one.document.hash for one in found[0])],
            )


def _quote(figure: Figure) -> Quote:
    return Quote(figure.cell.quote, figure.document.id, figure.cell.source.chunk.id, figure.cell.page)
