"""A page's image, and where a quote is on it.

The quote has been through the reader, which joins lines and rebuilds tables. So only letters and digits are compared,
and a quote that is not there in one run is placed piece by piece.
"""

from __future__ import annotations

import io
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import pypdfium2
import pypdfium2.raw as pdfium
from rapidfuzz.distance import Postfix, Prefix

from hoptrail.core.errors import HoptrailError
from hoptrail.core.sources import Highlight
from hoptrail.extraction.readers.pdf.document import opened

IMAGE_PIXELS = (1500, 2400)  # the most across and down
SHORTEST_PIECE = 10  # letters; fewer could be anywhere, unless they are a whole cell
LEAST_PLACED = 0.6  # of a quote's letters; with less, no highlight is better than a doubtful one
_GRID = 100_000  # PDFium converts to whole units
Run = tuple[int, int]  # of a page's letters


@dataclass(frozen=True)
class Sought:
    """The part of a quote that is on one page, the text on either side of it, and a figure in it."""

    quote: str
    before: str = ""
    after: str = ""
    figure: str = ""


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


@contextmanager
def _page(data: bytes, number: int) -> Iterator[tuple[pypdfium2.PdfPage, int]]:
    with opened(data) as document:
        if not 1 <= number <= len(document):
            raise HoptrailError(f"The PDF has pages 1 to {len(document)}, and no page {number}.")
        try:
            yield document[number - 1], len(document)
        except pypdfium2.PdfiumError as error:
            raise HoptrailError(f"The PDF is damaged on page {number}.") from error


def page_image(data: bytes, number: int) -> bytes:
    """As PNG."""
    with _page(data, number) as (page, _):
        scale = min(most / max(size, 1) for most, size in zip(IMAGE_PIXELS, page.get_size(), strict=True))
        image = page.render(scale=scale).to_pil().copy()
    image.save(saved := io.BytesIO(), "PNG", compress_level=2)
    return saved.getvalue()


def highlights(data: bytes, number: int, sought: Sought) -> tuple[list[Highlight], int]:
    """The rectangles of a quote on a page, and how many pages the PDF has."""
    with _page(data, number) as (page, pages):
        if not letters_of(sought.quote):
            return [], pages
        text = _PageLetters(page)
        runs = text.place(sought)
        cell = text.cell(sought, runs)
        return [*text.rectangles(runs), *(one.model_copy(update={"is_figure": True}) for one in cell)], pages


def _continues(line: Sequence[float], box: Sequence[float]) -> bool:
    """Whether a character is next on a line that runs across the image or, on a turned page, up or down it."""
    for along, across in ((0, 1), (1, 0)):
        size = box[across + 2] - box[across]
        is_level = all(abs(line[side] - box[side]) < size / 3 for side in (across, across + 2))
        if is_level and max(box[along] - line[along + 2], line[along] - box[along + 2]) < 2 * size:
            return True
    return False


