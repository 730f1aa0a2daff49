"""Results as grids of plain values: text, numbers, truth values, dates and None."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pydantic import BaseModel

from hoptrail.core.answers import Answer
from hoptrail.core.findings import Audit, Finding
from hoptrail.core.links import Ownership, Paths, Profile
from hoptrail.core.passages import Citation
from hoptrail.core.reviews import Cell, Review
from hoptrail.core.spreads import Spread
from hoptrail.core.verification import Verification
from hoptrail.reporting.rendering.characters import printable

FINDING_COLUMNS = "id check severity message entities quotes is_new locations dismissal"
ANSWER_COLUMNS = "question status short text confidence gaps quotes locations reasoner revision"
LINK_COLUMNS = "subject relation object predicate percent role valid_from valid_to modality quotes locations"


@dataclass(frozen=True)
class CellMark:
    """What a workbook adds to a number. The formula is ours, and holds no text from a document."""

    formula: str
    comment: str
    number_format: str


@dataclass(frozen=True)
class ExportTable:
    name: str
    columns: list[str]
    rows: list[list[Any]]
    is_main: bool = True  # the others go only where a file holds several tables
    marks: Mapping[tuple[int, int], CellMark] = field(default_factory=dict)  # by row and column, from 0


def grids_of(results: Sequence[Any]) -> list[ExportTable]:
    """The tables of some results. Those with a row for each result, such as answers, are joined into one."""
    grids: list[ExportTable] = []
    joined: dict[str, ExportTable] = {}
    for result in results:
        is_row = not isinstance(result, pd.DataFrame | nx.Graph | Audit | Ownership | Paths | Profile | Review)
        for grid in _grids(result):
            if is_row and grid.name in joined:
                joined[grid.name].rows.extend(grid.rows)
            else:
                grids.append(joined.setdefault(grid.name, grid) if is_row else grid)
    return grids


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as columns, unless that only numbers the rows."""
    if table.index.names == [None] and (table.index.empty or pd.api.types.is_integer_dtype(table.index)):
        return table
    return table.reset_index(allow_duplicates=True)


