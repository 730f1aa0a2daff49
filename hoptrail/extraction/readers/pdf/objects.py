"""What a PDF page draws besides text: lines that may strike it through, and images that may hold more of it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

THICKEST_LINE = 3.5  # points; a double line too
MAX_DEPTH = 10


class PageBox(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    def within(self, frame: PageBox) -> PageBox:
        """With no area, if it is all outside."""
        left, bottom = max(self.left, frame.left), max(self.bottom, frame.bottom)
        return PageBox(left, bottom, max(min(self.right, frame.right), left), max(min(self.top, frame.top), bottom))

    def turned(self, quarters: int) -> PageBox:
        """In the coordinates of text that is turned so far: x along its lines, and y growing upwards."""
        box = self
        for _ in range(quarters):
            box = PageBox(box.bottom, -box.right, box.top, -box.left)
        return box


@dataclass
class PageObjects:
    lines: list[PageBox] = field(default_factory=list)
    images: list[PageBox] = field(default_factory=list)
    texts: list[Any] = field(default_factory=list)  # PDFium's handles
    shapes: int = 0


def _objects(parent: Any, matrix: Any = None, depth: int = 0) -> Iterator[tuple[Any, int, Any]]:
    """Each object with its type, and the matrix that places it on the page if it is nested."""
    count = pdfium.FPDFFormObj_CountObjects if depth else pdfium.FPDFPage_CountObjects
    get = pdfium.FPDFFormObj_GetObject if depth else pdfium.FPDFPage_GetObject
    for index in range(count(parent)):
        kind = pdfium.FPDFPageObj_GetType(handle := get(parent, index))
        if kind != pdfium.FPDF_PAGEOBJ_FORM:
            yield handle, kind, matrix
        elif depth < MAX_DEPTH:
            pdfium.FPDFPageObj_GetMatrix(handle, raw := pdfium.FS_MATRIX())
            own = pypdfium2.PdfMatrix.from_raw(raw)
            yield from _objects(handle, own.multiply(matrix) if matrix else own, depth + 1)


def drawing_of(page: pypdfium2.PdfPage) -> PageObjects:
    drawing = PageObjects()
    sides = [ctypes.c_float() for _ in range(4)]
    for handle, kind, matrix in _objects(page.raw):
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            drawing.texts.append(handle)
        elif pdfium.FPDFPageObj_GetBounds(handle, *sides):
            bounds = [side.value for side in sides]
            box = PageBox(*(matrix.on_rect(*bounds) if matrix else bounds))
            if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                drawing.images.append(box)
            elif min(box.right - box.left, box.top - box.bottom) <= THICKEST_LINE:
                drawing.lines.append(box)
            else:
                drawing.shapes += 1
    return drawing
