import pytest

from hoptrail import HoptrailError
from hoptrail.extraction.readers.pdf.highlights import Sought, highlights, page_image


def places(pdf, *sought):
    """The left and the middle height of each rectangle, to ten points."""
    found, _ = highlights(pdf, 1, Sought(*sought))
    return [(round(612 * one.left, -1), round(792 * (one.top + one.height / 2), -1)) for one in found]


def test_a_quote_is_found_across_a_hyphenated_line(make_pdf):
    pdf = make_pdf([[(70, 103, "Nothing else."), (70, 203, "The agreement termi-"), (70, 213, "nates in May.")]])
    assert places(pdf, "The agreement terminates in May.") == [(70, 200), (70, 210)]
    assert places(pdf, "The lease of the warehouse ends in June.") == []


def test_of_two_equal_rows_the_one_with_the_same_neighbours_is_marked(make_pdf):
    pdf = make_pdf(
        [[(70, y + 3, text) for y, text in ((100, "Europe"), (120, "Total 15"), (300, "Asia"), (320, "Total 15"))]]
    )
    assert places(pdf, "Total | 15", "Asia\n") == [(70, 320)]
    assert places(pdf, "Total | 15", "Europe\n") == [(70, 120)]


def test_a_row_is_marked_though_the_page_draws_its_table_by_column(make_pdf):
    columns = {70: ("Rent paid", "Wages paid"), 300: ("12", "12"), 400: ("12", "112")}
    pdf = make_pdf([[(x, 103 + 20 * at, text) for x, cells in columns.items() for at, text in enumerate(cells)]])
    assert places(pdf, "Wages paid | 12 | 112") == [(70, 120), (300, 120), (400, 120)]
    assert places(pdf, "Wages paid | 12 | 112", "", "", "$112 million")[-1] == (400, 120)


def test_a_rotated_page_is_marked_where_it_is_drawn(make_pdf):
    pdf = make_pdf([[(70, 103, "A short line.")]]).replace(b"/Annots[]", b"/Rotate 90")
    ((box,), _) = highlights(pdf, 1, Sought("A short line."))
    assert (box.left + box.width / 2, box.top) == pytest.approx((1 - 100 / 792, 70 / 612), abs=0.01)
    assert page_image(pdf, 1).startswith(b"\x89PNG")
    with pytest.raises(HoptrailError, match="no page 2"):
        page_image(pdf, 2)