def plain(value: Any) -> Any:
    """A value that fits in a cell. A list has a line for each item."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | Answer):
        return printable(str(value))
    if isinstance(value, Citation):
        return printable(f'"{value.quote}" ({value.location})')
    if isinstance(value, Mapping | BaseModel):
        return "\n".join(f"{plain(key)}: {_line(item)}" for key, item in dict(value).items())
    if isinstance(value, list | tuple | set | frozenset):
        return "\n".join(map(_line, value if isinstance(value, Sequence) else sorted(value, key=str)))
    if pd.isna(value):
        return None
    if isinstance(value, datetime) and value.tzinfo:
        return value.isoformat()
    if isinstance(value, int | date) or (is_number(value) and math.isfinite(value)):
        return value
    return printable(str(value))


def _line(item: Any) -> str:
    if isinstance(item, list | tuple):
        return "; ".join(map(_line, item))
    return "" if (value := plain(item)) is None else str(value)


def _grids(result: Any) -> Iterator[ExportTable]:
    match result:
        case Spread(is_unedited=True):
            yield from _spread(result)
        case pd.DataFrame():
            yield _framed("Table", result)
        case nx.Graph():
            edges = [{"source": one, "target": other, **more} for one, other, more in _edges(result)]
            nodes = [{"node": node, **_apart(more, "node")} for node, more in result.nodes(data=True)]
            yield _framed("Edges", pd.DataFrame(edges, dtype=object))
            yield _framed("Nodes", pd.DataFrame(nodes, dtype=object), is_main=False)
        case Answer():
            yield _cited("Answers", [result], ANSWER_COLUMNS)
            yield from _appendices(result)
        case Finding():
            yield _cited("Findings", [result], FINDING_COLUMNS)
        case Audit():
            # In the table itself, so that a CSV file does not pass for complete.
            note = dict.fromkeys(FINDING_COLUMNS.split()) | {"check": "unfinished", "message": result.unfinished}
            yield _cited("Findings", [*[note] * bool(result.unfinished), *result.open], FINDING_COLUMNS)
            for name, findings in (("Dismissed", result.dismissed), ("Resolved", result.resolved)):
                if findings:
                    yield _cited(name, findings, FINDING_COLUMNS, is_main=False)
        case Ownership():
            table = result.table
            table["chains"] = [[" → ".join(chain) for chain in chains] for chains in table["chains"]]
            yield _framed("Owners", table)
            yield _cited("Stakes", result.stakes, LINK_COLUMNS, is_main=False)
        case Paths():
            steps = [{"path": number, **dict(link)} for number, path in enumerate(result.paths, 1) for link in path]
            yield _cited("Paths", steps, f"path {LINK_COLUMNS}")
        case Profile():
            yield _cited("Facts", result.links, LINK_COLUMNS)
            moments = [{**dict(moment), **dict(moment.citation)} for moment in result.timeline]
            yield _cited("Timeline", moments, "date event quote location", is_main=False)
        case Review():
            yield from _review(result)
        case Verification():
            sources = [{"question": result.question, **row} for row in result.table.to_dict("records")]
            yield _cited("Verification", sources, "question state location quote")
        case _:
            yield _cited(type(result).__name__, [result], " ".join(type(result).model_fields))


def _edges(graph: nx.Graph[Any]) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    return ((one, other, _apart(more, "source", "target")) for one, other, more in graph.edges(data=True))


def _apart(attributes: Mapping[str, Any], *taken: str) -> dict[str, Any]:
    return {f"{name} (attribute)" if name in taken else name: value for name, value in attributes.items()}


def _appendices(answer: Answer) -> Iterator[ExportTable]:
    asked = {"question": answer.question}
    sources = [{**asked, "source": number, **dict(one)} for number, one in enumerate(answer.citations, 1)]
    yield _cited("Sources", sources, "question source quote location document_id page document_hash", is_main=False)
    if leads := [
        {**asked, "lead": one.text, "reason": one.reason, **dict(cited)}
        for one in answer.leads
        for cited in one.citations
    ]:
        yield _cited("Leads", leads, "question lead reason quote location document_id page", is_main=False)
    hops = [
        {**asked, **dict(hop), "hop": number, "after": [parent + 1 for parent in hop.parents]}
        for number, hop in enumerate(answer.trail, 1)
    ]
    yield _cited(
        "Trail", hops, "question hop after goal verdict score finding reason tool query parameters", is_main=False
    )


def _spread(spread: Spread) -> Iterator[ExportTable]:
    from openpyxl.utils import get_column_letter

    sheet, grid = spread.sheet, _framed("Spread", spread)
    left = len(grid.columns) - len(sheet.periods)
    places = {
        (*key, period): (row, left + column)
        for row, (key, entries) in enumerate(sheet.rows.items())
        for column, period in enumerate(sheet.periods)
        if period in entries
    }

    def reference(company: str, item: str, period: str, value: float) -> str:
        """The cell that has an input, or its value where the spread does not show it."""
        place = places.get((company, item, period))
        return f"{get_column_letter(place[1] + 1)}{place[0] + 2}" if place else f"({value!r})"

    marks = {
        places[one.company, one.item, one.period]: CellMark(
            one.formula.format(*(reference(one.company, *given) for given in one.inputs)).upper(),
            printable(
                "\n".join([*(f'{cited.location}: "{cited.quote}"' for cited in one.citations), one.note]).strip()
            ),
            {"amount": "#,##0", "percent": '0.0"%"'}.get(one.unit, "0.00"),
        )
        for one in sheet.entries
    }
    yield replace(grid, marks=marks)
    yield _cited("Sources", sheet.entries, "company item period text note quotes locations", is_main=False)


def _review(review: Review) -> Iterator[ExportTable]:
    cells = {(cell.document_id, cell.question): cell for cell in review.cells}
    parts = ["", ": quote", ": place", *[": sign-off"] * any(cell.sign_offs for cell in review.cells)]

    def spread_out(cell: Cell) -> list[Any]:
        quotes, places = ([getattr(one, part) for one in cell.citations] for part in ("quote", "location"))
        return [cell.value, quotes, places, cell.sign_off][: len(parts)]

    rows = [
        [one, *(part for asked in review.questions for part in spread_out(cells[one, asked]))]
        for one in review.examined
    ]
    for notice in review.unreadable:  # in the table itself, so that a CSV file does not pass over them
        rows.append(
            [notice.source, *[f"(unreadable: {notice.reason})", *[""] * (len(parts) - 1)] * len(review.questions)]
        )
    columns = ["document", *(plain(asked + part) for asked in review.questions for part in parts)]
    yield ExportTable("Review", columns, [list(map(plain, row)) for row in rows])
    yield _cited(
        "Cells",
        [cell for cell in review.cells if cell.citations],
        "document_id question status short quotes locations",
        is_main=False,
    )
    if history := [
        dict(cell) | dict(one) | {"at": one.at.isoformat(timespec="seconds")}
        for cell in review.cells
        for one in cell.sign_offs
    ]:
        yield _cited("Sign-offs", history, "document_id question action value note by at", is_main=False)
    if review.warnings:
        yield _cited("Warnings", review.warnings, "source reason", is_main=False)


def _cited(name: str, items: Sequence[Any], columns: str, *, is_main: bool = True) -> ExportTable:
    """A row for each value or dict, whose citations become `quotes` and `locations`."""
    rows = []
    for fields in map(dict, items):
        citations = list(enumerate(fields.get("citations", ()), 1))
        for column, part in (("quotes", "quote"), ("locations", "location")):
            fields[column] = [f"[{number}] {getattr(citation, part)}" for number, citation in citations]
        rows.append([plain(fields[column]) for column in columns.split()])
    return ExportTable(name, columns.split(), rows, is_main)


def _framed(name: str, table: pd.DataFrame, *, is_main: bool = True) -> ExportTable:
    table = with_index(table)
    rows = [[plain(value) for value in row] for row in table.itertuples(index=False, name=None)]
    return ExportTable(name, [_line(column) for column in table.columns], rows, is_main)
