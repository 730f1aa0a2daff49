"""The tool that reads a company's financial statements."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.analysis.figures.views import spread_of

MAIN_ITEMS = ("revenue", "operating_income", "net_income", "total_assets", "operating_cash_flow")


def figures(
    context: ToolContext,
    company: str,
    items: Annotated[list[str] | None, Field(description="Such as revenue, capex, inventory, gross_margin.")] = None,
    years: list[int] | None = None,
    quarterly: bool = False,
) -> Result:
    """Get items and ratios from a company's own statements by fiscal year, with the rows to quote."""
    snapshot = context.snapshot.known_by(context.as_of(None))
    entries = spread_of(snapshot, [company], items or MAIN_ITEMS, years or (), quarterly).entries
    cited = list(dict.fromkeys(one.chunk_id for entry in entries for one in entry.citations))
    return {
        "figures": [
            {"item": one.item, "period": one.period, "figure": one.text, "citations": one.citations}
            | (
                {"formula": one.formula.format(*(f"{item} {when}" for item, when, _ in one.inputs))}
                if one.formula
                else {}
            )
            | ({"note": one.note} if one.note else {})
            for one in entries
        ],
        "passages": snapshot.passages([(hit.chunk, 1.0) for hit in snapshot.searcher.fetch(cited[:6])]),
    }
