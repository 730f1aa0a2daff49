"""The text of a PDF page as segments: stretches of one line with no wide gap in them, with position and font."""

from __future__ import annotations

import ctypes
import math
import re
from dataclasses import dataclass

import pypdfium2
import pypdfium2.raw as pdfium

from hoptrail.extraction.readers.characters import blank_leaders, repair, squeeze
from hoptrail.extraction.readers.debris import strip_star_pages

# PDFium puts U+0002 or U+FFFE for a hyphen that ends a line, and no line break after it.
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")
_WORD = re.compile(r"\S+")
_NOTE_NUMBER = re.compile(
    r"\d\d?(?:(?<=[A-Za-z][A-Za-z.,)”]\d)|(?<=[A-Za-z][A-Za-z.,)”]\d\d))(?!\S)|^\d\d?(?=[A-Z][a-z])"
)
_RULE = re.compile(r"[_=]{4,}|-{6,}")
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-bd|cmbx", re.I)
_ITALIC_FONT = re.compile(rb"italic|oblique|-it\b", re.I)
_ITALIC_FLAG = 0x40
# In ems:
NARROWEST_LETTER = 0.3
CELL_GAP = 1.0
FIGURE_GAP = 0.55  # columns of figures are set closer than columns of words


@dataclass(slots=True)
class Segment:
    text: str
    left: float
    right: float
    y: float  # of the baseline, growing downwards
    size: float
    bold: bool = False
    italic: bool = False


class _Characters:
    """PDFium's per-character calls. They are the cost of reading a PDF, so few are made for each word."""

    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = text_page.raw
        self._box, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y, self._flags = ctypes.c_double(), ctypes.c_double(), ctypes.c_int()
        self._name = ctypes.create_string_buffer(256)
        self._turn = 0  # quarter turns of the current line

    def start_line(self, index: int) -> float:
        """Note the direction of the line that this character is on, and return its font size."""
        size = self.size(index)
        self._turn = round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4
        return size

    def size(self, index: int) -> float:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        return float(abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)) or 10.0

    def extent(self, index: int) -> tuple[float, float]:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box)
        if not self._turn:
            return box.left, box.right
        return ((box.bottom, box.top), (-box.right, -box.left), (-box.top, -box.bottom))[self._turn - 1]

    def baseline(self, index: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return (-self._y.value, self._x.value, self._y.value, -self._x.value)[self._turn]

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


def _bracket_notes(text: str, start: int, end: int, size: float, characters: _Characters) -> str:
    """The text with its small footnote numbers in brackets, or they would become part of a name."""

    def bracket(found: re.Match[str]) -> str:
        small = characters.size(start + found.start()) < 0.85 * size
        return f" ({found[0]}) " if small else found[0]

    return _NOTE_NUMBER.sub(bracket, text[start:end])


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
        content = _bracket_notes(text, begin, last, size, characters).replace("\x02", "-").replace("\ufffe", "-")
        content = squeeze(repair(strip_star_pages(content)))
        if content and not _RULE.fullmatch(content):
            bold, italic = map(all, zip(*fonts, strict=True))
            left = lefts[opening]
            segments.append(
                Segment(content, left, max(right, left + 1), characters.baseline(middle), size, bold, italic)
            )
        opening = index + 1
    return segments


def page_segments(page: pypdfium2.PdfPage) -> list[Segment]:
    """The page's segments, in the order in which the file draws them."""
    text_page = page.get_textpage()
    try:
        text, characters = blank_leaders(_page_text(text_page)), _Characters(text_page)
        return [segment for line in _LINE.finditer(text) for segment in _split_line(text, *line.span(), characters)]
    finally:
        text_page.close()
