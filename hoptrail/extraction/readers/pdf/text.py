"""The text of a PDF page as segments: stretches of one line with no wide gap in them, with position and font."""

from __future__ import annotations

import ctypes
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from hoptrail.extraction.readers.characters import blank_leaders, repair, squeeze
from hoptrail.extraction.readers.debris import strip_star_pages
from hoptrail.extraction.readers.pdf.objects import PageBox

# PDFium puts U+0002 or U+FFFE for a hyphen that ends a line, and no line break after it.
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")
_WORD = re.compile(r"\S+")
_NOTE_NUMBER = re.compile(r"(?<=[^\s(])\d(?=[.,;]?(?!\S))|^\d\d?(?=[A-Z][a-z])")  # the end of one, or a note's label
_ANNOTATED = re.compile(r"[A-Za-z][A-Za-z.,)”]$|\d[%).,]?$")
_STRUCK = "\u200b"  # keeps a struck character's place until `repair` removes it
_RULE = re.compile(r"[_=]{4,}|-{6,}")
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-bd|cmbx", re.I)
_ITALIC_FONT = re.compile(rb"italic|oblique|-it\b", re.I)
_ITALIC_FLAG = 0x40
# In ems:
NARROWEST_LETTER = 0.3
CELL_GAP = 1.0
FIGURE_GAP = 0.55  # columns of figures are set closer than columns of words
STRIKE_HEIGHTS = (0.15, 0.5)  # above the baseline
STRUCK_SHARE = 0.7  # of a line's length; a rule that only happens to cross some text is much longer


@dataclass(slots=True)
class Segment:
    text: str
    left: float
    right: float
    y: float  # of the baseline, growing downwards
    size: float
    bold: bool = False
    italic: bool = False
    opens_column: bool = False  # of prose, so it is no cell beside the one before


class PageText(NamedTuple):
    segments: list[Segment]  # in the order in which the file draws them
    turn: int  # the quarter turns of its text
    has_struck: bool


class _Characters:
    """PDFium's per-character calls. They are the cost of reading a PDF, so few are made for each word."""

    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = text_page.raw
        self._box, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y, self._flags = ctypes.c_double(), ctypes.c_double(), ctypes.c_int()
        self._name = ctypes.create_string_buffer(256)
        self.turn = 0  # quarter turns of the current line

    def start_line(self, index: int) -> float:
        """Note the direction of the line that this character is on, and return its font size."""
        size = self.size(index)
        self.turn = round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4
        return size

    def size(self, index: int) -> float:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        return float(abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)) or 10.0

    def extent(self, index: int) -> tuple[float, float]:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box)
        if not self.turn:
            return box.left, box.right
        return ((box.bottom, box.top), (-box.right, -box.left), (-box.top, -box.bottom))[self.turn - 1]

    def baseline(self, index: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return (-self._y.value, self._x.value, self._y.value, -self._x.value)[self.turn]

    def font(self, index: int) -> tuple[bool, bool]:
        """Whether the character is bold, and whether it is italic."""
        self._name.value = b""
        pdfium.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), self._flags)
        name = self._name.value
        return bool(_BOLD_FONT.search(name)), bool(_ITALIC_FONT.search(name) or self._flags.value & _ITALIC_FLAG)


