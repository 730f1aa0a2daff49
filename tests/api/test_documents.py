"""Knowing each document, choosing it from a query, and reading it. The companies are fictional."""

import json

import pytest
from typer.testing import CliRunner

from hoptrail import Document, HoptrailError, KnowledgeBase
from hoptrail.core.documents import Manifest
from hoptrail.interfaces.cli.main import app
from hoptrail.retrieval.choice import DocumentIndex


def annual_report(company, ticker, year):
    return f"""UNITED STATES SECURITIES AND EXCHANGE COMMISSION

FORM 10-K

For the fiscal year ended June 30, {year}

{company}

(Exact name of registrant as specified in its charter)

# Item 1. Business

Our common stock trades under the symbol {ticker}. {"We make nails, and watch our working capital closely. " * 12}

# Item 1A. Risk Factors

{"Demand for nails may fall. " * 14} The founder’s
Key-Person   cover may lapse.

# Item 8. Financial Statements

## Consolidated Balance Sheets

(in millions)

| | {year} | {year - 1} |
|---|---|---|
| Cash | 40 | 30 |
| Total current assets | {year - 1900} | 90 |
| Total current liabilities | 70 | 60 |
"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    room = tmp_path_factory.mktemp("reports") / "room"
    room.mkdir()
    filers = [
        ("Norvale Fasteners, Inc.", "NVF", 2022),
        ("Norvale Fasteners, Inc.", "NVF", 2023),
        ("Ostby Corp", "OSB", 2023),
    ]
    for number, filer in enumerate(filers, 1):
        (room / f"download ({number}).md").write_text(annual_report(*filer))
    with KnowledgeBase(room.parent / "kb") as kb:
        kb.ingest(room)
        yield kb


FIRST, SECOND, THIRD = (f"room/download ({number}).md" for number in (1, 2, 3))


def test_a_report_is_known_by_its_cover(reports):
    table = reports.documents()
    assert table.fiscal_year.tolist() == [2022, 2023, 2023] and set(table.kind) == {"10-K"}
    assert (table.subject[0], table.period_end[0]) == ("Norvale Fasteners, Inc.", "2022-06-30")


@pytest.mark.parametrize(
    ("query", "expected"),
    [("Norvale's risks in FY2022", FIRST), ("NVF risks FY23", SECOND), ("ostby risks", THIRD)],
)
def test_search_and_ask_look_first_in_the_document_that_is_named(reports, query, expected):
    found = reports.search(query)
    assert {one.document_id for one in found[:3]} == {expected} and len({one.document_id for one in found}) == 3
    assert expected in [one.document_id for one in reports.ask(query).passages[:2]]
    assert {one.document_id for one in reports.search(query, where={"id": THIRD})} == {THIRD}


def test_a_term_of_accounting_brings_its_statement_with_its_caption(reports):
    table = reports.search("Does Norvale have positive working capital in 2023?")[1]
    assert "Consolidated Balance Sheets" in table.text and "(in millions)" in table.text
    assert "Total current assets | 123" in table.text


def test_a_document_is_read_by_its_outline(reports):
    outline = reports.outline(FIRST)
    assert list(outline.columns) == ["section", "page", "chunk_id"]
    assert "Item 8. Financial Statements > Consolidated Balance Sheets" in set(outline.section)
    assert all("may fall" not in one.text for one in reports.read(FIRST, section="item 1"))
    assert "Total current assets" in reports.read(FIRST, section="balance sheet")[-1].text
    whole = reports.read(FIRST)
    assert reports.read(FIRST, around=whole[0].chunk_id) == whole[:3]
    for options, cause in (
        ({"section": "Item 9"}, "no section"),
        ({"page": 1}, "no pages"),
        ({"around": "z"}, "no chunk"),
    ):
        with pytest.raises(HoptrailError, match=cause):
            reports.read(FIRST, **options)
    with pytest.raises(HoptrailError, match="no document"):
        reports.outline("x' OR '1'='1")


def test_a_phrase_is_found_in_any_case_and_counted(reports):
    found = reports.search("FOUNDER'S key-person cover", mode="phrase", k=2)
    assert (len(found), found.total) == (2, 3)
    assert reports.search('"may lapse"', mode="phrase", where={"id": FIRST}).total == 1
    assert [reports.search(one, mode="phrase").total for one in ("cover person", "ails may", ".*", "\\")] == [0] * 4
    assert reports.search("Does Zorvath Ltd supply Norvale?").absent == ["Zorvath Ltd"]


def test_an_original_is_kept_until_its_document_goes(kb, room):
    (room / "a.txt").write_bytes(content := "Acme Ltd has a café.\r\n".encode("cp1252"))
    kb.ingest([room, Document(id="b", text="B.")])
    (room / "a.txt").unlink()
    assert kb.original("room/a.txt") == content
    with pytest.raises(HoptrailError, match="not kept"):
        kb.original("b")
    kb.remove("room/a.txt")
    assert not any(content in path.read_bytes() for path in kb.path.rglob("*") if path.is_file())


def test_the_tools_have_commands(reports, demo):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    assert "Item 1A. Risk Factors" in run("outline", reports.path, FIRST)
    assert "Total current assets | 122" in run("read", reports.path, FIRST, "--section", "Item 8")
    assert "with these words: 3" in run("search", reports.path, "may lapse", "--mode", "phrase")
    assert "Pemberton" in run("neighbours", demo.path, "Harrowgate Holdings", "--relation", "AUDITED_BY")
    assert json.loads(run("entity", demo.path, "Harrowgate Holdings"))["relations"]["AUDITED_BY"] == 1
    assert json.loads(run("schema", demo.path))["relations"]["AUDITED_BY"] == 2
    assert run("calculate", "-1,234 + 34") == "-1200\n"


def filed(name, kind, year=None, quarter=None, date=None, names=("Gale & Orr Holdings Inc.", "GOH")):
    return Manifest(
        id=name, kind=kind, subject=names[0], fiscal_year=year, quarter=quarter, date=date, names=list(names)
    )


INDEX = DocumentIndex(
    [
        filed("k21", "10-K", 2021),
        filed("k22", "10-K", 2022),
        filed("q1", "10-Q", 2022, 1),
        filed("q2", "10-Q", 2023, 2),
        filed("event", "8-K", 2023, date="2023-05-30"),
        filed("target", "10-K", 2022, names=("Target Tools Corp",)),
        filed("deal", "agreement", names=("Gale & Orr Holdings Inc.", "Target Tools Corp")),
        filed("loan", "agreement", names=("Gale & Orr Holdings Inc.", "Birch Bank plc")),
    ]
)


@pytest.mark.parametrize(
    ("query", "groups"),
    [
        ("Gale and Orr's sales from FY2021 to FY2022", [["k22"]]),
        ("GOH sales in Q1 2022", [["q1"]]),
        ("GOH sales in the second quarter of fiscal 2023", [["q2"]]),
        ("GOH sales in 2020", [["k21"]]),
        ("What did GOH sign on May 26, 2023?", [["event"]]),
        ("GOH's annual report", [["k21", "k22"]]),
        ("Compare GOH with Target Tools in 2022", [["deal"], ["k22"], ["target"]]),
        ("Which law governs the agreement between Gale & Orr and Birch Bank?", [["loan"]]),
        ("What is the sales target for FY2022?", []),
        ("Who owns Gale Force Ltd?", []),
    ],
)
def test_the_choice_of_document(query, groups):
    assert [[one.id for one in group] for group in INDEX.choose(query, lambda _: True).groups] == groups


def test_the_words_that_only_name_the_document_leave_the_query():
    asked = 'Take the Loan Agreement between "Gale & Orr Holdings Inc." and Lender "Birch Bank plc"; where is the cap?'
    assert INDEX.choose(asked, lambda _: True).query == "where is the cap?"
