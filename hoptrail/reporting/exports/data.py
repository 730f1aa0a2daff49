"""Formats for other programs: JSON and GraphML."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.links import Link, Ownership, Paths, Profile
from hoptrail.reporting.exports.contents import is_many, listed
from hoptrail.reporting.exports.tables import plain, with_index
from hoptrail.reporting.rendering.characters import printable


def json(results: Any) -> bytes:
    values = [_jsonable(result) for result in listed(results)]
    return _dumped(values if is_many(results) else values[0], indent=2) + b"\n"


def _jsonable(result: Any) -> Any:
    if isinstance(result, BaseModel):
        return result
    if isinstance(result, nx.Graph):
        return nx.node_link_data(result, edges="edges")
    table = with_index(result)
    if not table.columns.is_unique:
        raise HoptrailError("JSON needs a different name for each column. Rename the table's columns, or use .csv.")
    rows = table.itertuples(index=False, name=None)
    return [{str(name): None if one is pd.NaT else one for name, one in zip(table, row, strict=True)} for row in rows]


def _dumped(value: Any, indent: int | None = None) -> bytes:
    def fallback(unknown: Any) -> Any:
        return unknown.tolist() if isinstance(unknown, np.generic | np.ndarray) else plain(unknown)

    try:
        return to_json(value, indent=indent, inf_nan_mode="null", fallback=fallback)
    except PydanticSerializationError as error:
        raise HoptrailError(f"This cannot be written as JSON: {error}. Use .html or .xlsx.") from error


def graphml(results: Sequence[Any], title: str) -> bytes:
    graphs = [_graph(result) for result in results] or [nx.MultiDiGraph()]
    if len({type(graph) for graph in graphs}) > 1:
        raise HoptrailError("Graphs of different kinds cannot share a GraphML file. Export each to its own.")
    given = graphs[0] if len(graphs) == 1 else nx.compose_all(graphs)
    graph: nx.Graph[str] = nx.MultiDiGraph() if given.is_directed() else nx.MultiGraph()
    graph.graph["name"] = printable(title)
    nodes = _typed([attributes for _, attributes in given.nodes(data=True)])
    graph.add_nodes_from(zip((printable(str(node)) for node in given), nodes, strict=True))
    edges = list(given.edges(data=True))
    for number, ((one, other, _), attributes) in enumerate(
        zip(edges, _typed([edge[2] for edge in edges]), strict=True)
    ):
        # The key becomes the edge's id, which must be unique in the file.
        graph.add_edges_from([(printable(str(one)), printable(str(other)), f"e{number}", attributes)])  # type: ignore[list-item]
    content = io.BytesIO()
    nx.write_graphml(graph, content, infer_numeric_types=True)
    return content.getvalue()


def _typed(items: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """GraphML has no null and no list, and gives each attribute one type."""
    scalars = [
        {printable(str(name)): scalar for name, value in item.items() if (scalar := _scalar(value)) is not None}
        for item in items
    ]
    kinds = defaultdict(set)
    for item in scalars:
        for name, value in item.items():
            kinds[name].add(float if type(value) is int else type(value))
    return [{name: str(value) if len(kinds[name]) > 1 else value for name, value in item.items()} for item in scalars]


def _scalar(value: Any) -> Any:
    if isinstance(value, list | tuple | set | Mapping | np.ndarray):
        return printable(_dumped(value).decode())
    value = plain(value)
    return value if value is None or isinstance(value, int | float) else str(value)


def _graph(result: Any) -> nx.Graph[Any]:
    match result:
        case nx.Graph():
            return result
        case Paths():
            return _linked([link for path in result.paths for link in path], result.source, result.target)
        case Ownership():
            return _linked(result.stakes, result.entity)
        case Profile():
            return _linked(result.links, result.entity)
    raise HoptrailError(
        f"A result of type {type(result).__name__} is not a graph. GraphML takes `kb.to_networkx()`, paths, ownership "
        "or a profile; for this one use .html, .xlsx or .json."
    )


def _linked(links: Sequence[Link], *entities: Entity) -> nx.MultiDiGraph[str]:
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for link in links:
        graph.add_node(link.subject_id, name=link.subject)
        graph.add_node(link.object_id, name=link.object)
        claim = link.model_dump(exclude={"subject", "subject_id", "object", "object_id", "citations"})
        claim |= {
            "quotes": [one.quote for one in link.citations],
            "locations": [one.location for one in link.citations],
        }
        graph.add_edge(link.subject_id, link.object_id, key=link.id, **claim)
    for entity in entities:
        graph.add_node(entity.id, **entity.model_dump(exclude={"id"}))
    return graph
