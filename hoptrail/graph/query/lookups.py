"""Cypher that starts from known entities, in the form that both stores answer from their index."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

# The embedded store scans every entity for `IN`. But each lookup is one more part of the query to plan.
MOST_LOOKUPS = 6


class Union(NamedTuple):
    cypher: str  # empty if there are no entities
    parameters: dict[str, Any]


def from_entities(*parts: tuple[str, Sequence[str], str]) -> Union:
    """Each part is a name for its parameters, the ids of the entities `a`, and the rest of its query."""
    queries, parameters = [], dict[str, Any]()
    are_many = sum(len(ids) for _, ids, _ in parts) > MOST_LOOKUPS
    for name, given, rest in parts:
        if len(ids := list(dict.fromkeys(given))) > 1 and are_many:
            queries.append(f"MATCH (a:Entity) WHERE a.id IN ${name} {rest}")
            parameters[name] = ids
            continue
        for place, one in enumerate(ids):
            queries.append(f"MATCH (a:Entity {{id: ${name}_{place}}}) {rest}")
            parameters[f"{name}_{place}"] = one
    return Union(" UNION ALL ".join(queries), parameters)
