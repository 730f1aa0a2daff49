"""One document and one presentation, in every format that an office suite saves."""

import io

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.util import Inches

from hoptrail.extraction.readers.content import STRUCK


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def agreement():
    document = docx.Document()
    document.add_heading("Supply Agreement", 1)
    paragraph = document.add_paragraph("The price is $")
    paragraph.add_run("1").font.strike = True
    paragraph.add_run("5 million")
    paragraph.add_run(" in secret").font.hidden = True
    paragraph.add_run(", for 410")
    paragraph.add_run("1").font.superscript = True
    paragraph.add_run(" looms in Łódź.")
    deleted = f'<w:del {nsdecls("w")} w:id="1" w:author="a"><w:r><w:delText> No more.</w:delText></w:r></w:del>'
    paragraph._p.append(parse_xml(deleted))
    for clause in ("Orlin shall sell.", "Tarn shall pay."):
        document.add_paragraph(clause, style="List Number")
    for row, values in zip(document.add_table(3, 2).rows, OWNERS, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    return saved(document)


OWNERS = [["Owner", "Stake"], ["Orlin", "60%"], ["Vell", "40%"]]


@pytest.mark.parametrize("suffix", ["docx", "doc", "rtf", "odt"])
def test_a_document_reads_alike_in_every_format(read, convert, suffix):
    document = read("download", convert("a.docx", agreement(), suffix))
    heading, price, _, clause, table = document.blocks
    assert (heading.kind, heading.text) == ("heading", "Supply Agreement")
    assert price.text == "The price is $5 million, for 410 (1) looms in Łódź."
    assert (table.rows, table.header_rows) == (OWNERS, 1)
    assert STRUCK in document.warnings
    if suffix == "doc":
        assert clause.text == "• Tarn shall pay." and "numbers" in document.warnings[1]
    else:
        assert clause.text == "2. Tarn shall pay."


def test_a_printed_document_loses_its_struck_text_too(read, convert):
    document = read("a.pdf", convert("a.docx", agreement(), "pdf"))
    assert document.blocks[1].text.startswith("The price is $5 million, for 410 (1) looms")
    assert document.warnings == [STRUCK]


@pytest.mark.parametrize("suffix", ["pptx", "ppt", "odp"])
def test_a_slide_is_a_page(read, convert, suffix):
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 5))
    first.shapes.title.text, first.placeholders[1].text = "Owners", "Orlin owns 60% of Tarn"
    first.notes_slide.notes_text_frame.text = "Vell has the rest."
    second.shapes.title.text = "Staff"
    second.shapes.add_textbox(0, Inches(2), Inches(4), Inches(1)).text = "410"
    pages = {one.text.removeprefix("• "): one.page for one in read("a", convert("b.pptx", saved(deck), suffix)).blocks}
    assert pages.items() >= {"Orlin owns 60% of Tarn": 1, "Vell has the rest.": 1, "Staff": 2, "410": 2}.items()


def test_rtf_keeps_notes_links_and_characters_beyond_its_code_page(read):
    source = (
        rb"{\rtf1\ansi\ansicpg1250{\fonttbl{\f0 Arial;}}{\header Draft\par}Orlin of \'a3\'f3d\'9f{\super\chftn}"
        rb'{\footnote\pard{\super\chftn}Since 2019.} pays \u8364?5 to {\field{\*\fldinst{HYPERLINK "http://a.example"}}'
        rb"{\fldrslt{Tarn}}}.\par}"
    )
    assert [block.text for block in read("a.doc", source).blocks] == [
        "Orlin of Łódź (1) pays €5 to Tarn.",
        "(1) Since 2019.",
    ]
