"""What HTML and Word have in common: runs of styled text in paragraphs, and grids whose cells hold more of them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import LineJoiner, tidy
from hoptrail.extraction.readers.drafts import BULLETS, ITEM_START, StyledBlock, to_blocks, with_bullet
from hoptrail.extraction.readers.limits import MAX_COLUMNS, MAX_PAGES, check_count
from hoptrail.extraction.readers.pages import MAX_JOINED_CHARACTERS, assemble, strip_furniture
from hoptrail.extraction.readers.tables import PlacedCell, build_table

_LETTER = re.compile(r"[^\W_]")
_NOTE_NUMBER = re.compile(r"(\d{1,2}(?:, ?\d{1,2})*)(\s*)")
_ANNOTATED = re.compile(r"(?:[^\W\d]{3}|[\d.,)%”])$")
PROSE_CELL_CHARACTERS = 400


class Look(NamedTuple):
    bold: bool = False
    marked: bool = False
    size: float = 0.0
    raised: bool = False
    struck: bool = False


@dataclass
class Flow:
    """Collects runs of text into paragraphs."""

    drafts: list[StyledBlock] = field(default_factory=list)
    _runs: list[str] = field(default_factory=list)
    _look: Look | None = None  # what all the words so far have in common
    bullet: str = ""  # waits for the next paragraph

    def add(self, text: str, look: Look) -> None:
        if look.struck or not text:
            return
        if look.raised and (note := _NOTE_NUMBER.fullmatch(text)) and _ANNOTATED.search("".join(self._runs[-3:])[-3:]):
            text = f" ({note[1]}){note[2]}"  # or the footnote's number would become part of a name or a figure
        elif look != self._look and not look.raised and _LETTER.search(text):
            old = self._look or look
            self._look = Look(old.bold and look.bold, old.marked and look.marked, max(old.size, look.size))
        self._runs.append(text)

    def end_paragraph(self, heading_level: int = 0) -> None:
        if not self._runs:
            return
        text, look = tidy("".join(self._runs)), self._look or Look()
        self._runs, self._look = [], None
        if len(text) == 1 and text in BULLETS and not self.bullet and self.drafts:
            self.bullet = "• "
        elif text and heading_level and len(text) < PROSE_CELL_CHARACTERS:
            self.drafts.append(
                StyledBlock("heading", (self.bullet.lstrip("• ") + text).replace("\n", " "), heading_level)
            )
            self.bullet = ""
        elif text and self.drafts and not self.bullet and _runs_on(self.drafts[-1].text, text):
            self.drafts[-1].text += f" {text}"
        elif text:
            text = with_bullet(text)
            text = text if text.startswith("• ") else self.bullet + text
            self.drafts.append(StyledBlock("paragraph", text, size=look.size, bold=look.bold, marked=look.marked))
            self.bullet = ""


@dataclass
class MarkupTable:
    """A table as its markup has it."""

    rows: list[list[tuple[int, int, list[StyledBlock]]]] = field(default_factory=list)  # (left, right, content)
    header_rows: int = 0
    _column: int = 0
    _spanning: dict[int, tuple[int, int, list[StyledBlock]]] = field(
        default_factory=dict
    )  # left: (right, last row, content)

    def start_row(self) -> None:
        self.rows.append([])
        self._column = 0

    def add_cell(self, content: list[StyledBlock], columns: int = 1, rows: int = 1) -> None:
        if not self.rows:
            self.start_row()
        while (above := self._spanning.get(self._column)) and above[1] >= len(self.rows):
            if self._column == 0 and _is_label(above[2]):  # each row that it spans is about it
                self.rows[-1].append((0, above[0], above[2]))
            self._column = above[0]
        left, self._column = self._column, self._column + min(max(columns, 1), MAX_COLUMNS)
        if rows > 1 and left < MAX_COLUMNS:
            self._spanning[left] = (self._column, len(self.rows) + rows - 1, content)
        if content:
            self.rows[-1].append((left, self._column, content))

    def to_drafts(self) -> list[StyledBlock]:
        rows = [row for row in self.rows if row]
        contents = [content for row in rows for _, _, content in row]
        nested = any(draft.kind == "table" for content in contents for draft in content)
        prose = sum(len(content) > 1 and _length(content) > PROSE_CELL_CHARACTERS for content in contents)
        if nested or 3 * prose >= len(rows) or len(contents) == len(rows):  # it only lays out the page
            return [draft for content in {id(content): content for content in contents}.values() for draft in content]
        cells = [[_cell(*placed) for placed in row] for row in rows]
        return build_table(cells, sum(map(bool, self.rows[: self.header_rows])))


def _runs_on(text: str, following: str) -> bool:
    """Whether a converter has cut one sentence into two paragraphs."""
    unfinished = 100 < len(text) < MAX_JOINED_CHARACTERS and text[-1].isalpha() and not text.endswith(("and", "or"))
    return unfinished and following[0].islower() and not ITEM_START.match(following)


def _length(content: list[StyledBlock]) -> int:
    return sum(len(draft.text) for draft in content)


def _is_label(content: list[StyledBlock]) -> bool:
    return len(content) == 1 and 1 < _length(content) < 100 and not content[0].bold


def _cell(left: int, right: int, content: list[StyledBlock]) -> PlacedCell:
    bold = all(draft.bold or draft.kind == "heading" for draft in content)
    return PlacedCell("\n".join(draft.text for draft in content), left, right, bold, content[0].size)


def _text_of(draft: StyledBlock) -> str:
    return draft.text or " ".join(cell for row in draft.rows for cell in row if cell)


def finish_slides(slides: list[list[StyledBlock]]) -> list[Block]:
    """Each is a page, and stands alone: a short line at its edge is no page number, and no sentence runs on."""
    check_count(len(slides), MAX_PAGES, "slides")
    for number, slide in enumerate(slides, 1):
        for draft in slide:
            draft.page = number
    return to_blocks([draft for slide in slides for draft in slide])


def finish(pages: list[list[StyledBlock]]) -> list[Block]:
    """Blocks from the pages of a marked-up document."""
    check_count(len(pages), MAX_PAGES, "pages")
    pages = strip_furniture(pages, _text_of, lambda page, index: len(page[index].rows) > 2)
    return assemble(pages, LineJoiner(""), numbered=len(pages) > 1)
