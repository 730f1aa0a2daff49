"""Cut a document's blocks into passages that follow its structure and end at sentence ends."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal

from hoptrail.extraction.blocks import EARLIER_MESSAGE, FORWARDED_MESSAGE, Block
from hoptrail.extraction.structure.captions import count_caption_blocks, lead_in, states_unit
from hoptrail.extraction.structure.sections import Outline, split_at_clauses
from hoptrail.extraction.text.sentences import sentence_spans

CHUNK_WORDS = 170
WHOLE_WORDS = 230  # a document or a sentence up to this long is not cut
SHORT_WORDS = 45  # less than this is not worth a chunk of its own, so it runs on past a heading
HEADING_WORDS = 12  # so few are never left as a chunk alone
LONGEST_WORD = 40  # text with no spaces is measured in characters instead
CELL_SEPARATOR = " | "
_OPENING_CHARACTERS = 300

_EXHIBIT = re.compile(r"(?i:exhibit|ex-) ?\d{1,3}(?:\.\d{1,3})?(?:\(?[a-zA-Z]\)?)?(?:\s*$|\n| [-–—:] |(?= [A-Z]{4}))")
_SIGNATURE_LINE = re.compile(r"\W*(?:/s/|(?i:by|name|title|its|date)\s*[:|])|\s*\([A-Z][a-zA-Z]{3}|We have served as")
_FIELDS = re.compile(r"(?:[A-Z][\w ]{1,70}: [^\n]*\n){2}")
_CLAUSE_END = re.compile(r"[;:,] ")


@dataclass
class Piece:
    """A chunk before it has an id and a context."""

    text: str
    kind: Literal["prose", "table"]
    section: str
    part: int  # 0 for the main document, then one more for each exhibit
    start: int
    end: int
    page: int | None
    page_breaks: list[tuple[int, int]]
    section_breaks: list[tuple[int, str]]  # empty if all of it is in `section`
    caption: str = ""  # of a table; `text` opens with it and a blank line


def block_text(block: Block) -> str:
    return "\n".join(map(_row_text, block.rows)) if block.kind == "table" else block.text.strip()


def cut(blocks: Sequence[Block]) -> list[Piece]:
    blocks = [block for block in blocks if block_text(block).strip(" |\n")]
    return _Cutter(split_at_clauses(blocks)).pieces


def _row_text(row: Sequence[str]) -> str:
    return CELL_SEPARATOR.join(" ".join(cell.split()) for cell in row)


def _size(text: str) -> int:
    return max(text.count(" ") + text.count("\n") + 1 - text.count("|"), len(text) // (LONGEST_WORD // 4))


class _Cutter:
    def __init__(self, blocks: Sequence[Block]) -> None:
        texts = [block_text(block) for block in blocks]
        self.text = "\n\n".join(texts)
        self.pieces: list[Piece] = []
        self.page_starts: list[int] = []
        self.pages: list[int] = []
        self.outline = Outline(blocks)
        self.above: list[tuple[Block, int]] = []  # the blocks since the last table, with their offsets
        self.last_table = ("", "", "")  # its section, caption and header
        self.section_starts: list[tuple[int, str]] = [(0, "")]
        self.part = 0
        self.exhibit = ""
        self.open: tuple[int, int] | None = None
        self.open_words = 0
        self.open_section = ""
        self.whole = _size(self.text) <= WHOLE_WORDS
        offset = 0
        for index, (block, text) in enumerate(zip(blocks, texts, strict=True)):
            for start, page in [(0, block.page), *block.page_breaks]:
                if page is not None and self.pages[-1:] != [page]:
                    self.page_starts.append(offset + start)
                    self.pages.append(page)
            self._add_block(index, block, text, offset)
            offset += len(text) + 2
        self._close()

    @property
    def section(self) -> str:
        return self.outline.section

    def _add_block(self, index: int, block: Block, text: str, offset: int) -> None:
        may_open_part = block.kind != "table" and not self.whole and not self.outline.is_contents(index)
        if may_open_part and (exhibit := _EXHIBIT.match(text)) and _size(text) < 30:
            # The number may open the file itself, or recur at the top of every page of its exhibit.
            number = re.sub(r"[^\d.]", "", exhibit.group())
            if offset > _OPENING_CHARACTERS and number != self.exhibit:
                self._close()
                self.part += 1
                self.outline.restart()
            self.exhibit = number
        if block.kind == "heading" and text.startswith((EARLIER_MESSAGE, FORWARDED_MESSAGE)):
            self._close()  # another writer's words, however few
        self.outline.enter(index, block)
        if self.section != self.section_starts[-1][1]:
            if self.open_words >= SHORT_WORDS and not self.whole:
                self._close()
            self.open_section = self.section if self.open_words < SHORT_WORDS // 2 else self.open_section
            self.section_starts.append((offset, self.section))
        # A small table with no header is layout (a cover page, a signature), and belongs with the text around it.
        if block.kind == "table" and (block.header_rows or _size(text) > SHORT_WORDS * 2):
            self._add_table(block, offset)
            self.above = []
            return
        self.above.append((block, offset))
        size = _size(text)
        if size <= SHORT_WORDS * 2 or (
            size <= CHUNK_WORDS and (self.open_words >= SHORT_WORDS * 2 or _FIELDS.match(text))
        ):
            self._add_span(offset, offset + len(text), keep=bool(_SIGNATURE_LINE.match(text)))
            return
        for start, end in sentence_spans(text):
            for clause_start, clause_end in _clauses(text, start, end):
                self._add_span(offset + clause_start, offset + clause_end)

    def _add_span(self, start: int, end: int, *, keep: bool = False) -> None:
        size = _size(self.text[start:end])
        limit = WHOLE_WORDS if keep or self.open_words < SHORT_WORDS // 2 else CHUNK_WORDS
        # A short line may name the party of a signature below it, so a full chunk ends before that line.
        before_signature = size < HEADING_WORDS and not keep and _SIGNATURE_LINE.match(self.text, end, end + 40)
        is_full = self.open_words + size + (SHORT_WORDS if before_signature else 0) > limit
        if is_full and not self.whole and self.open_words >= HEADING_WORDS:
            self._close()
        if self.open is None:
            self.open_section = self.section
        self.open = (self.open[0] if self.open else start, end)
        self.open_words += size

    def _add_table(self, block: Block, offset: int) -> None:
        lines = [_row_text(row) for row in block.rows]
        header_rows = block.header_rows if block.header_rows < len(lines) else 0
        header = "".join(line + "\n" for line in lines[:header_rows])
        if _size(header) > CHUNK_WORDS:
            header, header_rows = "", 0
        caption = self._take_caption(block, header)
        start = end = offset + len(header)
        size = _size(header)
        for line in lines[header_rows:]:
            for clause_start, clause_end in _clauses(line, 0, len(line)):
                added = _size(line[clause_start:clause_end])
                if end + clause_start > start and size + added > CHUNK_WORDS:
                    self._emit(start, end + clause_start, "table", self.section, caption, header)
                    start, size = end + clause_start, _size(header)
                size += added
            end += len(line) + 1
        self._emit(start, end - 1, "table", self.section, caption, header)

    def _take_caption(self, table: Block, header: str) -> str:
        """Close the text above a table, less its caption, which each chunk of the table will carry."""
        count = count_caption_blocks([block for block, _ in self.above], table.page)
        taken = self.above[len(self.above) - count :]
        caption = "\n".join(block.text.strip() for block, _ in taken)
        if taken and self.open:
            self.open = (self.open[0], taken[0][1]) if self.open[0] < taken[0][1] else None
        elif self.above and self.above[-1][0].kind == "paragraph":
            caption = lead_in(self.above[-1][0].text)
        self._close()
        section, earlier, earlier_header = self.last_table
        between = sum(_size(block.text) for block, _ in self.above[: len(self.above) - count])
        runs_on = section == self.section and header in ("", earlier_header) and between < HEADING_WORDS
        if runs_on and not states_unit(caption):
            caption = "\n".join(dict.fromkeys(filter(None, [*earlier.split("\n"), *caption.split("\n")])))
        else:
            self.last_table = self.section, caption, header
        return caption

    def _close(self) -> None:
        if self.open:
            self._emit(*self.open, "prose", self.open_section)
        self.open, self.open_words = None, 0

    def _emit(
        self, start: int, end: int, kind: Literal["prose", "table"], section: str, caption: str = "", header: str = ""
    ) -> None:
        header = f"{caption}\n\n{header}" if caption else header
        body = self.text[start:end].rstrip()
        end = start + len(body)
        first, last = bisect_right(self.page_starts, start), bisect_right(self.page_starts, end - 1)
        breaks = [(self.page_starts[index] - start + len(header), self.pages[index]) for index in range(first, last)]
        page = self.pages[first - 1] if first else None
        first, last = (bisect_right(self.section_starts, at, key=itemgetter(0)) for at in (start, end - 1))
        sections = [(max(at - start, 0), name) for at, name in self.section_starts[first - 1 : last]]
        sections = [] if sections == [(0, section)] else sections
        if body:
            place = (section, self.part, start, end, page, breaks, sections)
            self.pieces.append(Piece(header + body, kind, *place, caption))


def _clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A sentence whole, or if it is too long for any chunk, in parts that end at punctuation where there is some."""
    reach = CHUNK_WORDS * 5
    while end - start > reach * 4 or (end - start > reach and _size(text[start:end]) > WHOLE_WORDS):
        window = text[start : start + reach]
        stops = [match.end() for match in _CLAUSE_END.finditer(window, reach // 2)]
        strong = [stop for stop in stops if window[stop - 2] == ";"]
        stop = (strong or stops or [window.rfind(" ", reach // 2) + 1 or reach])[-1]
        yield start, start + stop
        start += stop
    yield start, end
