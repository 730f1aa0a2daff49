from decimal import Decimal

import pytest

from hoptrail.extraction.preparation import prepare
from hoptrail.extraction.readers.files import read_file
from hoptrail.extraction.tables.periods import Period, period_of, periods_asked
from hoptrail.extraction.tables.table import SentenceTable, tables_of
from hoptrail.extraction.tables.xbrl import tagged_rows


@pytest.fixture
def read(tmp_path):
    def tables(text, name="a.md"):
        (path := tmp_path / name).write_text(text)
        prepared = prepare(read_file(path, name).documents[0])
        return tables_of(prepared.chunks, prepared.manifest.subject, lambda: tagged_rows(path.read_bytes()))

    return tables


def markdown(caption, *rows):
    lines = [f"| {row} |" for row in rows]
    return "\n".join([caption, "", lines[0], "|---" * (rows[0].count("|") + 1) + "|", *lines[1:]])


def by_label(table):
    return {(row[0].groups[-1:], row[0].label): [str(cell) for cell in row] for row in table.rows}


def test_a_cell_has_its_sign_scale_and_currency_except_per_share(read):
    (table,) = read(
        markdown(
            "(in millions, except shares in thousands and per share amounts)",
            " | 2031 | 2030",
            "Net loss | €(1,204.5) | €87.0",
            "Impairment (2) | — | 12.5",
            "Margin | (4.1)% | 2.0%",
            "Loss per share: | | ",
            "Diluted | €(0.37) | €0.11",
            "Weighted average shares outstanding | 3,255 | 790",
        )
    )
    assert list(by_label(table).values()) == [
        ["-€1,204.5 million", "€87.0 million"],
        ["€0 million", "€12.5 million"],
        ["-4.1%", "2.0%"],
        ["-€0.37", "€0.11"],
        ["3,255 thousand", "790 thousand"],
    ]
    assert table.rows[0][0].value == Decimal(-1_204_500_000) and table.rows[1][0].label == "Impairment"


def test_a_heading_over_several_columns_belongs_to_each(read):
    (table,) = read(
        markdown(
            "In £m",
            " | Three months ended June 30, | | Six months ended June 30, | | ",
            " | 2031 | 2030 | 2031 | 2030 | Note",
            "Freight | 5 | 4 | 11 | 9 | 3",
            "Storage | 2 | 2 | 3 | 4 | 7",
        ).replace("| | \n", "| | |\n")
    )
    periods = [(cell.period.end, cell.period.months) for cell in table.rows[0]]
    assert periods == [("2031-06-30", 3), ("2030-06-30", 3), ("2031-06-30", 6), ("2030-06-30", 6)]


def test_a_group_ends_at_its_total_and_a_movement_has_the_year_of_the_next_balance(read):
    rows = " | 2031", "Current: | ", "Federal | 7", "State | 2", "Total current | 9", "Penalties | 1"
    assert list(by_label(read(markdown("Tax", *rows))[0]))[1::2] == [(("Current:",), "State"), ((), "Penalties")]
    rows = (
        " | Units",
        "At May 31, 2029 | 50",
        "Granted | 8",
        "At May 31, 2030 | 58",
        "Granted | 3",
        "At May 31, 2031 | 61",
    )
    cells = read(markdown("Awards", *rows))[0].cells
    assert [(cell.period.year, cell.text) for cell in cells if cell.label == "Granted"] == [(2030, "8"), (2031, "3")]


def test_a_long_table_is_one_table_across_chunks_and_pages(read):
    def part(start):
        rows = "".join(
            f"<tr><td>Depot number {n} of the north</td><td>{n}</td><td>9</td></tr>" for n in range(start, start + 60)
        )
        return f"<table><tr><th></th><th>2031</th><th>2030</th></tr>{rows}</table>"

    (table,) = read(
        f'<p>Rents (in thousands of dollars)</p>{part(100)}<hr style="page-break-after:always">{part(160)}', "a.html"
    )
    assert len(table.rows) == 120 and len(table.chunks) > 2
    assert (str(table.rows[-1][0]), table.rows[-1][0].page, table.rows[-1][0].period.year) == ("$219 thousand", 2, 2031)


def test_an_xbrl_tag_overrules_the_caption(read):
    days = "<xbrli:startDate>2030-07-01</xbrli:startDate><xbrli:endDate>2031-06-30</xbrli:endDate>"
    context = f'<xbrli:context id="c"><xbrli:period>{days}</xbrli:period></xbrli:context>'
    unit = '<xbrli:unit id="u"><xbrli:measure>iso4217:EUR</xbrli:measure></xbrli:unit>'
    fact = '<ix:nonFraction name="us-gaap:Revenues" contextRef="c" unitRef="u" scale="3">8,120</ix:nonFraction>'
    rows = f"<tr><th></th><th>2031</th></tr><tr><td>Fares</td><td>{fact}</td></tr><tr><td>Other</td><td>5</td></tr>"
    (table,) = read(
        f"<html><body><ix:header>{context}{unit}</ix:header><p>(in millions)</p><table>{rows}</table>", "a.html"
    )
    cell = table.cells[0]
    assert (str(cell), cell.concept, cell.period) == ("€8,120 thousand", "Revenues", Period(2031, "2031-06-30", 12))


@pytest.mark.parametrize(
    ("label", "period"),
    [
        ("FY31", Period(2031)),
        ("2030/31", Period(2031)),
        ("Q3 2031", Period(2031, None, 3, 3)),
        ("12/31/2031", Period(2031, "2031-12-31")),
        ("13 weeks ended 4 May 2031", Period(2031, "2031-05-04", 3)),
        ("2031 vs 2030", None),
        ("$2,031", None),
    ],
)
def test_the_period_of_a_heading(label, period):
    assert period_of(label) == period


def test_the_periods_of_a_question():
    assert [one.end for one in periods_asked("at June 30 and December 31, 2031")] == ["2031-06-30", "2031-12-31"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Rent was $2.3 million and $2.1 million in 2031 and 2030, respectively.",
        "For 2031 and 2030, rent was $2.3 million and $2.1 million, respectively.",
        "Rent was $2.3 million in 2031, compared with $2.1 million in 2030.",
    ],
)
def test_a_sentence_with_a_figure_for_each_year_is_a_row(sentence, tmp_path):
    (path := tmp_path / "a.txt").write_text(sentence)
    (row,) = SentenceTable(prepare(read_file(path, "a").documents[0]).chunks[0], "").rows
    assert [(cell.period.year, str(cell)) for cell in row] == [(2031, "$2.3 million"), (2030, "$2.1 million")]
