"""Rows, tables and paragraphs from the segments of a PDF page."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

from hoptrail.extraction.readers.characters import LineJoiner
from hoptrail.extraction.readers.drafts import (
    BULLETS,
    ITEM_START,
    MARKER,
    StyledBlock,
    dangles,
    ends_sentence,
    with_bullet,
)
from hoptrail.extraction.readers.pdf.text import Segment
from hoptrail.extraction.readers.tables import PlacedCell, build_table
from hoptrail.extraction.text.amounts import FIGURE_CELL

Row = list[Segment]

_FOOTNOTE = re.compile(r"\(?(?:\d{1,3}|\*{1,3})\)? ?[A-Z“(]")
_NOTE_LABEL = re.compile(r"\((?:\w{1,2}|\*{1,3})\)|\*{1,3}")
_JOINING_WORDS = ("to", "to .", "of", "and")  # after a blank to be filled in, or in a stretched line
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_NOTE_MARK = re.compile(r"\(?\d{1,2}\)?|[®™*]|\([a-z]\)|st|nd|rd|th")
# In ems:
SAME_LINE = 0.6
USUAL_LEADING = 1.25
TALLEST_ROW = 7
WIDEST_TABLE_GAP = 4.5
MAX_LABEL_ROWS = 3  # rows of one cell between two rows of a table


def _join_fragments(segments: list[Segment]) -> list[Segment]:
    """Rejoin what only looks apart: a superscript and its line, a bullet or clause number and its text."""
    joined: list[Segment] = []
    opens_line = False
    for segment in segments:
        if segment.text in _ORDINAL_ENDINGS and joined and not joined[-1].text[-1].isdigit():
            continue  # a superscript that was drawn apart from its number
        last = joined[-1] if joined else None
        size = max(segment.size, last.size) if last else 0
        if last and abs(segment.y - last.y) < SAME_LINE * size and segment.left > last.right - size / 2:
            gap = segment.left - last.right
            reach = 3 if last.text == "*" else 8  # farther off, a star stands for a signature
            marker = MARKER.fullmatch(last.text) and (opens_line or last.text in BULLETS) and gap < reach * size
            if (
                gap < 0.5 * size
                or segment.text in _JOINING_WORDS
                or (marker and not FIGURE_CELL.fullmatch(segment.text))
            ):
                main = segment if marker or len(segment.text) > len(last.text) else last
                touching = gap < 0.12 * size and not marker and not _NOTE_MARK.fullmatch(last.text[-4:])
                note = segment.text.isdigit() and segment.size < 0.85 * last.size
                text = f"{last.text} ({segment.text})" if note else last.text + " " * (not touching) + segment.text
                joined[-1] = replace(main, text=text, left=last.left, right=segment.right)
                continue
            opens_line = False
        else:
            opens_line = True
        joined.append(segment)
    return joined


def _stack(upper: Segment, lower: Segment, joiner: LineJoiner) -> Segment:
    text = joiner.before(upper.text, lower.text) + lower.text
    return replace(lower, text=text, left=min(upper.left, lower.left), right=max(upper.right, lower.right))


def _just_below(upper: Segment, lower: Segment) -> bool:
    overlap = lower.left < upper.right and upper.left < lower.right
    return overlap and SAME_LINE * upper.size <= lower.y - upper.y < 1.45 * upper.size


def group_rows(segments: list[Segment], joiner: LineJoiner) -> list[Row]:
    """Lines of prose, and rows of cells. A file draws all the lines of a cell before it starts on the next cell."""
    rows: list[Row] = []
    for segment in _join_fragments(segments):
        row = rows[-1] if rows else []
        last = row[-1] if row and not segment.opens_column else None
        if last and segment.left >= last.right - 1 and -TALLEST_ROW < (segment.y - last.y) / last.size < SAME_LINE:
            # The lines just read were this row's first cell, if the new cell starts level with them.
            while len(row) == 1 and len(rows) > 1 and len(rows[-2]) == 1:
                above = rows[-2][0]
                level = segment.y - above.y < 0.8 * above.size
                wrapped = row[0].text[0].islower() or (above.bold and row[0].bold and segment.bold)
                top = replace(row[0], y=last.y)
                if not (above.right < segment.left and _just_below(above, top) and (level or wrapped)):
                    break
                row[0], last = _stack(above, row[0], joiner), above
                del rows[-2]
            row.append(segment)
        elif (
            last
            and len(row) > 1
            and segment.left > row[-2].right
            and _just_below(last, segment)
            and (
                not (FIGURE_CELL.fullmatch(last.text) and FIGURE_CELL.fullmatch(segment.text))
                and len(last.text) < 2_000
            )
        ):
            row[-1] = _stack(last, segment, joiner)
        else:
            rows.append([segment])
    return rows


def _table_end(rows: list[Row], start: int) -> int:
    """Where the table that starts at this row ends."""
    end = start + 1
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        drop = (row[0].y - max(cell.y for cell in above)) / row[0].size
        if drop > WIDEST_TABLE_GAP + 3 * (len(row[0].text) > 60) or drop < -TALLEST_ROW:
            break
        if len(row) == 2 and _NOTE_LABEL.fullmatch(row[0].text) and not _NOTE_LABEL.fullmatch(rows[start][0].text):
            break
        if len(row) > 1:
            end = index + 1
            continue
        last_full = rows[end - 1]
        crosses = row[0].left < last_full[0].right and row[0].right > last_full[-1].left and len(row[0].text) > 60
        centred = len(last_full) == 2 and last_full[0].right < row[0].left and row[0].right < last_full[1].left
        if crosses or centred or index - end >= MAX_LABEL_ROWS:
            break
    # The second line of the last row: a name below its signature, or a caption below its value.
    if end < len(rows) and len(rows[end]) == 1 and _just_below(rows[end - 1][0], rows[end][0]):
        end += rows[end][0].right < rows[end - 1][-1].left and not ITEM_START.match(rows[end][0].text)
    return end


def _same_block(above: Segment, line: Segment, leading: float) -> bool:
    runs_on = line.text[0].islower() and not ends_sentence(above.text) and not ITEM_START.match(line.text)
    drop = (line.y - above.y) / max(line.size, above.size)
    if abs(line.size - above.size) > 0.12 * line.size:
        return runs_on and 0 < drop < 1.2 * leading
    if runs_on:
        return drop < max(2.6, 1.3 * leading)  # a rise is the top of the next column
    if dangles(above.text) and len(above.text) > 40 and not _FOOTNOTE.match(line.text) and 0 < drop < 2.6:
        return True
    return 0 < drop < 1.22 * leading and (line.bold == above.bold or len(above.text) > 90)


def _paragraphs(lines: list[Segment], leading: float, page_right: float, joiner: LineJoiner) -> list[StyledBlock]:
    blocks: list[list[Segment]] = []
    for line in lines:
        if not blocks or not _same_block(blocks[-1][-1], line, leading):
            blocks.append([])
        blocks[-1].append(line)
    drafts = []
    for block in blocks:
        wraps = any(line.text[0].islower() for line in block[1:])
        margin = max(line.right for line in block) if wraps else page_right
        groups: list[tuple[list[Segment], list[str]]] = [([block[0]], [block[0].text])]
        for above, line in pairwise(block):
            first_word = (len(line.text.partition(" ")[0]) + 3) * line.size * 0.6
            full = above.right + first_word > margin
            closed = ends_sentence(above.text) or above.text.endswith(("; and", "; or"))
            indented = line.left > above.left + line.size and not ITEM_START.match(above.text)
            item = line.text[0] in BULLETS or (ITEM_START.match(line.text) and (closed or not full))
            styled = not full and (above.italic != line.italic or above.bold != line.bold)
            lower = line.text[0].islower() or (dangles(above.text) and len(above.text) > 40)
            ended = closed and len(above.text) > 40 and (indented or not full)
            heads_prose = (
                wraps and not full and (closed or line.right + first_word > margin > above.right + 6 * line.size)
            )
            if item or (not lower and (styled or ended or heads_prose)):
                groups.append(([], []))
            else:
                groups[-1][1][-1] = joiner.before(above.text, line.text) if full or lower else above.text + "\n"
            groups[-1][0].append(line)
            groups[-1][1].append(line.text)
        for members, texts in groups:
            bold, italic = all(line.bold for line in members), all(line.italic for line in members)
            size = max(line.size for line in members)
            drafts.append(StyledBlock("paragraph", with_bullet("".join(texts)), size=size, bold=bold, marked=italic))
    return drafts


def _leading(rows: list[Row]) -> float:
    """The page's line spacing, measured where a sentence plainly runs on."""
    drops = [
        drop
        for above, row in pairwise(rows)
        if len(above) == len(row) == 1 and row[0].text[0].islower() and len(above[0].text) > 30
        if 0.8 < (drop := (row[0].y - above[0].y) / row[0].size) < 3
    ]
    # The wider of two spacings is the body's: quotations and footnotes are set closer.
    wide = [drop for drop in drops if drop > 1.8]
    return median(wide if len(wide) > 1 else drops) if drops else USUAL_LEADING


