"""Tools over the graph of facts."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.audit import links, profiles
from hoptrail.core.errors import HoptrailError
from hoptrail.graph.query.schema import valid_names

MOST_ROWS = 10_000
FACTS_A_RELATION = 8
MOST_NEIGHBOURS = 500
QUERY_SECONDS = 30.0

Named = Annotated[str, Field(description="A name or an id.")]
AsOf = Annotated[str | None, Field(description="Only facts that held then: 2021, 2021-03 or 2021-03-09.")]


def entity(context: ToolContext, name: Named) -> Result:
    """Look up a company, person or place: its names, how many facts of each relation it has, and the first few."""
    snapshot, found = context.snapshot, context.entity(name)
    facts, counts = links.neighbours(snapshot, found.id, (), context.as_of(None), FACTS_A_RELATION)
    named_in = set(snapshot.catalog.names_of(found.id)["document_id"].to_pylist())
    result = found.model_dump() | {"relations": counts, "facts": facts}
    if (total := sum(counts.values())) > len(facts):
        result["cut_short"] = f"facts has {len(facts)} of {total}. `neighbours` lists all those of a relation."
    return result | {"documents": sorted(filter(snapshot.searcher.allows, named_in))}


def neighbours(context: ToolContext, name: Named, relations: list[str] | None = None, as_of: AsOf = None) -> Result:
    """List the facts that have an entity on either side, with quotes. `relations` keeps only those, such as OWNS."""
    found, wanted = context.entity(name), [one.upper() for one in relations or ()]
    facts, counts = links.neighbours(context.snapshot, found.id, wanted, context.as_of(as_of), MOST_NEIGHBOURS)
    return {"entity": found.name, "total": sum(counts.values()), "facts": facts}


def paths(
    context: ToolContext, source: Named, target: Named, relations: list[str] | None = None, as_of: AsOf = None
) -> Result:
    """Find the shortest chains of facts that connect two entities."""
    ends, wanted = (context.entity(source), context.entity(target)), [one.upper() for one in relations or ()]
    found = profiles.paths(context.snapshot, ends, wanted, context.as_of(as_of), max_hops=6, limit=5)
    return {"paths": found.paths, "has_more": found.has_more}


def owners(context: ToolContext, name: Named, as_of: AsOf = None) -> Result:
    """Trace who owns an entity, with stakes multiplied along chains. `unexplained` is the percent not traced."""
    from hoptrail.audit.reading import ownership_of

    found = ownership_of(context.snapshot, context.entity(name), context.as_of(as_of))
    return {
        "entity": found.entity.name,
        "unexplained": found.unexplained,
        "owners": found.owners,
        "stakes": found.stakes,
    }


def schema(context: ToolContext) -> Result:
    """Describe the graph for Cypher: its dialect, nodes, relations and properties."""
    return context.snapshot.schema()


def cypher(context: ToolContext, query: str, parameters: dict[str, Any] | None = None) -> Result:
    """Run a read-only Cypher query, for counts and whole lists. Facts are edges between (:Entity {id, name, type}),
    with quote, chunk_ids, percent, role, valid_from and valid_to.
    """
    snapshot = context.snapshot
    if snapshot.searcher.scope is not None:
        raise HoptrailError("A query would see documents that are out of scope. Use `neighbours`.")
    columns, rows = snapshot.cypher(query, parameters, timeout=min(context.seconds, QUERY_SECONDS), max_rows=MOST_ROWS)
    # Neo4j takes an unknown property for a null, and says nothing.
    is_blank = not rows or any(all(row[at] is None for row in rows) for at in range(len(columns)))
    return {"columns": columns, "rows": rows} | ({"note": valid_names(snapshot.catalog.projection)} if is_blank else {})
