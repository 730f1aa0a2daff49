"""A document's tables, put together again from its chunks and across its pages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hoptrail.core.documents import Chunk
from hoptrail.extraction.structure.captions import states_unit
from hoptrail.extraction.structure.chunking import CELL_SEPARATOR

PROSE_ABOVE = 2500  # characters in which a table's unit may have been stated
_CAPTION_CHARACTERS = 300
_RUNNING_HEAD = 80  # characters of prose between two parts of one table


class GridRow(NamedTuple):
    cells: list[str]
    line: str  # as it stands in the chunk
    chunk: Chunk


@dataclass
class Grid:
    caption: str
    section: str
    above: str  # the prose before it, in the same section
    header: str  # the lines that its reader took as the header
    rows: list[GridRow]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in self.rows)


def grids_of(chunks: Sequence[Chunk]) -> list[Grid]:
    """`chunks` are one document's, in order."""
    grids: list[Grid] = []
    above, between, section = "", 0, ""
    for chunk in chunks:
        above, section = above if chunk.section == section or len(chunks) < 10 else "", chunk.section
        for caption, header, body in _parts(chunk):
            if CELL_SEPARATOR not in header + body:
                above, between = f"{above}\n{body}"[-PROSE_ABOVE:], between + len(body)
                continue
            grid = Grid(caption, chunk.section, above, header, _rows(header + body, chunk))
            if grids and between < _RUNNING_HEAD and _runs_on(grids[-1], grid):
                grids[-1].rows += _rows(body, chunk)
            else:
                grids.append(grid)
            between = 0
    return grids


def _parts(chunk: Chunk) -> Iterator[tuple[str, str, str]]:
    """Each as (caption, header, body). A small table with no header stands inside a chunk of prose."""
    if chunk.kind == "table":
        cut = max(len(chunk.text) - (chunk.end - chunk.start), 0)
        caption, _, header = chunk.text[:cut].rpartition("\n\n")
        yield caption, header, chunk.text[cut:]
        return
    short: list[str] = []
    for block in chunk.text.split("\n\n"):
        yield "\n".join(short[-4:]), "", block
        is_short = len(block) < _CAPTION_CHARACTERS and CELL_SEPARATOR not in block
        short = [*short, block] if is_short else []


def _rows(text: str, chunk: Chunk) -> list[GridRow]:
    return [GridRow([cell.strip() for cell in line.split("|")], line, chunk) for line in text.split("\n") if line]


def _runs_on(last: Grid, grid: Grid) -> bool:
    if grid.width != last.width or grid.header not in ("", last.header):
        return False
    added = set(grid.caption.split("\n")) - set(last.caption.split("\n"))
    return all(not line or re.search(r"(?i)continued", line) for line in added) or (
        not grid.header and not states_unit(grid.caption) and grid.section == last.section
    )
