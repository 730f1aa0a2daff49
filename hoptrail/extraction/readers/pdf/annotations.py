"""What was added to a PDF page afterwards: filled fields, typed text and strike-outs."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.limits import MAX_ANNOTATIONS, check_count
from hoptrail.extraction.readers.pdf.objects import PageBox
from hoptrail.extraction.readers.pdf.text import Segment

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_BLANK = re.compile(r"_{3,}")


def _string(get: Callable[[Any, int], int]) -> str:
    size = get(None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return squeeze(repair(buffer.raw.decode("utf-16-le", errors="replace")))


def _field(form: Any, widget: Any) -> str:
    if form is None:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, widget, b"V"))
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):  # its value may be a code
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [index for index in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, index)]:
            return ", ".join(_string(partial(pdfium.FPDFAnnot_GetOptionLabel, form, widget, one)) for one in chosen)
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, widget))


def _strike_lines(annotation: Any, whole: PageBox) -> Iterator[PageBox]:
    """The middle of each line of text that a strike-out covers."""
    boxes = []
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := pdfium.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append(PageBox(min(xs), min(ys), max(xs), max(ys)))
    for box in boxes or [whole]:
        middle = (box.bottom + box.top) / 2
        yield box._replace(bottom=middle, top=middle)


def annotations_of(page: pypdfium2.PdfPage) -> tuple[list[tuple[PageBox, str]], list[PageBox]]:
    """The texts with their places, and the lines that strike text out."""
    texts: list[tuple[PageBox, str]] = []
    lines: list[PageBox] = []
    check_count(count := pdfium.FPDFPage_GetAnnotCount(page.raw), MAX_ANNOTATIONS, "annotations on a page")
    for index in range(count):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, index)
        if annotation and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            pdfium.FPDFAnnot_GetRect(annotation, rect := pdfium.FS_RECTF())
            (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
            box, kind = PageBox(left, bottom, right, top), pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                lines += _strike_lines(annotation, box)
            elif kind == pdfium.FPDF_ANNOT_FREETEXT:
                texts.append((box, _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))))
            elif kind == pdfium.FPDF_ANNOT_WIDGET:
                texts.append((box, _field(page.formenv.raw if page.formenv else None, annotation)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return [(box, text) for box, text in texts if text and box.area], lines


def _fill_blank(segment: Segment, box: PageBox, text: str) -> str:
    """The segment's text with another written on the blank under it, or at that place if it has none."""
    at = len(segment.text) * ((box.left + box.right) / 2 - segment.left) / (segment.right - segment.left)
    gaps = list(_BLANK.finditer(segment.text)) or list(re.finditer(r" |$", segment.text))
    gap = min(gaps, key=lambda one: abs(sum(one.span()) / 2 - at))
    return squeeze(f"{segment.text[: gap.start()]} {text} {segment.text[gap.end() :]}").replace(" ,", ",")


def place(segments: list[Segment], texts: list[tuple[PageBox, str]]) -> list[Segment]:
    """The page's segments with each text where a reader comes to it: in its blank, by its label, or on its own line."""
    segments = list(segments)
    for box, text in sorted(texts, key=lambda one: (-one[0].top, one[0].left)):
        line = [(at, one) for at, one in enumerate(segments) if -box.top < one.y - one.size / 3 < -box.bottom + 2]
        line = [(at, one) for at, one in line if one.y < line[0][1].y + one.size / 2]  # the first, in a tall field
        before = [(at, one) for at, one in line if one.left < box.left]
        after = [(at, one) for at, one in line if one.left >= box.left]
        near = min(after, key=lambda pair: pair[1].left, default=None)
        if text in "☒☐" and near and near[1].left - box.right < 2 * near[1].size:
            segments[near[0]] = replace(near[1], text=f"{text} {near[1].text}", left=box.left)
        elif before:
            at, label = max(before, key=lambda pair: pair[1].left)
            if label.right > box.left + label.size:
                segments[at] = replace(label, text=_fill_blank(label, box, text))
            elif label.text.endswith((":", "?")):
                segments[at] = replace(label, text=f"{label.text} {text}")
            else:
                segments.insert(at + 1, Segment(text, box.left, box.right, label.y, label.size))
        elif near:
            segments.insert(near[0], Segment(text, box.left, min(box.right, near[1].left), near[1].y, near[1].size))
        else:
            own = Segment(text, box.left, box.right, min(-box.top + 10, -box.bottom), 10.0)
            above = [(one.y, at) for at, one in enumerate(segments) if one.y < own.y]
            segments.insert(max(above, default=(0, -1))[1] + 1, own)
    return segments
