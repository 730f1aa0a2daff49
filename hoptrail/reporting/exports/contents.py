"""What can be exported, and its outline for a report or a memo."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import networkx as nx
import pandas as pd
from pydantic import BaseModel

from hoptrail.core.errors import HoptrailError
from hoptrail.reporting.exports.tables import ExportTable, grids_of, is_number
from hoptrail.reporting.rendering.cards import OUTLINES, card_of
from hoptrail.reporting.rendering.outline import Card, Table, Text, counted


def is_many(results: Any) -> bool:
    return isinstance(results, list | tuple | Iterator)


def listed(results: Any) -> list[Any]:
    items = list(results) if is_many(results) else [results]
    for item in items:
        if not isinstance(item, BaseModel | pd.DataFrame | nx.Graph):
            raise HoptrailError(
                f"A {type(item).__name__} cannot be exported. Give a result, such as an answer or an audit, "
                "a DataFrame, a networkx graph, or a list of them."
            )
    return items


def cards_of(results: Sequence[Any]) -> list[Card]:
    cards: list[Card] = []
    for result in results:
        has_outline = isinstance(result, tuple(OUTLINES)) and getattr(result, "is_unedited", True)
        cards += [card_of(result)] if has_outline else map(_card, grids_of([result]))
    return cards or [Card("Results", "There are none.")]


def _card(grid: ExportTable) -> Card:
    rows = [[_cell(value) for value in row] for row in grid.rows]
    return Card(grid.name, counted(len(rows), "row"), [Table(grid.columns, rows)])


def _cell(value: object) -> Text:
    return Text("" if value is None else str(value), style="number" if is_number(value) else "plain")
