"""PDF files."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count, groupby

import pypdfium2
import pypdfium2.raw as pdfium

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.characters import LineJoiner, tidy
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.limits import MAX_OCR_PAGES, MAX_PAGES, check_count
from hoptrail.extraction.readers.pages import assemble, strip_furniture
from hoptrail.extraction.readers.pdf import ocr
from hoptrail.extraction.readers.pdf.annotations import annotations_of, place
from hoptrail.extraction.readers.pdf.columns import by_column
from hoptrail.extraction.readers.pdf.layout import Row, group_rows, lay_out
from hoptrail.extraction.readers.pdf.objects import drawing_of
from hoptrail.extraction.readers.pdf.scans import may_be_scan, with_scanned
from hoptrail.extraction.readers.pdf.text import Segment, page_text

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
_NO_TITLE = re.compile(r"\S*|untitled.*|microsoft \w+ - .*|.*\.\w{3,4}|.*_.*", re.I)  # a file name or a number
_XFA = "The PDF is an XFA form, whose fields may be missing. Print it to a new PDF, and ingest that."


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise ReadError("The PDF is encrypted. Save a copy without the password, and ingest that.") from None
        if b"%%EOF" not in data[-2048:]:
            raise ReadError("The PDF is damaged: it is truncated before its end marker. Get a complete copy.") from None
        raise ReadError("The PDF is damaged. Get another copy, or print it to a new PDF.") from None


def _name_pages(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), key=lambda at: at[1] - at[0])]
    spans = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"page {spans}" if len(numbers) == 1 else f"pages {spans}"


def _read_page(page: pypdfium2.PdfPage, may_recognise: Callable[[], bool]) -> tuple[list[Segment], list[str]]:
    """Its segments, and what there is to say of it, with "{}" for its name."""
    drawing, (added, strike_outs) = drawing_of(page), annotations_of(page)
    text = page_text(page, drawing.lines + strike_outs)
    segments, notes = text.segments, [STRUCK] * text.has_struck
    unread = "An image on {}, which may be a scan, was not read" if segments else "No text on {}, which may be scanned"
    if not may_be_scan(page, drawing, text):
        notes += [] if segments or added or notes else ["No text on {}."]
    elif not ocr.available():
        notes.append(f"{unread}. {ocr.INSTALL}")
    elif not may_recognise():
        notes.append(f"{unread}: OCR stops after {MAX_OCR_PAGES} pages of a file. Split it.")
    elif len(segments := with_scanned(page, drawing, segments)) > len(text.segments):
        notes.append("OCR was used on {}; check names and figures.")
    elif not segments:
        notes.append("No text on {}, even with OCR.")
    return place(by_column(segments), [(box.turned(text.turn), value) for box, value in added]), notes


def _read_pages(document: pypdfium2.PdfDocument) -> tuple[list[list[Segment]], list[str]]:
    pages: list[list[Segment]] = []
    noted: dict[str, list[int]] = {}
    recognised = count()
    for number in range(1, len(document) + 1):
        segments: list[Segment] = []
        try:
            page = document[number - 1]
        except pypdfium2.PdfiumError:
            notes = ["The PDF is damaged on {}, which could not be read."]
        else:
            segments, notes = _read_page(page, lambda: next(recognised) < MAX_OCR_PAGES)
            page.close()
        pages.append(segments)
        for note in notes:
            noted.setdefault(note, []).append(number)
    return pages, [note.format(_name_pages(numbers)) for note, numbers in noted.items()]


def _is_tabular(rows: list[Row], index: int) -> bool:
    row = rows[index]
    near = (other for other in rows[max(index - 1, 0) : index + 2] if other is not row)
    return len(row) > 1 and any(len(other) > 1 and abs(other[0].y - row[0].y) < 3 * row[0].size for other in near)


@contextmanager
def opened(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _PDFIUM_LOCK, closing(_open(data)) as document:
        check_count(len(document), MAX_PAGES, "pages")
        if document.get_formtype() == pdfium.FORMTYPE_ACRO_FORM:
            document.init_forms()
        yield document


def read_pdf(data: bytes) -> Content:
    with opened(data) as document:
        title = tidy(document.get_metadata_value("Title"))
        is_xfa = document.get_formtype() == pdfium.FORMTYPE_XFA_FULL
        segments, warnings = _read_pages(document)
    joiner = LineJoiner("\n".join(segment.text for page in segments for segment in page))
    pages = [group_rows(page, joiner) for page in segments]
    # Furniture is found by its place on the page; the body keeps the order of drawing, which follows its columns.
    by_height = [sorted(rows, key=lambda row: row[0].y) for rows in pages]
    body = strip_furniture(by_height, lambda row: " ".join(cell.text for cell in row), _is_tabular)
    kept = {id(row) for rows in body for row in rows}
    pages = [[row for row in rows if id(row) in kept] for rows in pages]
    # Only without the furniture do the halves of a word that a page break cuts stand together.
    joiner = LineJoiner("\n".join(cell.text for rows in pages for row in rows for cell in row))
    drafts = [lay_out(rows, joiner) for rows in pages]
    blocks = assemble(drafts, joiner, numbered=True)
    return Content(blocks, warnings=[_XFA] * is_xfa + warnings, file_title="" if _NO_TITLE.fullmatch(title) else title)
