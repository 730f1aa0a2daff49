"""Commands that look inside a knowledge base."""

from __future__ import annotations

import json
import math
from typing import Annotated, Any

import typer

from hoptrail.core import arithmetic
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import AsJson, AsOf, Graph, Kb, open_kb, pairs

app = typer.Typer()
Section = Annotated[str | None, typer.Option(help="A section's path, or some words of it.")]


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


@app.command()
def cypher(
    kb: Kb,
    query: str,
    param: Annotated[list[str] | None, typer.Option(help="A parameter, as NAME=VALUE; VALUE is JSON or text.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds.")] = 30.0,
    max_rows: int = 100_000,
    graph: Graph = None,
    as_json: AsJson = False,
) -> None:
    """Run a read-only Cypher query."""
    parameters = {name: _json_or_text(value) for name, value in pairs(param, "--param").items()}
    with open_kb(kb, graph=graph) as base:
        table = base.cypher(query, parameters, timeout=timeout, max_rows=max_rows)
    for place, (_, column) in enumerate(table.items()):
        if column.dtype == "Int64":  # so that its null is printed like any other
            table.isetitem(place, column.to_numpy(object, na_value=math.nan))
    terminal.print_table(table, as_json)


@app.command()
def documents(kb: Kb, as_json: AsJson = False) -> None:
    """List the documents."""
    with open_kb(kb) as base:
        table = base.documents()
    terminal.print_table(
        table if as_json else table[["id", "chunks", "date", "kind", "fiscal_year", "subject"]], as_json
    )


@app.command()
def outline(kb: Kb, document_id: str, section: Section = None, as_json: AsJson = False) -> None:
    """List a document's sections, and where each starts."""
    with open_kb(kb) as base:
        table = base.outline(document_id, section=section)
    if as_json:
        terminal.print_table(table, as_json)
        return
    for path, page in zip(table["section"], table["page"].fillna(0), strict=True):
        terminal.print_wrapped(f"{page or '':>4}  {path or '(no heading)'}", "", " " * 8)


@app.command()
def read(
    kb: Kb,
    document_id: str,
    page: int | None = None,
    section: Section = None,
    around: Annotated[str | None, typer.Option(help="A chunk's id, to read it with its neighbours.")] = None,
    clause: Annotated[str | None, typer.Option(help="A clause's number, such as 7.9(b).")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a document's text: all of it, a page, a section or a clause."""
    with open_kb(kb) as base:
        passages = base.read(document_id, page=page, section=section, around=around, clause=clause)
    terminal.print_json(passages) if as_json else terminal.print_passages(passages, with_scores=False)


@app.command()
def entity(kb: Kb, name: str) -> None:
    """Print an entity's names and its first facts of each relation, as JSON."""
    with open_kb(kb) as base:
        terminal.print_json(base.call_tool("entity", {"name": name}))


@app.command()
def neighbours(
    kb: Kb,
    name: str,
    relation: Annotated[list[str] | None, typer.Option(help="Only this relation. Repeatable.")] = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """List the facts that have an entity on either side."""
    with open_kb(kb) as base:
        table = base.neighbours(name, relations=relation or (), as_of=as_of)
    terminal.print_table(table if as_json else table.drop(columns=["predicate", "quote"]), as_json)


@app.command()
def schema(kb: Kb) -> None:
    """Print what a Cypher query can name, as JSON."""
    with open_kb(kb) as base:
        terminal.print_json(base.schema())


@app.command(context_settings={"ignore_unknown_options": True})  # an expression may start with a minus
def calculate(expression: str) -> None:
    """Do arithmetic, as the agent's model has it done."""
    print(f"{arithmetic.calculate(expression):.15g}")
