"""One entity's profile and timeline, the paths between two, and the whole graph for networkx."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from hoptrail.audit.links import endings_of, known_entity, known_relations, links_of, links_with
from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.core.links import Link, Moment, Paths, Profile
from hoptrail.core.passages import Citation
from hoptrail.graph.query.walks import Edge, describe_edge, shortest_paths
from hoptrail.graph.timeline import holds_at
from hoptrail.retrieval.snapshot import Snapshot

if TYPE_CHECKING:
    import networkx as nx

MOST_HOPS = 10
_ONE_OFF = ("ACQUIRED", "SPUN_OFF", "AMENDS", "PARTY_TO", OPEN_RELATION)  # these happen; the others begin


def profile(snapshot: Snapshot, name: str | Entity, as_of: str | None) -> Profile:
    entity = known_entity(snapshot, name)
    links = links_of(snapshot, entity.id, as_of)
    links.sort(key=lambda link: (link.relation == OPEN_RELATION, link.relation, link.subject, link.object, link.id))
    endings = endings_of(snapshot, [link.id for link in links if link.valid_to])
    moments = {(one.date, one.event): one for link in links for one in _moments(snapshot, link, endings)}
    documents = sorted(set(snapshot.catalog.names_of(entity.id)["document_id"].to_pylist()))
    return Profile(entity=entity, links=links, timeline=[moments[key] for key in sorted(moments)], documents=documents)


def _moments(snapshot: Snapshot, link: Link, endings: Mapping[str, Citation]) -> Iterator[Moment]:
    """Where the text gives no date, the moment is that of the document, and says so."""
    fact, best = describe_edge(dict(link) | {"valid_from": None, "valid_to": None}), link.citations[0]
    if link.valid_from and link.modality != "negated":
        label = "Planned: " if link.modality == "planned" else "" if link.relation in _ONE_OFF else "Began: "
        yield Moment(date=link.valid_from, event=label + fact, citation=best)
    if link.valid_to and link.modality in ("asserted", "terminated"):
        yield Moment(date=link.valid_to, event=f"Ended by then: {fact}", citation=endings.get(link.id, best))
    if not (link.valid_from or link.valid_to) and link.relation != OPEN_RELATION:
        dated = [(date, one) for one in link.citations if (date := snapshot.manifest(one.document_id).date)]
        if dated:
            date, citation = min(dated, key=lambda pair: pair[0])
            manner = {"asserted": "", "planned": " as planned", "negated": " as untrue", "terminated": " as over"}
            yield Moment(date=date, event=f"Reported{manner[link.modality]}: {fact}", citation=citation)


def paths(
    snapshot: Snapshot,
    ends: tuple[str | Entity, str | Entity],
    relations: Sequence[str],
    as_of: str | None,
    max_hops: int,
    limit: int,
) -> Paths:
    if not 1 <= max_hops <= MOST_HOPS or limit < 1:
        raise HoptrailError(f"max_hops must be from 1 to {MOST_HOPS}, and limit at least 1.")
    relations = known_relations(snapshot, relations)
    source, target = (known_entity(snapshot, end) for end in ends)

    def counts(edge: Edge) -> bool:
        is_in_scope = any(map(snapshot.searcher.allows, edge["document_ids"]))
        is_struck = snapshot.searcher.struck.issuperset(edge["chunk_ids"])
        return is_in_scope and not is_struck and (as_of is None or holds_at(edge, as_of))

    found = shortest_paths(
        snapshot.graph,
        source.id,
        target.id,
        counts=counts,
        max_hops=max_hops,
        limit=limit + 1,
        relations=relations,
    )
    links = links_with(snapshot, {edge["id"] for path in found for edge in path})
    routes = [
        [links[edge["id"]] for edge in path] for path in found[:limit] if all(edge["id"] in links for edge in path)
    ]
    return Paths(source=source, target=target, paths=routes, has_more=len(found) > limit)


def to_networkx(snapshot: Snapshot, as_of: str | None) -> nx.MultiDiGraph[str]:
    import networkx as nx

    projection = snapshot.catalog.projection
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for entity in projection.entities.select(list(Entity.model_fields)).to_pylist():
        graph.add_node(entity.pop("id"), **entity)
    for edge in projection.edges.to_pylist():
        if as_of is None or holds_at(edge, as_of):
            stated = {name: value for name, value in edge.items() if value is not None}
            graph.add_edge(stated.pop("subject_id"), stated.pop("object_id"), stated.pop("id"), **stated)
    return graph
