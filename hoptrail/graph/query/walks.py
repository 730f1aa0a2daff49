"""The edges around some entities, and the shortest paths between two, on either store."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from itertools import islice, pairwise
from typing import Any

from hoptrail.graph.query.lookups import edges_around
from hoptrail.graph.stores.base import DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT, GraphStore

Edge = dict[str, Any]


def edges_of(
    graph: GraphStore,
    ids: Collection[str],
    relations: Collection[str] = (),
    *,
    limit: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Edge]:
    rows = graph.look_up(edges_around(ids, relations, limit), timeout=timeout, max_rows=10 * DEFAULT_MAX_ROWS)
    edges = {edge["id"]: edge for edge in rows}
    return sorted(edges.values(), key=lambda edge: (-edge["confidence"], edge["relation"], edge["id"]))


def shortest_paths(
    graph: GraphStore,
    source: str,
    target: str,
    *,
    counts: Callable[[Edge], bool],
    max_hops: int,
    limit: int | None = None,
    relations: Collection[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> list[list[Edge]]:
    """The shortest paths along edges that `counts`, in either direction, with the surest edge for each step.

    No path runs through a place: that two companies are both incorporated in one state does not connect them.
    """
    import networkx as nx

    deadline = time.monotonic() + timeout
    known: nx.Graph[str] = nx.Graph()
    reached, frontiers = [{source}, {target}], [{source}, {target}]
    for _ in range(max_hops):
        if reached[0] & reached[1] or not all(frontiers):
            break
        side = int(len(frontiers[1]) < len(frontiers[0]))
        found: set[str] = set()
        for edge in edges_of(graph, frontiers[side], relations, timeout=max(deadline - time.monotonic(), 0.001)):
            ends = edge["subject_id"], edge["object_id"]
            places = {edge[f"{end}_id"] for end in ("subject", "object") if edge[f"{end}_type"] == "place"}
            if counts(edge) and places <= {source, target} and not known.has_edge(*ends):
                known.add_edge(*ends, edge=edge)
                found.update(ends)
        frontiers[side] = found - reached[side]
        reached[side] |= found
    if source == target or not reached[0] & reached[1]:
        return []
    routes = islice(nx.all_shortest_paths(known, source, target), limit)
    return [[known.edges[step]["edge"] for step in pairwise(route)] for route in routes]


def _in_words(relation: str) -> str:
    words = relation.lower().replace("_", " ")
    if words.endswith(" of") or words in ("party to", "lender to"):
        return f"is {'an' if words[0] in 'aeiou' else 'a'} {words}"
    return f"is {words}" if words.endswith(("ed by", "ed in", "known as")) else words


def describe_edge(edge: Edge) -> str:
    """Such as "Ann Roe is an officer of Acme Inc. (CFO, from 2019)"."""
    details = [
        f"{edge['percent']:g}%" if edge["percent"] is not None else "",
        edge["role"],
        edge["valid_from"] and f"from {edge['valid_from']}",
        edge["valid_to"] and f"until {edge['valid_to']}",
    ]
    verb = edge["predicate"] if edge["relation"] == "RELATED_TO" else _in_words(edge["relation"])
    note = ", ".join(filter(None, details))
    return f"{edge['subject']} {verb} {edge['object']}" + (f" ({note})" if note else "")
