import io

import docx
import pytest

BODY = "<p>Orlin Marine makes rope and nets for fishing fleets, and sells them in nine countries.</p>"


def outline(document):
    return [(block.kind, block.text or block.rows) for block in document.blocks]


def test_inline_xbrl_gives_metadata_and_no_hidden_text(read):
    document = read(
        "a.txt",
        '<?xml version="1.0"?><html><head><title>orl-20231231</title><style>p {}</style></head><body>'
        '<div style="display:none"><ix:header><ix:nonNumeric name="dei:EntityCentralIndexKey">000042</ix:nonNumeric>'
        '</ix:header></div><p><ix:nonNumeric name="dei:EntityRegistrantName">Orlin <b>Inc.</b></ix:nonNumeric> at '
        '<ix:nonNumeric name="dei:DocumentPeriodEndDate">December&#160;31, 2023</ix:nonNumeric></p></body></html>',
    )
    assert document.metadata == {"cik": "42", "company": "Orlin Inc.", "period": "2023-12-31"}
    assert (document.title, outline(document)) == ("", [("paragraph", "Orlin Inc. at December 31, 2023")])


def test_headings_are_found_by_their_looks(read):
    page = f'<div><span style="font-weight:700">Competition</span></div>{BODY}<p><b>Rope.</b> It is strong</p>{BODY}'
    assert [block.kind for block in read("a.html", page).blocks] == ["heading", "paragraph", "paragraph", "paragraph"]


def test_a_padded_table_is_tidied(read):
    (table,) = read(
        "a.html",
        "<table><tr><td><b>Name</b><td><td colspan=2><b>Owned</b><td colspan=2><b>Capital</b><tr><td><td>"
        "<tr><td>Tarn Ltd<sup>2</sup><td>&nbsp;<td>60<td>%<td>$<td>1,200<tr><td>Vell LLC<td><td>7<td>%<td colspan=2>80",
    ).blocks
    assert table.rows == [["Name", "Owned", "Capital"], ["Tarn Ltd (2)", "60%", "$1,200"], ["Vell LLC", "7%", "80"]]
    assert table.header_rows == 1


def test_a_cell_that_spans_rows_keeps_the_columns_in_line(read):
    (table,) = read("a.html", "<table><tr><td rowspan=2>Ida Voss<td>Orlin<td>Chair<tr><td>Tarn<td>Director").blocks
    assert table.rows == [["Ida Voss", "Orlin", "Chair"], ["Ida Voss", "Tarn", "Director"]]


def test_a_layout_table_is_paragraphs(read):
    document = read("a.html", "<table><tr><td>●<td>sells rope;<tr><td>(b)<td>buys hemp.</table>")
    assert outline(document) == [("paragraph", "• sells rope;"), ("paragraph", "(b) buys hemp.")]


def test_page_breaks_give_pages_and_lose_their_footers(read):
    pages = (f"<p>Fleet {'ABC'[n]} buys rope.</p><p>Orlin | Report | {n + 1}</p>" for n in range(3))
    document = read("a.html", '<hr style="page-break-after:always">'.join(pages))
    assert [(block.page, block.text) for block in document.blocks] == [
        (n + 1, f"Fleet {'ABC'[n]} buys rope.") for n in range(3)
    ]


def test_unclosed_tags_lose_no_text(read):
    assert read("a.html", "<html>" + "<font>rope " * 3000 + "</html>the end.").blocks[-1].text.endswith("the end.")


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_markdown(read, name):
    text = (
        "# Orlin\n\nIt is *very*\nold.\n\n- rope\n\n"
        "| Name | Stake |\n|---|---|\n| Tarn | 60% |\n\n<div>Raw &amp; kept.</div>\n"
    )
    document = read(name, text)
    assert document.title == "Orlin"
    assert outline(document)[1:] == [
        ("paragraph", "It is very old."),
        ("paragraph", "• rope"),
        ("table", [["Name", "Stake"], ["Tarn", "60%"]]),
        ("paragraph", "Raw & kept."),
    ]


def test_word(read):
    source = docx.Document()
    source.sections[0].header.paragraphs[0].text = "Confidential"
    source.add_heading("Group", 2)
    source.add_paragraph("Orlin owns Tarn.").add_run(" Secret.").font.hidden = True
    source.add_paragraph("rope", "List Bullet")
    source.add_paragraph("Pay.", "List Number")
    source.add_paragraph("Deliver.", "List Number")
    table = source.add_table(2, 2)
    for cell, text in zip(table._cells, ["Name", "Jurisdiction", "Tarn Ltd", "Malta"], strict=True):
        cell.text = text
    source.save(buffer := io.BytesIO())
    assert outline(read("a.doc", buffer.getvalue())) == [
        ("heading", "Group"),
        ("paragraph", "Orlin owns Tarn."),
        ("paragraph", "• rope"),
        ("paragraph", "1. Pay."),
        ("paragraph", "2. Deliver."),
        ("table", [["Name", "Jurisdiction"], ["Tarn Ltd", "Malta"]]),
    ]


def test_word_is_read_with_tracked_changes_accepted(read, zipped):
    body = (
        '<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><body><sdt><sdtContent><p>'
        "<r><t>It owns </t></r><del><r><delText>40</delText></r></del><ins><r><t>60</t></r></ins><r><t>%.</t></r>"
        "</p></sdtContent></sdt></body></document>"
    )
    assert outline(read("a.docx", zipped({"word/document.xml": body}))) == [("paragraph", "It owns 60%.")]


def test_a_director_signed_for_by_an_attorney_keeps_the_title(read):
    rows = (
        f"<tr><td>*<td>{title}<td>May 3, 2024<tr><td>{name}"
        for name, title in [("Ida Voss", "Chair"), ("Tom Reed", "Director")]
    )
    (table,) = read("a.html", f"<table>{''.join(rows)}</table>").blocks
    assert table.rows == [["Ida Voss*", "Chair", "May 3, 2024"], ["Tom Reed*", "Director", "May 3, 2024"]]


@pytest.mark.parametrize(
    "markup",
    [
        "<s>1</s>",
        "<del><b>1</b></del>",
        "<strike>1</strike>",
        '<span style="text-decoration: underline line-through">1</span>',
        "<style>@media print {.new {display: none}} "
        'span.old, p {text-decoration-line: line-through}</style><span class="old">1</span>',
    ],
)
def test_struck_text_is_left_out_and_reported(read, markup):
    document = read("a.html", f'<html><p>Tarn owes ${markup}<span class="new">5</span> million.</p></html>')
    assert [block.text for block in document.blocks] == ["Tarn owes $5 million."]
    assert "struck-through" in document.warnings[0]


def test_a_web_form_shows_its_ticks_and_values(read):
    form = '<p><input type=checkbox checked>Listed, in <input value="Oslo"><input type=hidden value="7"></p>'
    assert read("a.html", form).blocks[0].text == "☒ Listed, in Oslo"
