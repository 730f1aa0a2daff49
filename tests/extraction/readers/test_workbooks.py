import io
from datetime import datetime

import openpyxl
import pytest
from openpyxl.styles import Font

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.content import STRUCK
from hoptrail.extraction.readers.files import read_tables
from hoptrail.extraction.readers.spreadsheets.cell_formats import show


def workbook(rows, merged=(), change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    change(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def contents(document):
    return [block.text or block.rows for block in document.blocks]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1843250, '"£"#,##0', "£1,843,250"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (1200, "[$CHF-807]#,##0", "CHF 1,200"),
        (-1234, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "$(1,234)"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "0"),
        (-5, "0;[Red]0", "-5"),
        (7420400, "#,##0,", "7,420"),
        (7460000, '0.0,,"m"', "7.5m"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
        (12.5, "0.0_%", "12.5"),
        (12.5, '0.0"%"', "12.5%"),
        (0.3333, "0%", "33.33%"),
        (1 / 3, "0.0%", "33.33%"),
        (10 / 3, "0.0", "3.3"),
        (42, "00000000", "00000042"),
        (12345678, "00-0000000", "01-2345678"),
        (55.5, "0.00E+00", "55.5"),
        (1200, "General", "1200"),
        (datetime(2023, 12, 1), "mmm-yy", "2023-12"),
    ],
)
def test_a_value_is_read_as_its_format_shows_it(value, code, shown):
    assert show(value, code, exact=False) == shown


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_alike_in_every_format(read, save, convert, suffix):
    def dress(sheet):
        sheet["C2"].number_format = sheet["C3"].number_format = "0%"
        sheet["D2"].number_format = sheet["D3"].number_format = '"£"#,##0,"k"'
        for cell in sheet[4]:
            cell.font = Font(strike=True)

    rows = [
        ["Company", "Holder", "Stake", "Paid", "Since"],
        ["Tarn", "Orlin", 0.6, 1200400, datetime(2021, 3, 9)],
        [None, "Vell", "=1-C2", 800000, datetime(2022, 1, 5)],
        ["Hemp", "Orlin", 1, 5, "never"],
    ]
    content = convert("c.xlsx", workbook(rows, ["A2:A3"], dress), suffix)
    document = read("download", content)
    assert document.blocks[-1].rows[1:] == [
        ["Tarn", "Orlin", "60%", "£1,200k", "2021-03-09"],
        ["Tarn", "Vell", "40%", "£800k", "2022-01-05"],
    ]
    assert document.warnings == [STRUCK]
    assert read_tables(save("download", content))[0][1][0]["Paid"] == "1200400"


def test_a_merged_amount_is_not_repeated(read):
    rows = [["Holder", "Stake"], ["Orlin", "60%"], ["Vell", None], ["Hemp", "40%"]]
    assert read("a.xlsx", workbook(rows, ["B2:B3"])).blocks[0].rows[2] == ["Vell", ""]


def test_a_header_of_two_rows_names_each_column(read):
    rows = [["Item", "Plan", None, "Actual", None], [None, 2022, 2023, 2022, 2023], ["Sales", 10, 11, 12, 13]]
    expected = [[["Item", "Plan 2022", "Plan 2023", "Actual 2022", "Actual 2023"], ["Sales", "10", "11", "12", "13"]]]
    assert contents(read("a.xlsx", workbook(rows, ["A1:A2", "B1:C1", "D1:E1"]))) == expected
    assert contents(read("a.csv", ",Plan,,Actual,\nItem,2022,2023,2022,2023\nSales,10,11,12,13\n")) == expected


def test_stacked_tables_are_apart_and_a_gap_inside_one_is_not_its_end(read):
    sales = [["Item", "2023"], ["Sales", "70"], [], ["Costs"], ["Wages", "30"]]
    board = [["Name", "Position"], ["Ida Voss", "Director"], [], ["Tom Reed", "Director"]]
    assert contents(read("a.xlsx", workbook([*sales, [], ["Tarn Ltd"], *board, [], ["Unaudited."]]))) == [
        [["Item", "2023"], ["Sales", "70"], ["Costs", ""], ["Wages", "30"]],
        "Tarn Ltd",
        [row for row in board if row],
        "Unaudited.",
    ]


def test_a_formula_with_no_saved_value_is_named(read, save):
    content = workbook([["Holder", "Stake"], ["Orlin", "=30*2"]])
    assert "Sheet!B2" in read("a.xlsx", content).warnings[0]
    with pytest.raises(ReadError, match="Sheet!B2"):
        read_tables(save("a.xlsx", content))
