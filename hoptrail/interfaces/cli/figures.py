"""Commands for tables and financial statements."""

from __future__ import annotations

from typing import Annotated

import typer

from hoptrail.core.figures import Ratio
from hoptrail.core.frames import frame
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import AsJson, Conditions, Kb, Out, open_kb, pairs
from hoptrail.reporting import export

app = typer.Typer()
Items = Annotated[list[str] | None, typer.Option("--item", help="Only this item, such as revenue. Repeatable.")]


@app.command()
def tables(
    kb: Kb,
    document_id: str,
    page: Annotated[int | None, typer.Option(help="Show the tables that start on this page.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """List a document's tables, or show those of one page."""
    with open_kb(kb) as base:
        found = [one for one in base.tables(document_id) if page in (None, one.page)]
    if as_json:
        terminal.print_json(found)
    elif page is None:
        terminal.print_table(frame(found, "page unit caption"), False)
    else:
        for one in found:
            terminal.print_table(one.frame.reset_index(names=one.unit or "label") if one.figures else one.frame, False)
    if out:
        export([one.frame for one in found], out)


@app.command()
def figures(
    kb: Kb, company: str, item: Items = None, where: Conditions = None, out: Out = None, as_json: AsJson = False
) -> None:
    """List the figures that a company's statements report, each with its page and quote."""
    with open_kb(kb) as base:
        table = base.figures(company, item or None, where=terminal.parse_conditions(where))
    shown = table[["item", "fiscal_year", "months", "value", "superseded", "document_id", "page"]]
    terminal.print_table(table if as_json else shown.assign(value=table.value.map("{:,.15g}".format)), as_json)
    if out:
        export(table, out)


@app.command()
def spread(
    kb: Kb,
    companies: list[str],
    item: Items = None,
    year: Annotated[list[int] | None, typer.Option(help="Only this fiscal year. Repeatable.")] = None,
    quarterly: Annotated[bool, typer.Option("--quarterly", help="Quarters across, not years.")] = False,
    ratio: Annotated[list[str] | None, typer.Option(help="A ratio of your own, as NAME=FORMULA.")] = None,
    where: Conditions = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Show items and ratios down, and periods across. An .xlsx file has live formulas and each cell's source."""
    ratios = [Ratio(name=name, formula=formula) for name, formula in pairs(ratio, "--ratio").items()]
    with open_kb(kb, ratios=ratios) as base:
        conditions = terminal.parse_conditions(where)
        table = base.spread(companies, item or None, years=year or (), quarterly=quarterly, where=conditions)
    if as_json:
        terminal.print_json(table.sheet)
    else:
        rows = table.sheet.rows.values()
        texts = {period: [row[period].text if period in row else "" for row in rows] for period in table.columns}
        terminal.print_table(table.assign(**texts).reset_index(), False)
    if out:
        export(table, out)