def _page_text(text_page: pypdfium2.PdfTextPage) -> str:
    """The text with one character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) == count:
        return text
    codes = (pdfium.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
    return "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)


def _bracket_notes(text: str, start: int, end: int, characters: _Characters) -> str:
    """The text with its small, raised footnote numbers in brackets, or they would join a name or a figure."""
    line, parts, done = text[start:end], [], 0
    for found in _NOTE_NUMBER.finditer(line):
        first, last = found.span()
        beside = start + (line.rfind(" ", 0, first) + 1 if first else last)
        small = 0.85 * characters.size(beside)
        if characters.size(start + first) >= small:
            continue
        while first > done and line[first - 1] in "0123456789," and characters.size(start + first - 1) < small:
            first -= 1
        is_raised = characters.baseline(start + first) < characters.baseline(beside) - small / 10
        if not first or (is_raised and _ANNOTATED.search(line[max(first - 2, 0) : first])):
            parts += [line[done:first], f" ({line[first:last]})", " " * (not first)]
            done = last
    return "".join([*parts, line[done:]])


def _split_line(text: str, start: int, end: int, characters: _Characters) -> list[Segment]:
    words = [found.span() for found in _WORD.finditer(text, start, end)]
    if not words:
        return []
    size = characters.start_line(sum(max(words[:4], key=lambda span: span[1] - span[0])) // 2)
    lefts = [characters.extent(first)[0] for first, _ in words]
    segments = []
    opening = 0
    for index, (first, last) in enumerate(words):
        if index + 1 < len(words):
            following = words[index + 1][0]
            figures = text[last - 1] in "0123456789)%—" and text[following] in "0123456789($—"
            # Two typed spaces after a full stop are no gap between cells.
            gap = size * (FIGURE_GAP if figures else CELL_GAP + (0.4 if text[last - 1] in ".:" else 0))
            advance = lefts[index + 1] - lefts[index]
            if -size < advance < gap + (last - first) * size * NARROWEST_LETTER:
                continue
        right = characters.extent(last - 1)[1]
        if index + 1 < len(words) and advance > -size and lefts[index + 1] - right < gap:
            continue
        begin = words[opening][0]
        middle = words[(opening + index + 1) // 2][0]
        fonts = [characters.font(at) for at in {begin, middle, first}]
        content = _bracket_notes(text, begin, last, characters).replace("\x02", "-").replace("\ufffe", "-")
        content = squeeze(repair(strip_star_pages(content)))
        if content and not _RULE.fullmatch(content):
            bold, italic = map(all, zip(*fonts, strict=True))
            left = lefts[opening]
            segments.append(
                Segment(content, left, max(right, left + 1), characters.baseline(middle), size, bold, italic)
            )
        opening = index + 1
    return segments


def _strikes(line: PageBox, baseline: float, size: float) -> bool:
    return STRIKE_HEIGHTS[0] < (baseline + (line.bottom + line.top) / 2) / size < STRIKE_HEIGHTS[1]


def _is_stray_rule(line: PageBox, segment: Segment) -> bool:
    """A converter may draw a page's rule across a line of prose. No deletion starts and ends just where lines wrap."""
    is_whole = max(abs(line.left - segment.left), abs(line.right - segment.right)) < segment.size
    is_mid_sentence = len(segment.text) > 60 and segment.text[-1].isalpha()
    return is_whole and is_mid_sentence and _strikes(line, segment.y, segment.size)


def _struck(text: str, characters: _Characters, segments: list[Segment], lines: list[PageBox]) -> Iterator[int]:
    """The characters that a line passes through."""
    by_height = sorted(segments, key=lambda one: one.y)

    def is_over_text(line: PageBox) -> bool:
        first = bisect_left(by_height, -line.top, key=lambda one: one.y)
        near = by_height[first : first + 30]
        return any(_strikes(line, one.y, one.size) and one.left < line.right and line.left < one.right for one in near)

    lines = [line for line in lines if line.right - line.left > line.top - line.bottom and is_over_text(line)]
    if len(lines) == 1 and any(_is_stray_rule(lines[0], one) for one in segments):
        return
    places = sorted(
        (characters.baseline(index), *characters.extent(index), index)
        for index in (range(len(text)) if lines else ())
        if not text[index].isspace()
    )
    for line in lines:
        band = places[bisect_left(places, (-line.top,)) : bisect_left(places, (-line.top + 30,))]
        under = sorted(
            (left, right, index)
            for y, left, right, index in band
            if line.left < (left + right) / 2 < line.right and _strikes(line, y, characters.size(index))
        )
        covered = under[-1][1] - under[0][0] + characters.size(under[0][2]) if under else 0  # a space may be struck too
        if covered > STRUCK_SHARE * (line.right - line.left):
            yield from (index for _, _, index in under)


def _segments(text: str, characters: _Characters) -> list[Segment]:
    return [segment for line in _LINE.finditer(text) for segment in _split_line(text, *line.span(), characters)]


def page_text(page: pypdfium2.PdfPage, lines: list[PageBox]) -> PageText:
    """The page's text, less what any of the `lines` strikes through."""
    text_page = page.get_textpage()
    try:
        text, characters = blank_leaders(_page_text(text_page)), _Characters(text_page)
        segments = _segments(text, characters)
        if word := _WORD.search(text, len(text) // 2):
            characters.start_line(word.start())
        turn = characters.turn
        if struck := set(_struck(text, characters, segments, [line.turned(turn) for line in lines])):
            segments = _segments("".join(_STRUCK if at in struck else one for at, one in enumerate(text)), characters)
        return PageText(segments, turn, bool(struck))
    finally:
        text_page.close()