def _mark_footnotes(drafts: list[StyledBlock]) -> None:
    """Footnotes are the numbered paragraphs that follow an unfinished sentence at the foot of the page."""
    for index in range(len(drafts) - 1, max(len(drafts) - 12, 0), -1):
        above, draft = drafts[index - 1], drafts[index]
        if draft.kind != "paragraph":
            return
        if _FOOTNOTE.match(draft.text) and len(above.text) > 60 and not ends_sentence(above.text):
            for note in drafts[index:]:
                note.footnote = True


def lay_out(rows: list[Row], joiner: LineJoiner) -> list[StyledBlock]:
    if not rows:
        return []
    leading = _leading(rows)
    left = min(row[0].left for row in rows)
    # A page with only short lines has not shown its right margin.
    right = max(max(row[-1].right for row in rows), left + 35 * median(row[0].size for row in rows))
    drafts: list[StyledBlock] = []
    lines: list[Segment] = []
    index = 0
    while index < len(rows):
        row = rows[index]
        signed = row[0].text == "*" and any(len(other) > 1 for other in rows[index + 1 : index + 3])
        end = _table_end(rows, index) if len(row) > 1 or signed else index + 1
        if end == index + 1 and (len(row) == 1 or not _stands_alone(row)):
            lines.append(replace(row[0], text=" ".join(cell.text for cell in row), right=row[-1].right))
        else:
            cells = [[PlacedCell(s.text, s.left, s.right, s.bold, s.size) for s in row] for row in rows[index:end]]
            drafts += _paragraphs(lines, leading, right, joiner) + build_table(cells)
            lines = []
        index = end
    drafts += _paragraphs(lines, leading, right, joiner)
    _mark_footnotes(drafts)
    return drafts


def _stands_alone(row: Row) -> bool:
    """Whether a single row is a table, and not a line of prose that justification has stretched."""
    return any(b.left - a.right > 4 * a.size for a, b in pairwise(row)) and not MARKER.fullmatch(row[0].text)
