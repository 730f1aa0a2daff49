import datetime
import json

import pytest
from icalendar import Calendar
from openpyxl import load_workbook
from typer.testing import CliRunner

from hoptrail import Document, HoptrailError, KnowledgeBase, export, playbook
from hoptrail.extraction.contracts.numbering import clauses_of
from hoptrail.interfaces.cli.main import app

SUPPLY = """SUPPLY AGREEMENT

This Supply Agreement is dated April 1, 2030 and is between Orlin Marine Ltd (the "Supplier") and Tarn Nets, \
Inc. (the "Buyer").

1. Definitions

1.1 "Goods" means the ropes and floats listed in Schedule 1, made in the Territory.

1.2 "Territory" means Norway and Iceland.

2. Term

2.1 This Agreement shall continue for an initial term of three (3) years from the date hereof.

2.2 This Agreement shall automatically renew for successive one (1) year terms unless either party gives \
written notice of non-renewal at least ninety (90) days prior to the end of the then-current term.

3. Charges

3.1 The annual fee payable by the Buyer is $120,000. The handling charge is $900 for each delivery.

3.2 Subject to clause 4.1, the Buyer shall:

(a) pay each invoice within 30 days of its date; and

(b) keep the Goods dry, and in particular (i) store them under a roof; (ii) inspect them every month.

4. General

4.1 The total liability of the Supplier under this Agreement shall not exceed $500,000.

4.2 Neither party may assign or transfer this Agreement without the prior written consent of the other party.

4.3 This Agreement shall be governed by and construed in accordance with the laws of the State of Oregon.
"""
AMENDMENT = """FIRST AMENDMENT TO SUPPLY AGREEMENT

This First Amendment is dated May 2, 2031 and amends the Supply Agreement dated April 1, 2030 between Orlin \
Marine Ltd and Tarn Nets, Inc.

With effect from July 1, 2031, the annual fee is increased from $120,000 to $135,000. The handling charge is \
now $950 for each delivery.
"""
DRAFT = "DRAFT\n\n" + AMENDMENT.replace("FIRST", "SECOND").replace("First", "Second").replace("135,000", "999,000")
LOAN = """CREDIT AGREEMENT

This Credit Agreement is dated June 3, 2030 and is between Vesk Mining Ltd (the "Borrower") and Alder Bank plc \
(the "Lender").

1. The Lender makes available a term loan of £40 million. The Applicable Margin is 2.25% a year.

2. The Loan shall be repaid in full on June 3, 2035.

3. It is an Event of Default if a change of control of the Borrower occurs.

4. This Agreement is governed by English law.
"""
LATER = "2031-12-31"


@pytest.fixture(scope="module")
def deals(tmp_path_factory):
    """Fiction."""
    folder = tmp_path_factory.mktemp("contracts") / "room"
    folder.mkdir()
    for name, text in {"supply": SUPPLY, "amendment": AMENDMENT, "second": DRAFT, "loan": LOAN}.items():
        (folder / f"{name}.txt").write_text(text)
    with KnowledgeBase(folder.parent / "kb") as kb:
        kb.ingest(folder)
        yield kb


def test_clauses_form_a_tree_and_cite_each_other(deals):
    clauses = deals.clauses("room/supply.txt").set_index("clause")
    assert list(clauses.index[7:14]) == ["3.1", "3.2", "3.2(a)", "3.2(b)", "4", "4.1", "4.2"]
    assert (clauses.title["2"], clauses.refers_to["3.2"]) == ("Term", ["4.1"])
    whole = " ".join(one.text for one in deals.read("room/supply.txt", clause="3.2"))
    assert whole.startswith("3.2 Subject") and whole.endswith("every month.")
    with pytest.raises(HoptrailError, match="no clause '9'"):
        deals.read("room/supply.txt", clause="9")


def test_a_number_that_is_cited_or_a_figure_or_in_the_contents_opens_no_clause():
    body = " The rest of this clause is long enough to be one, and so is not an entry in a table of contents." * 3
    text = (
        f"1. Scope\n\n2. Fees\n\n3. Law\n\n1. Scope. See Section 2. It costs:{body} 7.5 Million is due.\n\n2. "
        f"Fees.{body}"
    )
    assert [(one.number, one.title) for one in clauses_of(text)] == [("1", "Scope"), ("2", "Fees")]


