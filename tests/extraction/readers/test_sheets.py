import io
from datetime import datetime

import openpyxl
import pytest

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.files import read_tables

RECORDS = [
    {"Owner": "Orlin, Inc.", "Owned": "Tärn Ltd", "Percent": "60%"},
    {"Owner": "Vell", "Owned": "Hemp", "Percent": ""},
]


@pytest.mark.parametrize(
    "content",
    [
        'Owner,Owned,Percent\n"Orlin, Inc.",Tärn Ltd,60%\nVell,Hemp\n',
        "Register, May 2024;;\r\n;;\r\nOwner;Owned;Percent\r\nOrlin, Inc.;Tärn Ltd;60%\r\n;;\r\nVell;Hemp;\r\n".encode(
            "cp1252"
        ),
        "Register\n\nOwner\tOwned\tPercent\nOrlin, Inc.\tTärn Ltd\t60%\nVell\tHemp\t\n".encode("utf-16"),
        "sep=;\n;Owner;Owned;Percent\n; Orlin, Inc.;Tärn Ltd;60%\n;Vell;Hemp;\n",
    ],
)
def test_a_register_reads_alike_however_it_was_saved(save, read, content):
    assert read_tables(save("a.CSV", content)) == [("", RECORDS)]
    assert read("a.csv", content).blocks[-1].rows == [list(RECORDS[0]), *(list(row.values()) for row in RECORDS)]


def test_a_table_is_recognised_under_another_extension_and_prose_is_not(read):
    assert read("a.txt", "Owner,Owned\nOrlin,Tarn\nVell,Hemp\n").blocks[0].kind == "table"
    assert read("a.txt", "Ida Voss, Chair\nTom Reed, Director\n").blocks[0].kind == "paragraph"


def test_a_workbook_shows_dates_and_percentages_as_people_see_them(save, read):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Stakes"
    for row in (
        ["Group register"],
        [],
        ["Owned", "Percent", "Since", "Shares"],
        ["Tarn", 0.07, datetime(2021, 3, 9), 1200.0],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "0%"
    workbook.save(buffer := io.BytesIO())
    assert read_tables(save("a.xls", buffer.getvalue()))[0][1] == [
        {"Owned": "Tarn", "Percent": "7%", "Since": "2021-03-09", "Shares": "1200"}
    ]
    assert [block.text or block.header_rows for block in read("a.xlsx", buffer.getvalue()).blocks] == [
        "Stakes",
        "Group register",
        1,
    ]


@pytest.mark.parametrize(
    ("content", "cause"), [("A,A\n1,2\n", "more than once"), ('A,B\n"x,y\nz,w\n', "quotation mark"), ("\n", "empty")]
)
def test_a_register_that_would_be_misread_is_refused(save, content, cause):
    with pytest.raises(ReadError, match=cause):
        read_tables(save("a.csv", content))
