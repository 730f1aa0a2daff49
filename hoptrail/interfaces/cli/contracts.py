"""Commands for contracts."""

from __future__ import annotations

from typing import Annotated

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import AsJson, AsOf, Conditions, Kb, Out, open_kb, show

app = typer.Typer()


@app.command()
def clauses(kb: Kb, document_id: str, out: Out = None, as_json: AsJson = False) -> None:
    """List a contract's numbered clauses."""
    with open_kb(kb) as base:
        table = base.clauses(document_id)
    show(table, table.drop(columns=["text", "level"]), as_json, out)


@app.command()
def define(
    kb: Kb,
    term: str,
    document: Annotated[str | None, typer.Option(help="Only in this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how each document defines a term."""
    with open_kb(kb) as base:
        table = base.define(term, document)
    show(table, table, as_json, None)


@app.command()
def terms(kb: Kb, where: Conditions = None, as_of: AsOf = None, out: Out = None, as_json: AsJson = False) -> None:
    """List each contract's main terms, as amended."""
    with open_kb(kb) as base:
        table = base.terms(terminal.parse_conditions(where), as_of=as_of)
    show(table, table.drop(columns=["number", "is_draft"]), as_json, out)


@app.command()
def calendar(kb: Kb, where: Conditions = None, as_of: AsOf = None, out: Out = None, as_json: AsJson = False) -> None:
    """List expiries, maturities and last days for notice. --out takes an .ics file too."""
    with open_kb(kb) as base:
        table = base.calendar(terminal.parse_conditions(where), as_of=as_of)
    show(table, table.drop(columns="title"), as_json, out)


@app.command()
def compare(kb: Kb, old_id: str, new_id: str, out: Out = None, as_json: AsJson = False) -> None:
    """Show what changed between two documents, with changed figures first."""
    with open_kb(kb) as base:
        table = base.compare(old_id, new_id)
    show(table, table, as_json, out)


@app.command("sign-off")
def sign_off(
    kb: Kb,
    document_id: str,
    question: str,
    value: Annotated[str | None, typer.Option(help="The right value. Without it, the cell is confirmed.")] = None,
    note: str = "",
    note_only: Annotated[bool, typer.Option("--note-only", help="Add the note, and confirm nothing.")] = False,
    by: Annotated[str | None, typer.Option(help="The reviewer. By default, your login name.")] = None,
) -> None:
    """Confirm, correct or annotate one cell of a review, as the local reasoner fills it."""
    with open_kb(kb, reasoner="local") as base:
        if not (cells := base.review([question], where={"id": document_id}, progress=False).cells):
            raise HoptrailError(f"There is no document {document_id!r} with text. `documents` lists their ids.")
        made = base.sign_off(cells[0], by=by, value=value, note=note, confirm=not note_only)
    terminal.print_wrapped(f"{made}: {made.value or ''}".rstrip(": "))
