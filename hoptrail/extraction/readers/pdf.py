"""PDF files."""

from __future__ import annotations

import re
import threading
from itertools import groupby

import pypdfium2
import pypdfium2.raw as pdfium

from hoptrail.errors import ReadError
from hoptrail.extraction.readers import ocr
from hoptrail.extraction.readers.characters import LineJoiner, tidy
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.limits import MAX_OCR_PAGES, MAX_PAGES, check_count
from hoptrail.extraction.readers.pages import assemble, strip_furniture
from hoptrail.extraction.readers.pdf_layout import Row, group_rows, lay_out
from hoptrail.extraction.readers.pdf_text import Segment, page_segments

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
_NO_TITLE = re.compile(r"\S*|untitled.*|microsoft \w+ - .*|.*\.\w{3,4}|.*_.*", re.I)  # a file name or a number
STAMP_CHARACTERS = 80  # a scan may carry this much real text: a page number, a filing stamp
OCR_PIXELS = 2_000  # on the longer side


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise ReadError("The PDF is encrypted. Save a copy without the password, and ingest that.") from None
        if b"%%EOF" not in data[-2048:]:
            raise ReadError("The PDF is damaged: it is truncated before its end marker. Get a complete copy.") from None
        raise ReadError("The PDF is damaged. Get another copy, or print it to a new PDF.") from None


def _is_scan(page: pypdfium2.PdfPage, segments: list[Segment]) -> bool:
    if not segments:
        return bool(pdfium.FPDFPage_CountObjects(page.raw))
    if sum(len(segment.text) for segment in segments) > STAMP_CHARACTERS:
        return False
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > width * height / 2 for left, bottom, right, top in bounds)


def _name_pages(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), key=lambda at: at[1] - at[0])]
    spans = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"page {spans}" if len(numbers) == 1 else f"pages {spans}"


def _read_pages(document: pypdfium2.PdfDocument) -> tuple[list[list[Segment]], list[str]]:
    pages: list[list[Segment]] = []
    noted: dict[str, list[int]] = {}
    recognised = 0
    for number in range(1, len(document) + 1):
        segments: list[Segment] = []
        note = ""
        try:
            page = document[number - 1]
        except pypdfium2.PdfiumError:
            note = "The PDF is damaged on {}, which could not be read."
        else:
            segments = page_segments(page)
            if not _is_scan(page, segments):
                note = "" if segments else "No text on {}."
            elif not ocr.available():
                note = f"No text on {{}}, which may be scanned. {ocr.INSTALL}"
            elif (recognised := recognised + 1) > MAX_OCR_PAGES:
                note = f"No text on {{}}: OCR stops after {MAX_OCR_PAGES} pages of a file. Split it."
            else:
                scale = OCR_PIXELS / max(*page.get_size(), 1)
                found = ocr.recognise(page.render(scale=scale).to_numpy(), scale)
                note = "OCR was used on {}; check names and figures." if found else "No text on {}, even with OCR."
                segments = found or segments
            page.close()
        pages.append(segments)
        if note:
            noted.setdefault(note, []).append(number)
    return pages, [note.format(_name_pages(numbers)) for note, numbers in noted.items()]


def _is_tabular(rows: list[Row], index: int) -> bool:
    row = rows[index]
    near = (other for other in rows[max(index - 1, 0) : index + 2] if other is not row)
    return len(row) > 1 and any(len(other) > 1 and abs(other[0].y - row[0].y) < 3 * row[0].size for other in near)


def read_pdf(data: bytes) -> Content:
    with _PDFIUM_LOCK:
        document = _open(data)
        try:
            check_count(len(document), MAX_PAGES, "pages")
            title = tidy(document.get_metadata_value("Title"))
            segments, warnings = _read_pages(document)
        finally:
            document.close()
    joiner = LineJoiner("\n".join(segment.text for page in segments for segment in page))
    pages = [group_rows(page, joiner) for page in segments]
    # Furniture is found by its place on the page; the body keeps the order of drawing, which follows its columns.
    by_height = [sorted(rows, key=lambda row: row[0].y) for rows in pages]
    body = strip_furniture(by_height, lambda row: " ".join(cell.text for cell in row), _is_tabular)
    kept = {id(row) for rows in body for row in rows}
    drafts = [lay_out([row for row in rows if id(row) in kept], joiner) for rows in pages]
    blocks = assemble(drafts, joiner, numbered=True)
    return Content(blocks, warnings=warnings, file_title="" if _NO_TITLE.fullmatch(title) else title)
