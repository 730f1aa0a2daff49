import io

import pypdfium2
import pytest

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.pdf import document as pdf
from hoptrail.extraction.readers.pdf import ocr


def test_paragraphs_run_across_pages_without_furniture(read, make_pdf):
    bodies = [
        [
            (72, 100, "Our Business", "B"),
            (72, 124, "Orlin Marine makes rope and nets for fishing fleets, and sells them through its sub-"),
            (72, 136, "sidiary in Malta, which was founded in 1990 and is now the largest supplier to the"),
        ],
        [(72, 100, "navy of Tarn."), (72, 124, "It has no debt.")],
        [(72, 100, "It pays no dividend.")],
    ]
    pages = [
        [(72, 40, "Table of Contents"), *body, (250, 760, f"Orlin Report {n}")] for n, body in enumerate(bodies, 7)
    ]
    heading, first, *rest = read("a.bin", make_pdf(pages)).blocks
    assert (heading.kind, heading.text) == ("heading", "Our Business")
    assert "its subsidiary in Malta" in first.text
    assert [(first.text[offset:], page) for offset, page in first.page_breaks] == [("navy of Tarn.", 2)]
    assert [(block.text, block.page) for block in rest] == [("It has no debt.", 2), ("It pays no dividend.", 3)]


def test_columns_become_cells_and_a_continued_table_keeps_its_header(read, make_pdf):
    def row(y, name, place, font="R"):
        return [(72, y, name, font), (400, y, place, font)]

    first = (
        row(100, "Name", "Jurisdiction", "B") + row(114, "Tarn Nets, Inc.", "New York") + row(128, "Vell AB", "Sweden")
    )
    second = row(100, "Orlin Rope Ltd", "Malta") + row(114, "Hemp LLC", "Ohio")
    tables = read("a.pdf", make_pdf([first, second])).blocks
    assert [(table.page, table.header_rows, table.rows) for table in tables] == [
        (1, 1, [["Name", "Jurisdiction"], ["Tarn Nets, Inc.", "New York"], ["Vell AB", "Sweden"]]),
        (2, 1, [["Name", "Jurisdiction"], ["Orlin Rope Ltd", "Malta"], ["Hemp LLC", "Ohio"]]),
    ]


def test_a_title_is_in_the_row_of_its_signature(read, make_pdf):
    page = [(72, 100, "/s/ Ida Voss"), (250, 100, "Chair"), (72, 112, "Ida Voss")]
    page += [(72, 136, "/s/ Tom Reed"), (72, 148, "Tom Reed"), (250, 142, "Director")]
    (table,) = read("a.pdf", make_pdf([page])).blocks
    assert table.rows == [["/s/ Ida Voss", "Chair"], ["Ida Voss", ""], ["/s/ Tom Reed Tom Reed", "Director"]]


def test_pages_with_no_text_are_named(read, make_pdf):
    assert read("a.pdf", make_pdf([[], [], [(72, 100, "Rope.")], []])).warnings == ["No text on pages 1-2, 4."]


def test_truncated_encrypted_and_overlong_files_say_so(read, make_pdf, monkeypatch):
    pages = [[(72, 100, "Rope.")]] * 3
    with pytest.raises(ReadError, match="truncated"):
        read("a.pdf", make_pdf(pages)[:300])
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<01><01>]"
    with pytest.raises(ReadError, match="encrypted"):
        read("a.pdf", make_pdf(pages, lock))
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    with pytest.raises(ReadError, match="limit of 2 pages"):
        read("a.pdf", make_pdf(pages))


@pytest.fixture
def scan(make_pdf):
    """A page that holds only a picture of its text."""
    source = pypdfium2.PdfDocument(make_pdf([[(72, 100, "Orlin Marine owns Tarn Nets Limited.", "R", 14)]]))
    document = pypdfium2.PdfDocument.new()
    image = pypdfium2.PdfImage.new(document)
    image.set_bitmap(source[0].render(scale=2))
    image.set_matrix(pypdfium2.PdfMatrix().scale(612, 792))
    page = document.new_page(612, 792)
    page.insert_obj(image)
    page.gen_content()
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_scan_without_the_extra_names_the_remedy(read, scan, monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    document = read("a.pdf", scan)
    assert not document.blocks and "`ocr` extra" in document.warnings[0]


@pytest.mark.skipif(not ocr.available(), reason="needs the ocr extra")
def test_a_scan_is_read_by_ocr(read, scan):
    document = read("a.pdf", scan)
    assert [(block.text, block.page) for block in document.blocks] == [("Orlin Marine owns Tarn Nets Limited.", 1)]
    assert "OCR was used on page 1" in document.warnings[0]


def test_dot_leaders_separate_cells(read, make_pdf):
    page = [(72, 100, f"Tarn Nets {'. ' * 30}Malta"), (72, 114, f"Tarn Rope {'.' * 60} Ohio")]
    assert read("a.pdf", make_pdf([page])).blocks[0].rows == [["Tarn Nets", "Malta"], ["Tarn Rope", "Ohio"]]
