"""A table of a document. Its cells are read when they are first wanted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hoptrail.core.documents import Chunk
from hoptrail.extraction.structure.sections import SEPARATOR
from hoptrail.extraction.tables.cells import GridReader, TableCell
from hoptrail.extraction.tables.grids import Grid, GridRow, grids_of
from hoptrail.extraction.tables.headers import company_in
from hoptrail.extraction.tables.sentences import sentence_rows
from hoptrail.extraction.tables.xbrl import TaggedRows, with_tags


@dataclass(eq=False)
class CellTable:
    grid: Grid
    subject: str
    tags: Callable[[], TaggedRows]

    @cached_property
    def owner(self) -> str:
        """Whose figures they are: a company whose name is a line of the caption or a heading, else the subject."""
        lines = [*self.grid.section.split(SEPARATOR)[-2:], *self.grid.caption.split("\n")]
        return next(filter(None, map(company_in, reversed(lines))), self.subject)

    @property
    def chunks(self) -> list[Chunk]:
        return list({row.chunk.id: row.chunk for row in self.grid.rows}.values())

    @cached_property
    def _read(self) -> GridReader:
        return GridReader(self.grid)

    @property
    def corner(self) -> str:
        return self._read.corner

    @cached_property
    def rows(self) -> list[list[TableCell]]:
        """Only those that have figures."""
        return [with_tags(list(row), self.tags()) for _, row in groupby(self._read.cells, lambda cell: cell.row)]

    @property
    def cells(self) -> list[TableCell]:
        return [cell for row in self.rows for cell in row]


class SentenceTable(CellTable):
    """The sentences of one chunk of prose that give figures for several periods."""

    def __init__(self, chunk: Chunk, subject: str) -> None:
        super().__init__(Grid("", chunk.section, "", "", [GridRow([], "", chunk)]), subject, dict)

    @cached_property
    def rows(self) -> list[list[TableCell]]:
        return sentence_rows(self.grid.rows[0].chunk)


def tables_of(chunks: Sequence[Chunk], subject: str, tags: Callable[[], TaggedRows] = dict) -> list[CellTable]:
    """`chunks` are one document's, in order."""
    return [CellTable(grid, subject, tags) for grid in grids_of(chunks)]
