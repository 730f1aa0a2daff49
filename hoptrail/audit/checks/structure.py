"""Ownership that cannot be, or that goes round in a circle."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import networkx as nx

from hoptrail.audit.case import MOST_NAMED, Case, Claim, Flag, are_contemporary, grouped, listed
from hoptrail.audit.holdings import Holders, Holdings
from hoptrail.audit.stakes import ROUNDING, STAKE_RELATIONS, STEERING_RELATIONS, Stake, ends, merge_stakes
from hoptrail.core.findings import Severity
from hoptrail.graph.timeline import is_before

_MOST_PAST_DATES = 20  # for each company


def ownership_cycle(case: Case) -> Iterator[Flag]:
    """One flag for each group of companies that own one another, however many cycles run through it."""
    stakes = {(one.holder, one.held): one for one in merge_stakes(case.holding(*STAKE_RELATIONS)) if one.percent != 0}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from(stakes)
    for ring in nx.strongly_connected_components(graph):
        if len(ring) < 2:
            continue
        members = sorted(ring, key=lambda one: (case.names[one], one))
        following = min(one for one in graph[members[0]] if one in ring)
        route = [members[0], *nx.shortest_path(graph, following, members[0])]
        cycle = [stakes[pair] for pair in pairwise(route)]
        steps = [f"{one.holder_name} owns {_size(one)}{case.names[one.held]}" for one in cycle]
        wider = (
            f" It is one cycle among {len(ring):,} companies that own one another." if len(ring) > len(cycle) else ""
        )
        claims = [one.claims[0] for one in cycle]
        is_sure = are_contemporary(claims)
        doubt = "" if is_sure else " The stakes were reported years apart, so this may be a reorganisation."
        message = f"Ownership runs in a circle: {listed(steps)}.".replace("..", ".") + wider + doubt
        yield Flag(message, "high" if is_sure else "medium", members, claims, sorted(ring))


def _size(stake: Stake) -> str:
    return "" if stake.percent is None else f"{stake.percent:g}% of "


def stakes_over_100(case: Case) -> Iterator[Flag]:
    """Separate stakes in one company that add up to more than all of it, now or over a stated period in the past."""
    holdings = Holdings(case.holding(*STAKE_RELATIONS, *STEERING_RELATIONS))
    stated = (claim for claim in case.stated(*STAKE_RELATIONS) if claim.modality == "asserted" and claim.percent)
    for held, claims in grouped(stated, lambda claim: ends(claim)[1]).items():
        if sum(claim.percent or 0 for claim in claims) <= 100:
            continue
        if _is_over(holders := holdings.holders(held)):
            yield _excess(case, held, holders, "")
        elif not case.as_of:
            for date, together in _past_overlaps(claims):
                if _is_over(holders := holdings.reconcile(merge_stakes(together))):
                    yield _excess(case, held, holders, date)
                    break


def _past_overlaps(claims: list[Claim]) -> Iterator[tuple[str, list[Claim]]]:
    """Only stated periods count: the date of a document does not show when a stake began or ended."""
    dated = [claim for claim in claims if claim.valid_from and not claim.ended_by]
    if any(claim.valid_to for claim in dated):
        for date in sorted({claim.valid_from or "" for claim in dated}, reverse=True)[:_MOST_PAST_DATES]:
            begun = (claim for claim in dated if (claim.valid_from or "") <= date)
            yield date, [claim for claim in begun if not claim.valid_to or is_before(date, claim.valid_to)]


def _is_over(holders: Holders) -> bool:
    return holders.total > 100 + ROUNDING * min(len(holders.counted), MOST_NAMED)


def _excess(case: Case, held: str, holders: Holders, date: str) -> Flag:
    stakes = [stake for stake in holders.counted if stake.percent]
    claims = [stake.claims[0] for stake in stakes]
    severity: Severity = "medium" if date else "high"
    doubt = ""
    if sum(stake.percent or 0 for stake in stakes if not stake.is_footnoted) <= 100 and any(
        stake.is_footnoted for stake in stakes
    ):
        severity, doubt = "low", " Footnotes to the table may give the same shares to several holders."
    elif not date and not are_contemporary(claims):
        severity, doubt = "medium", " They were reported years apart, so a sale may be missing from the documents."
    parts = listed([f"{stake.holder_name} {stake.percent:g}%" for stake in stakes])
    verb = f"added up in {date}" if date else "add up"
    message = f"The stakes in {case.names[held]} {verb} to {holders.total:g}%: {parts}.{doubt}"
    key = [held, *sorted(f"{stake.holder} {stake.percent:g}" for stake in stakes)]
    return Flag(message, severity, [held, *(stake.holder for stake in stakes)], claims, key)
