"""Who owns an entity, through every chain of stakes."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import networkx as nx
import numpy as np

from hoptrail.audit.case import listed
from hoptrail.audit.holdings import Holders, Holdings
from hoptrail.audit.stakes import ROUNDING, Stake
from hoptrail.core.errors import HoptrailError
from hoptrail.core.links import Owner

MOST_CHAINS = 10
LONGEST_CHAIN = 50
LARGEST_INVERTED = 2000  # entities in one ring of cross-holdings; a larger one is solved by iteration
_MOST_ROUNDS = 5000
_UNSTATED = "A stake on its chain is not stated."
_SLIGHT = 1e-4  # too little to remark on
_LEAK = 1e-12  # keeps a ring that owns all of itself solvable


@dataclass(frozen=True)
class Traced:
    owners: list[Owner]
    stakes: list[Stake]
    unexplained: float


def trace(holdings: Holdings, target: str, name: str) -> Traced:
    """Every holder above `target`, with its integrated ownership.

    That is the sum, over all routes down to the target that do not come back to the holder, of the product of their
    stakes. It is solved ring by ring, so its cost does not depend on the number of routes.
    """
    holders: dict[str, Holders] = {}
    queue, names = [target], {target: name}
    for held in queue:
        holders[held] = holdings.holders(held)
        for stake in (*holders[held].counted, *(one for one, _ in holders[held].repeats)):
            if stake.holder not in names:
                names[stake.holder] = stake.holder_name
                queue.append(stake.holder)
    counted = {held: one.counted for held, one in holders.items()}
    notes: defaultdict[str, list[str]] = defaultdict(list)
    shares, weights = _solve(counted, target, notes)
    gaps = _explain_total(holders, weights, names, target, notes)
    chains, cut = _chains(counted, target)
    reached = _above(counted, [target])
    unsure = _above(counted, [one.holder for held in reached for one in counted[held] if one.percent is None])
    for one in unsure:
        notes[one].append("At least this: a stake on another chain is not stated." if one in shares else _UNSTATED)
    for one in _above(counted, cut):
        notes[one].append(f"Only the largest chains are listed, up to {MOST_CHAINS} of {LONGEST_CHAIN} links each.")
    for held in queue:
        if holders[held].total > 100.5:
            for stake in counted[held]:
                notes[stake.holder].append(f"The stakes in {names[held]} add up to {holders[held].total:g}%.")
        for stake, other in holders[held].repeats:
            if stake.percent is not None:
                notes[stake.holder].append(
                    f"Reports {stake.percent:g}% of {names[held]}, which overlaps the stake of {other.holder_name} "
                    "and is counted once."
                )
            # With no stated chain to multiply along, a holder is shown at the figure that it reports.
            if stake.percent and held in shares and (stake.holder not in shares or stake.holder in unsure):
                shares[stake.holder] = max(shares.get(stake.holder, 0), stake.percent / 100 * shares[held])
                notes[stake.holder] = [note for note in notes[stake.holder] if note != _UNSTATED]
            if stake.holder not in chains and held in chains:
                chains[stake.holder] = [(stake.holder, *chains[held][0])]
        for stake in counted[held] if held in chains and held not in reached else ():
            if stake.holder not in chains:
                chains[stake.holder] = [(stake.holder, *chains[held][0])]
                notes[stake.holder].append(f"It owns part of {names[held]}, whose shares are counted under another.")
    direct = {stake.holder for stake in counted[target]}
    owners = [
        Owner(
            owner=names[one],
            owner_id=one,
            percent=round(min(100 * shares[one], 100), 8) if one in shares else None,
            chains=[[names[link] for link in chain] for chain in chains.get(one, ())],
            is_direct=one in direct,
            is_ultimate=not counted[one],
            note=" ".join(dict.fromkeys(notes[one])),
            untraced=round(gaps.get(one, 0), 8),
        )
        for one in queue[1:]
        if one in reached or one in chains
    ]
    owners.sort(key=lambda one: (one.percent is None, -(one.percent or 0), not one.is_direct, one.owner))
    stakes = [stake for held in queue if held in reached for stake in counted[held]]
    return Traced(owners, stakes, round(max(100 - holders[target].total, 0), 8))


def _explain_total(
    holders: Mapping[str, Holders],
    weights: Mapping[str, float],
    names: Mapping[str, str],
    target: str,
    notes: defaultdict[str, list[str]],
) -> dict[str, float]:
    """Notes that lead from the stated stakes to each figure, and on to 100%. Returns what is untraced at each level."""
    is_lifted = weights[target] > 1 + _SLIGHT
    for stake in holders[target].counted:
        if stake.percent and is_lifted and not holders[stake.holder].counted:
            notes[stake.holder].append(
                f"Its direct stake is {stake.percent:g}%, which counts as {stake.percent * weights[target]:.4g}% "
                f"because {names[target]} owns part of itself through cross-holdings."
            )
    tops = {one: 100 * weight for one, weight in weights.items() if not holders[one].counted and one != target}
    gaps = {one: (100 - holders[one].total) * weight for one, weight in weights.items() if one not in tops}
    gaps = {one: gap for one, gap in sorted(gaps.items(), key=lambda item: -item[1]) if gap > _SLIGHT}
    for one, gap in gaps.items():
        rest = 100 - holders[one].total
        notes[one].append(f"No stated stake accounts for {rest:.4g}% of it, which is {gap:.4g}% of {names[target]}.")
    adds_up = abs(sum(tops.values()) + sum(gaps.values()) - 100) < ROUNDING
    if tops and gaps and adds_up and (is_lifted or gaps.keys() != {target}):
        before = f" (the unexplained {100 - holders[target].total:.4g}%, lifted by cross-holdings)" if is_lifted else ""
        parts = [f"{gap:.4g}% in {names[one]}{before if one == target else ''}" for one, gap in gaps.items()]
        notes[max(sorted(tops), key=tops.__getitem__)].append(
            f"Stated stakes trace {sum(tops.values()):.4g}% to ultimate owners. The rest of the 100% is untraced: "
            f"{listed(parts).rstrip('.')}."
        )
    return gaps


def _above(counted: Mapping[str, list[Stake]], starts: Iterable[str]) -> set[str]:
    """These entities and all that hold them."""
    found = set(starts)
    queue = list(found)
    for held in queue:
        fresh = {stake.holder for stake in counted[held]} - found
        found |= fresh
        queue += fresh
    return found


def _solve(
    counted: Mapping[str, list[Stake]], target: str, notes: defaultdict[str, list[str]]
) -> tuple[dict[str, float], dict[str, float]]:
    """For each entity that has a chain with every stake stated: its share of the target, and what its holders divide.

    The two differ only in a ring, where the second includes what returns to the entity.
    """
    stated = {held: [stake for stake in stakes if stake.percent is not None] for held, stakes in counted.items()}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_node(target)
    graph.add_edges_from((held, stake.holder) for held in sorted(_above(stated, [target])) for stake in stated[held])
    rings = nx.condensation(graph)
    inflow: defaultdict[str, float] = defaultdict(float, {target: 1.0})
    shares: dict[str, float] = {}
    gross: dict[str, float] = {}
    for ring in nx.topological_sort(rings):
        members = sorted(rings.nodes[ring]["members"])
        if len(members) == 1:
            weights = {members[0]: inflow[members[0]]}
            shares |= weights
        else:
            weights, returns = _solve_ring(members, stated, inflow)
            shares |= {one: weights[one] / returns.get(one, 1) for one in members}
            for one in members:
                large = "" if returns else " The ring is very large, so this includes what returns to it."
                notes[one].append(f"It is in a ring of cross-holdings.{large}")
        gross |= weights
        for held in members:
            for stake in stated[held]:
                inflow[stake.holder] += weights[held] * (stake.percent or 0) / 100
    return shares | {target: 1.0}, gross


def _solve_ring(
    members: Collection[str], stated: Mapping[str, list[Stake]], inflow: defaultdict[str, float]
) -> tuple[dict[str, float], dict[str, float]]:
    """For each member, the sum over all its routes to the target, and over those back to itself."""
    place = {one: number for number, one in enumerate(members)}
    inner = [stake for held in members for stake in stated[held] if stake.holder in place]
    rows, columns = np.array([(place[stake.holder], place[stake.held]) for stake in inner]).T
    parts = np.array([(stake.percent or 0) / 100 for stake in inner])
    # Stakes that add up to more than the whole would grow without end around the ring, so they are scaled down to it.
    totals = np.array([sum(stake.percent or 0 for stake in stated[held]) / 100 for held in members])
    parts *= (1 - _LEAK) / np.maximum(totals, 1)[columns]
    weights = step = np.array([inflow[one] for one in members])
    if len(members) <= LARGEST_INVERTED:
        matrix = np.eye(len(members))
        matrix[rows, columns] -= parts
        routes = np.linalg.inv(matrix)
        returns = dict(zip(members, routes.diagonal().tolist(), strict=True))
        return dict(zip(members, (routes @ weights).tolist(), strict=True)), returns
    for _ in range(_MOST_ROUNDS):
        step = np.bincount(rows, parts * step[columns], len(members)).astype(float)
        weights = weights + step
        if step.sum() < _LEAK:
            return dict(zip(members, weights.tolist(), strict=True)), {}
    raise HoptrailError(
        f"A ring of {len(members):,} companies owns nearly all of itself, so its owners' shares cannot be worked out. "
        "The audit's ownership_cycle check lists it."
    )


def _chains(counted: Mapping[str, list[Stake]], target: str) -> tuple[dict[str, list[tuple[str, ...]]], set[str]]:
    """The largest chains of each holder, by a best-first search, and the holders that have more."""
    chains: dict[str, list[tuple[str, ...]]] = {}
    cut: set[str] = set()
    heap: list[tuple[bool, float, tuple[str, ...]]] = [(False, -1.0, (target,))]
    while heap:
        is_unstated, share, chain = heapq.heappop(heap)
        known = chains.setdefault(chain[0], [])
        if len(known) == MOST_CHAINS:
            cut.add(chain[0])
            continue
        known.append(chain)
        for stake in counted[chain[0]]:
            if stake.holder in chain:
                continue
            if len(chain) > LONGEST_CHAIN or len(chains.get(stake.holder, ())) == MOST_CHAINS:
                cut.add(stake.holder)
            else:
                part = 1 if stake.percent is None else stake.percent / 100
                heapq.heappush(heap, (is_unstated or stake.percent is None, share * part, (stake.holder, *chain)))
    return chains, cut
