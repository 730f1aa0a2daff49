import pytest

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.context.cover import Cover, read_cover
from hoptrail.extraction.structure.chunking import cut

PROSE = Block("paragraph", "The works made more nails than in any year before it, and sold them all. " * 8)


def table(corner="", rows=3):
    return Block(
        "table", rows=[[corner, "2024", "2023"], *([f"Item {n}", "1,000", "900"] for n in range(rows))], header_rows=1
    )


def test_every_chunk_of_a_table_has_its_caption_unit_and_header():
    blocks = [
        PROSE,
        Block("heading", "Sales by region", 3),
        Block("paragraph", "(in millions)"),
        table(rows=150),
        PROSE,
    ]
    pieces = cut(blocks)
    tables = [one.text for one in pieces if one.kind == "table"]
    assert len(tables) > 2 and all(one.startswith("Sales by region\n(in millions)\n\n | 2024 | 2023") for one in tables)
    assert all(len(one.text.split()) > 12 for one in pieces)


def test_no_section_comes_from_a_table_of_contents():
    titles = ["Item 1. Business", "Item 2. Properties", "Item 3. Legal Proceedings", "Item 4. Safety"]
    contents = [Block("heading", f"{title} {page}", 2) for page, title in enumerate(titles, 3)]
    blocks = [Block("heading", "Table of Contents", 2), *contents, PROSE, PROSE, Block("heading", titles[0], 2), PROSE]
    sections = [one.section for one in cut(blocks)]
    assert sections[-1] == titles[0] and not any("Safety" in one for one in sections)


def test_clauses_that_run_into_their_text_open_sections():
    clauses = [
        Block("paragraph", f"7.{n} {title}. {PROSE.text}") for n, title in enumerate(["Notices", "Governing Law"], 1)
    ]
    pieces = cut([Block("heading", "ARTICLE VII", 2), Block("heading", "General", 2), *clauses, PROSE])
    assert pieces[-1].section == "ARTICLE VII General > 7.2 Governing Law"


def test_a_statements_title_in_its_first_cell_opens_a_section():
    blocks = [
        Block("heading", "Auditor's report", 3),
        PROSE,
        PROSE,
        table("Consolidated Balance Shee ts (in millions)", 40),
    ]
    assert cut(blocks)[-1].section == "Consolidated Balance Shee ts"


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("10-K", "For the fiscal year ended January 1, 2023", Cover("2023-01-01", 2022)),
        ("10-K", "For the fiscal year ended January 28, 2024. In fiscal 2024 we grew.", Cover("2024-01-28", 2024)),
        ("10-K", "For the fiscal year ended January 28, 2024. In fiscal 2023 we grew.", Cover("2024-01-28", 2023)),
        (
            "10-Q",
            "For the quarterly period ended December 31, 2023. See our Form 10-K for the year ended June 30, 2023.",
            Cover("2023-12-31", 2024, 2),
        ),
        ("press release", "Acme (NYSE: ACM) reports first quarter 2023 results", Cover(None, 2023, 1, ("ACM",))),
        ("press release", "Acme names a new chair", Cover()),
    ],
)
def test_the_period_of_a_report(kind, text, expected):
    assert read_cover(text, kind, None, {}) == expected