class _PageLetters:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page, self._text = page, page.get_textpage()
        codes = (pdfium.FPDFText_GetUnicode(self._text, at) for at in range(self._text.count_chars()))
        self._characters = [chr(min(code, 0x10FFFF)) for code in codes]
        folded = list(map(letters_of, self._characters))
        self._letters = "".join(folded)
        self._origins = [at for at, some in enumerate(folded) for _ in some]  # each letter's character

    def place(self, sought: Sought) -> list[Run]:
        wanted, before, after = map(letters_of, (sought.quote, sought.before, sought.after))

        def likeness(run: Run) -> tuple[bool, int]:
            behind = Postfix.similarity(self._letters[: run[0]], before)
            return self._is_whole(run), behind + Prefix.similarity(self._letters[run[1] :], after)

        if found := self._occurrences(wanted):
            return [max(found, key=likeness)]
        pieces = [(piece, self._occurrences(piece)) for piece in self._pieces(sought.quote)]
        if sum(len(piece) for piece, _ in pieces) < LEAST_PLACED * len(wanted):
            return []
        # From the surest piece outwards, each goes where it is nearest to the one beside it.
        first = min(range(len(pieces)), key=lambda at: (len(pieces[at][1]), -len(pieces[at][0])))
        runs = {first: max(pieces[first][1], key=likeness)}
        for at in (*range(first + 1, len(pieces)), *range(first - 1, -1, -1)):
            beside = runs[at - 1][1] - 1 if at > first else runs[at + 1][0]
            free = [run for run in pieces[at][1] if run not in runs.values()] or pieces[at][1]
            runs[at] = self._nearest(free, beside)
        return [runs[at] for at in sorted(runs)]

    def cell(self, sought: Sought, runs: Sequence[Run]) -> list[Highlight]:
        """The one cell of a quoted row that has the figure."""
        number = re.search(r"\d[\d,.]*", sought.figure)
        digits = letters_of(number[0]) if number else ""
        if not digits or "|" not in sought.quote or list(map(letters_of, sought.quote.split("|"))).count(digits) != 1:
            return []
        inside = [run for run in self._occurrences(digits) if any(a <= run[0] and run[1] <= b for a, b in runs)]
        whole = list(filter(self._is_whole, inside))
        return self.rectangles(whole) if len(whole) == 1 else []

    def rectangles(self, runs: Sequence[Run]) -> list[Highlight]:
        """One for each stretch of a line."""
        lines: list[list[float]] = []
        for start, end in runs:
            for at in range(self._origins[start], self._origins[end - 1] + 1):
                if self._characters[at].isspace():
                    continue
                box = self._box(at)
                if lines and _continues(lines[-1], box):
                    lines[-1] = [*map(min, lines[-1][:2], box[:2]), *map(max, lines[-1][2:], box[2:])]
                else:
                    lines.append(list(box))
        return [Highlight(left=left, top=top, width=right - left, height=low - top) for left, top, right, low in lines]

    def _pieces(self, quote: str) -> Iterator[str]:
        """Of each cell or line, the longest runs of words that the page has."""
        for cell in re.split(r"[|\n]", quote):
            words = list(filter(None, map(letters_of, cell.split())))
            joined, ends, at = "".join(words), [0, *accumulate(map(len, words))], 0
            while at < len(words):
                starts = [joined[ends[at] : end] for end in ends[at + 1 :]]
                count = bisect_left(starts, True, key=lambda one: one not in self._letters)
                if count and (len(starts[count - 1]) >= SHORTEST_PIECE or count == len(words)):
                    yield starts[count - 1]
                    at += count
                else:
                    at += 1

    def _occurrences(self, letters: str) -> list[Run]:
        return [(one.start(), one.start() + len(letters)) for one in re.finditer(f"(?={letters})", self._letters)]

    def _is_whole(self, run: Run) -> bool:
        """Whether it neither starts nor ends inside a word or a number."""
        first, last = self._origins[run[0]], self._origins[run[1] - 1]
        sides = self._characters[max(first - 2, 0) : first][::-1], self._characters[last + 1 : last + 3]
        return not any(re.match(r"\w|[.,]\d", "".join(side)) for side in sides)

    def _nearest(self, runs: Sequence[Run], letter: int) -> Run:
        x, y, *_ = self._box(self._origins[letter])

        def distance(run: Run) -> tuple[bool, float]:
            left, top, *_ = self._box(self._origins[run[0]])
            return not self._is_whole(run), 50 * abs(top - y) + abs(left - x)  # a row is far wider than it is high

        return min(runs, key=distance)

    def _box(self, character: int) -> tuple[float, float, float, float]:
        """Left, top, right and bottom on the image, which has the page's rotation and cropping."""
        left, bottom, right, top = self._text.get_charbox(character, loose=True)
        convert = pypdfium2.PdfPosConv(self._page, (0, 0, _GRID, _GRID, 0))
        xs, ys = zip(convert.to_bitmap(left, top), convert.to_bitmap(right, bottom), strict=True)
        return min(xs) / _GRID, min(ys) / _GRID, max(xs) / _GRID, max(ys) / _GRID