def test_a_definition_names_the_terms_that_it_uses(deals):
    (row,) = deals.define("goods").itertuples()
    assert (row.clause, row.uses) == ("1.1", ["Territory"]) and row.definition.endswith("in the Territory.")
    assert deals.call_tool("define", {"term": "Territory"})["definitions"][0]["clause"] == "1.2"


def test_terms_are_typed_and_the_value_in_force_wins(deals):
    terms = deals.terms(as_of=LATER)
    supply = terms[terms.document_id == "room/supply.txt"]
    assert supply[supply.term == "parties"].role.tolist() == ["Supplier", "Buyer"]
    assert dict(supply[supply.term != "parties"][["term", "value"]].values) == {
        "date": datetime.date(2030, 4, 1),
        "term": "3 years",
        "expiry": datetime.date(2033, 3, 31),
        "renewal": "1 year",
        "renewal_notice": "90 days",
        "governing_law": "Oregon",
        "price": "$135,000",
        "liability_cap": "$500,000",
    }
    price = supply.set_index("term").loc["price"]
    assert (price.amended_by, price.earlier, price.number) == ("room/amendment.txt", ["$120,000"], 135_000)
    loan = dict(terms[terms.document_id == "room/loan.txt"][["term", "value"]].values)
    expected = ["£40 million", "2.25%", datetime.date(2035, 6, 3), "England"]
    assert [loan[name] for name in ("commitment", "margin", "maturity", "governing_law")] == expected
    assert "$120,000" in set(deals.terms({"id": "room/supply.txt"}, as_of="2031-06-30").value)


@pytest.mark.parametrize(
    ("question", "as_of", "short"),
    [
        ("What is the annual fee payable by Tarn Nets?", LATER, "$135,000"),
        ("What is the annual fee payable by Tarn Nets?", "2031-06-30", "$120,000"),
        ("Which law governs the Supply Agreement?", LATER, "Oregon"),
        ("When does Vesk Mining's loan mature?", LATER, "June 3, 2035"),
        ('What does "Territory" mean in the Supply Agreement?', LATER, '"Territory" means Norway and Iceland.'),
        (
            "What does clause 3.2(a) of the Supply Agreement say?",
            LATER,
            "(a) pay each invoice within 30 days of its date; and",
        ),
        ("What is the monthly rent payable by Tarn Nets?", LATER, None),
    ],
)
def test_a_question_is_answered_from_the_structure(deals, question, as_of, short):
    assert deals.ask(question, as_of=as_of).short == short


def test_an_answer_names_its_clause_and_never_gives_an_amended_value(deals):
    (cited,) = deals.ask("What is the cap on Orlin Marine's liability?").citations
    assert cited.clause == "4.1" and "4.1" in cited.location
    assert "Before that: $120,000" in deals.ask("What is the annual fee payable by Tarn Nets?", as_of=LATER).text
    assert deals.ask("What is the handling charge in the Supply Agreement?", as_of=LATER).short in (None, "$950")


def test_the_calendar_counts_back_from_the_current_term(deals, tmp_path):
    def days(as_of):
        return [str(day) for day in deals.calendar({"id": "room/supply.txt"}, as_of=as_of).date]

    assert days(LATER) == ["2032-12-31", "2033-03-31"] and days("2034-06") == ["2034-12-31", "2035-03-31"]
    events = Calendar.from_ical(export(deals.calendar(as_of=LATER), tmp_path / "dates.ics").read_bytes()).events
    assert [event.start for event in events][-1] == datetime.date(2035, 6, 3) and "90 days before" in events[0][
        "description"
    ]


