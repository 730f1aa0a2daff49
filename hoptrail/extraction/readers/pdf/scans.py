"""The text that a PDF page has only as a picture: on the whole page, under a stamp, or beside real text."""

from __future__ import annotations

from dataclasses import replace

import pypdfium2
import pypdfium2.raw as pdfium
from rapidfuzz.fuzz import partial_ratio

from hoptrail.extraction.readers.pdf import ocr
from hoptrail.extraction.readers.pdf.objects import PageBox, PageObjects
from hoptrail.extraction.readers.pdf.text import PageText, Segment

IMAGE_SHARE = 0.15  # of the page; a smaller image is taken for a logo or a signature
STAMP_DENSITY = 1 / 1000  # characters for each square point; a page of prose has six times as many
STAMP_CHARACTERS = 80
MARGIN = 10  # points
OUTLINED_LETTERS = 300  # so many shapes, with no text, may be letters


def may_be_scan(page: pypdfium2.PdfPage, drawing: PageObjects, text: PageText) -> bool:
    if _is_at_most_a_stamp(text.segments) and drawing.shapes > OUTLINED_LETTERS:
        return True
    if not text.segments:
        return bool(drawing.images or drawing.shapes) and not text.has_struck
    width, height = page.get_size()
    boxes = [box.turned(text.turn) for box in _pictures(page, drawing)]
    area = sum(box.area for box in boxes if _characters_over(box, text.segments) < STAMP_DENSITY * box.area)
    if area < IMAGE_SHARE * width * height:
        return False
    # Invisible text is what a scanner's own OCR leaves.
    return pdfium.FPDF_TEXTRENDERMODE_INVISIBLE not in map(pdfium.FPDFTextObj_GetTextRenderMode, drawing.texts)


def _is_at_most_a_stamp(segments: list[Segment]) -> bool:
    return sum(len(one.text) for one in segments) <= STAMP_CHARACTERS


def _pictures(page: pypdfium2.PdfPage, drawing: PageObjects) -> list[PageBox]:
    """The parts of them that are on the page."""
    frame = PageBox(*page.get_bbox())
    return [shown for box in drawing.images if (shown := box.within(frame)).area > frame.area / 200]


def _characters_over(box: PageBox, segments: list[Segment]) -> int:
    return sum(
        len(one.text)
        for one in segments
        if box.left < one.right and one.left < box.right and box.bottom < -one.y < box.top
    )


def with_scanned(page: pypdfium2.PdfPage, drawing: PageObjects, own: list[Segment]) -> list[Segment]:
    """The page's own segments, and in their midst those that OCR finds."""
    for handle in drawing.texts:
        pdfium.FPDFPageObj_SetIsActive(handle, False)  # a watermark would hide the words under it
    scale = ocr.OCR_PIXELS / max(*page.get_size(), 1)
    image = page.render(scale=scale, draw_annots=False, may_draw_forms=False).to_numpy()
    frame = PageBox(*page.get_bbox()).turned(turns := page.get_rotation() // 90)
    if not _is_at_most_a_stamp(own):
        # Among real text only the pictures have anything to add, and OCR takes time in step with the area.
        pictures = [box.turned(turns) for box in _pictures(page, drawing)]
        lefts, bottoms, rights, tops = zip(*pictures, strict=True)
        part = PageBox(min(lefts) - MARGIN, min(bottoms) - MARGIN, max(rights) + MARGIN, max(tops) + MARGIN)
        part = part.within(frame)
        rows = slice(int((frame.top - part.top) * scale), int((frame.top - part.bottom) * scale))
        columns = slice(int((part.left - frame.left) * scale), int((part.right - frame.left) * scale))
        image, frame = image[rows, columns], part
    found = [
        replace(one, left=one.left + frame.left, right=one.right + frame.left, y=one.y - frame.top)
        for one in ocr.recognise(image, scale)
    ]
    new = [
        line
        for line in found
        if not any(abs(one.y - line.y) < line.size and partial_ratio(one.text, line.text) > 80 for one in own)
    ]
    at = next((index for index, one in enumerate(own) if new and one.y >= new[0].y), len(own))
    return [*own[:at], *new, *own[at:]]
