"""Groups of entities that belong together, by the Louvain method (Blondel and others, 2008)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import pyarrow.compute as pc

from hoptrail.core.facts import OPEN_RELATION
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import among, tuples

MOST_ENTITIES = 20_000  # the most mentioned; this bounds the time on a large graph
_OPEN_FACT, _MENTION = 0.5, 0.2  # against 1 for a fact of the ontology


class Group(NamedTuple):
    entity_ids: list[str]  # the most connected first
    chunk_ids: list[str]  # those that are about a member or mention one


def find_communities(projection: Projection, scope: Collection[str] | None) -> list[Group]:
    """The largest first, by their chunks. Places are left out, since they tie everything to everything."""
    import networkx as nx

    entities = projection.entities.filter(pc.field("type") != "place")
    ids = entities.sort_by([("chunks", "descending"), ("id", "ascending")])["id"][:MOST_ENTITIES].combine_chunks()
    wanted = pc.field("entity_id").isin(ids)
    if scope is not None:
        in_scope = among(projection.chunks, "document_id", scope)
        wanted &= pc.field("chunk_id").isin(in_scope["id"].combine_chunks())
    about, mentions = (
        tuples(table.filter(wanted), "chunk_id entity_id") for table in (projection.about, projection.mentions)
    )

    weights: dict[tuple[str, ...], float] = defaultdict(float)
    edges = projection.edges.filter(pc.field("subject_id").isin(ids) & pc.field("object_id").isin(ids))
    for edge in edges.select(["subject_id", "object_id", "relation", "document_ids"]).to_pylist():
        if scope is None or any(one in scope for one in edge["document_ids"]):
            pair = tuple(sorted((edge["subject_id"], edge["object_id"])))
            weights[pair] += _OPEN_FACT if edge["relation"] == OPEN_RELATION else 1
    subjects = dict(about)
    for pair in {tuple(sorted((subjects[chunk], entity))) for chunk, entity in mentions if chunk in subjects}:
        weights[pair] += _MENTION

    # The method's result depends on the order of its sets, which for numbers, unlike text, is the same in every run.
    names = sorted({name for pair in weights for name in pair})
    numbers = {name: number for number, name in enumerate(names)}
    graph: nx.Graph[int] = nx.Graph()
    graph.add_weighted_edges_from(
        (numbers[a], numbers[b], weight) for (a, b), weight in sorted(weights.items()) if a != b
    )
    parts = nx.community.louvain_communities(graph, seed=0)
    members = [[names[number] for number in part] for part in parts]
    home = {entity: place for place, group in enumerate(members) for entity in group}
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for weight, links in ((2, about), (1, mentions)):
        for chunk, entity in links:
            if entity in home:
                votes[chunk][home[entity]] += weight
    chunks = defaultdict(list)
    for chunk in sorted(votes):
        chunks[min(votes[chunk].items(), key=lambda vote: (-vote[1], vote[0]))[0]].append(chunk)
    degree = {names[number]: weight for number, weight in graph.degree(weight="weight")}
    groups = [Group(sorted(one, key=lambda e: (-degree[e], e)), chunks[place]) for place, one in enumerate(members)]
    return sorted((one for one in groups if one.chunk_ids), key=lambda one: (-len(one.chunk_ids), one.entity_ids[0]))