def test_compare_puts_figures_first_and_overlooks_renumbering(kb):
    new = (
        SUPPLY.replace("$500,000", "$250,000")
        .replace("prior written consent", "consent")
        .replace("4.3 This", "4.4 This")
    )
    new = new.replace("4.4 This", "4.3 Time is of the essence for every delivery.\n\n4.4 This").replace(
        " The handling charge is $900 for each delivery.", ""
    )
    kb.ingest([Document(id="old", text=SUPPLY), Document(id="new", text=new)])
    changes = kb.compare("old", "new")
    assert changes[["section", "change"]].values.tolist() == [
        ["4.1 General", "figure"],
        ["4.2 General", "changed"],
        ["4.3 General", "added"],
        ["3.1 Charges", "removed"],
    ]


@pytest.mark.parametrize(
    ("column", "short"),
    [
        ("Whose law applies to this contract?", "Oregon"),
        ("How early must we say so if we don't want it to roll over?", "90 days"),
        ("Do we need their OK to transfer the contract?", "yes"),
        ("Can the contract be freely assigned?", None),
        ("Is assignment to Globex restricted?", None),
        ("Must a party maintain insurance?", None),
    ],
)
def test_a_column_is_understood_in_other_words(deals, column, short):
    assert deals.review([column], where={"id": "room/supply.txt"}, progress=False).cells[0].short == short


def test_each_playbooks_columns_are_of_known_types():
    from hoptrail.retrieval.columns import read_column

    for name in ("commercial", "nda", "credit", "merger"):
        assert [one for one in playbook(name) if not read_column(one).is_sure] == []


def test_a_sign_off_lasts_through_reruns_and_is_flagged_when_the_document_changes(kb, tmp_path):
    law, cover = "What is the governing law?", "Must a party maintain insurance?"
    kb.ingest(Document(id="a", text=SUPPLY))

    def review():
        return kb.review([law, cover], progress=False)

    kb.sign_off(review().cell("a", law), by="Ada")
    kb.sign_off(review().cell("a", cover), by="Ada", value="=yes", note="See the side letter")
    kb.sign_off(review().cell("a", cover), by="Ben", note="Agreed", confirm=False)
    signed = review()
    assert [(cell.short, [one.action for one in cell.sign_offs]) for cell in signed.cells] == [
        ("Oregon", ["confirmed"]),
        ("=yes", ["corrected", "noted"]),
    ]
    book = load_workbook(signed.save(tmp_path / "review.xlsx"))
    header, row = book["Review"].values
    assert header[1:5] == (law, f"{law}: quote", f"{law}: place", f"{law}: sign-off") and book["Sign-offs"].max_row == 4
    assert (
        row[1] == "Oregon"
        and "4.3" in row[3]
        and row[4].startswith("confirmed by Ada")
        and book["Review"]["F2"].data_type == "s"
    )

    kb.ingest(Document(id="a", text=SUPPLY.replace("Oregon", "Texas")))
    assert [(cell.short, cell.is_stale) for cell in review().cells] == [("Texas", True), (None, True)]
    assert b"Oregon" not in (kb.path / "desk.sqlite").read_bytes()
    with pytest.raises(HoptrailError, match="has changed"):
        kb.sign_off(signed.cell("a", law))


@pytest.mark.parametrize("suffix", ["csv", "md", "html"])
def test_not_found_reads_alike_in_every_export(deals, tmp_path, suffix):
    review = deals.review(["Warranty against defects"], where={"id": "room/loan.txt"}, progress=False)
    assert "not found" in review.save(tmp_path / f"review.{suffix}").read_text()


def test_the_commands(deals):
    def run(*arguments):
        return CliRunner().invoke(app, [arguments[0], str(deals.path), *arguments[1:]], catch_exceptions=False).stdout

    assert "Oregon" in run("terms") and "Maturity" in run("calendar") and "Iceland" in run("define", "Territory")
    assert "3.2(b)" in run("clauses", "room/supply.txt") and "999,000" in run(
        "compare", "room/amendment.txt", "room/second.txt"
    )
    assert "corrected by Ada" in run("sign-off", "room/loan.txt", "Negative pledge", "--value", "no", "--by", "Ada")
    cells = json.loads(run("review", "--playbook", "credit", "--where", "id=room/loan.txt", "--json"))["cells"]
    assert {"2.25%", "no"} <= {cell["short"] for cell in cells}
