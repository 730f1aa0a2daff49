"""What a PDF shows besides plain lines of text: strikes, fields, notes, columns and scans."""

import io

import pypdfium2
import pytest
from PIL import Image

from hoptrail import KnowledgeBase
from hoptrail.extraction.readers.content import STRUCK
from hoptrail.extraction.readers.pdf import ocr

OWNS = "Orlin Marine owns 70% of Tarn Nets."
STAMP = "Confidential. Downloaded from the data room of Project Rope by Ida Voss on 7 May 2024, copy 0012"


def texts(document):
    return [block.text or block.rows for block in document.blocks]


def rule(left, right, y):
    return f"0.5 w {left} {792 - y} m {right} {792 - y} l S"


def test_text_with_a_line_through_it_is_left_out_and_underlined_text_stays(read, make_pdf):
    page = [(72, 100, "Orlin owns"), (125, 100, "40"), (136.2, 100, "60% of Tarn."), rule(136, 147, 101.5)]
    document = read("a.pdf", make_pdf([[*page, rule(125, 136, 97)]]))
    assert (texts(document), document.warnings) == (["Orlin owns 60% of Tarn."], [STRUCK])
    marked = "<</Subtype/StrikeOut/Rect[125 690 136 700]/QuadPoints[125 700 136 700 125 690 136 690]>>"
    assert texts(read("b.pdf", make_pdf([page], annotations=[marked]))) == texts(document)


@pytest.mark.parametrize("right", [380, 560])
def test_a_rule_that_strays_across_a_line_strikes_nothing(read, make_pdf, right):
    line = "the buyer has read all of this agreement and has had the advice of counsel"
    document = read("a.pdf", make_pdf([[(56, 100, line), rule(56, right, 97)]]))
    assert (texts(document), document.warnings) == ([line], [])


def test_filled_fields_stand_where_they_were_filled_in(read, make_pdf):
    def widget(name, box, rest):
        return f"<</Type/Annot/Subtype/Widget/T({name})/Rect[{box}]{rest}>>"

    page = [(72, 100, "Parent:"), (72, 140, "It is audited by ______________ each year."), (90, 180, "Listed")]
    fields = [
        widget("a", "150 688 300 704", "/FT/Tx/V(Orlin plc)"),
        widget("b", "140 648 215 664", "/FT/Tx/V(Reed LLP)"),
        widget("c", "72 610 84 622", "/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>"),
        widget("d", "72 500 200 516", "/FT/Tx/F 2/V(Hidden)"),
        "<</Subtype/FreeText/Rect[72 400 300 416]/Contents(Signed in Hull.)>>",
    ]
    expected = ["Parent: Orlin plc", "It is audited by Reed LLP each year.", "☒ Listed", "Signed in Hull."]
    assert texts(read("a.pdf", make_pdf([page], annotations=fields))) == expected


def test_a_raised_note_number_does_not_join_its_figure(read, make_pdf):
    line = "BT /R 10 Tf 72 700 Td (Tarn has 275) Tj /R 6 Tf 4 Ts (12) Tj /R 10 Tf 0 Ts ( boats.) Tj ET"
    assert texts(read("a.pdf", make_pdf([[line]]))) == ["Tarn has 275 (12) boats."]


def test_columns_that_are_drawn_row_by_row_are_read_one_after_the_other(read, make_pdf):
    left = ["Orlin Marine had a good year and in", "the spring it bought all the shares of", "Tarn Nets for cash."]
    right = ["The board met six times and each of", "its members came to every one of the", "meetings in Hull."]
    page = [(x, 100 + 12 * at, column[at]) for at in range(3) for x, column in ((72, left), (320, right))]
    assert " ".join(texts(read("a.pdf", make_pdf([page])))) == " ".join(left + right)


def test_a_word_is_rejoined_across_a_footer(read, make_pdf):
    first = [(72, 700, "Since the sale of its last depot in the north, Tarn Nets has been a dis-"), (300, 760, "1")]
    second = [(72, 100, "tributor of rope."), (300, 760, "2")]
    assert texts(read("a.pdf", make_pdf([first, second])))[0].endswith("has been a distributor of rope.")


@pytest.fixture
def scan(make_pdf):
    return pypdfium2.PdfDocument(make_pdf([[(72, 200, OWNS, "R", 14)]]))[0].render(scale=2).to_pil()


@pytest.fixture
def stamped_scan(make_pdf, scan):
    def build(left=0):
        document = pypdfium2.PdfDocument(make_pdf([[(40, 30, STAMP), (40, 700, "Page one of one.")]]))
        image, page = pypdfium2.PdfImage.new(document), document[0]
        image.set_bitmap(pypdfium2.PdfBitmap.from_pil(scan.crop((0, 200, 1224, 700))))
        image.set_matrix(pypdfium2.PdfMatrix().scale(612, 250).translate(left, 400))
        page.insert_obj(image)
        page.gen_content()
        document.save(buffer := io.BytesIO())
        return buffer.getvalue()

    return build


@pytest.mark.parametrize("left", [-50, 0, 250])
def test_a_scan_on_part_of_a_stamped_page_is_read(read, stamped_scan, left):
    assert texts(read("a.pdf", stamped_scan(left))) == [STAMP, OWNS, "Page one of one."]


def test_a_picture_that_lies_off_the_page_is_no_scan(read, stamped_scan):
    document = read("a.pdf", stamped_scan(700))
    assert texts(document) == [STAMP, "Page one of one."] and not document.warnings


def test_an_image_is_read_upright_and_page_by_page(read, scan):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    scan.rotate(90, expand=True).save(photo := io.BytesIO(), "JPEG", exif=sideways)
    assert texts(read("a.jpg", photo.getvalue())) == [OWNS]
    Image.new("RGB", scan.size, "white").save(fax := io.BytesIO(), "TIFF", save_all=True, append_images=[scan])
    assert [(block.page, block.text) for block in read("a.tif", fax.getvalue()).blocks] == [(2, OWNS)]


def test_without_ocr_each_unread_page_is_named(read, scan, stamped_scan, monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    scan.save(png := io.BytesIO(), "PNG")
    for content in (stamped_scan(), png.getvalue()):
        (warning,) = read("a", content).warnings
        assert "page 1" in warning and "`ocr` extra" in warning


def test_a_form_s_fields_are_facts_of_the_company_in_its_title(save, make_pdf, tmp_path):
    page = [(72, 100, "Vendor questionnaire: Tarn Nets Ltd"), (72, 140, "Parent company:")]
    field = "<</Type/Annot/Subtype/Widget/T(a)/Rect[160 648 300 664]/FT/Tx/V(Orlin Marine plc)>>"
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(save("a.pdf", make_pdf([page], annotations=[field])), progress=False)
        assert kb.ask("Who is the parent of Tarn Nets?").short == "Orlin Marine plc"
