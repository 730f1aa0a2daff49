"""The local reasoner answers only what it can account for, and offers the rest as leads. All names are fiction."""

import pytest

from hoptrail import Answer, Document, KnowledgeBase

pytestmark = pytest.mark.usefixtures("clock")

PAPERS = {
    "officers": "Dated May 2, 2024\n\nHedda Crane is the Chief Operating Officer of Tolvik plc. Ivo Marr is the Deputy "
    "Chief Operating Officer of Tolvik plc. Jun Okada is the Treasurer of Tolvik plc. Kit Larr is the Assistant "
    "Treasurer of Tolvik plc. Lena Fisk is an executive director of Tolvik plc. Moss Garn is a non-executive director "
    "of Tolvik plc. Nell Hove is a non-executive director of Tolvik plc. Orla Venn is a director of Tolvik plc.",
    "exit": "Dated August 9, 2024\n\nOrla Venn resigned from Tolvik plc in July 2024.",
    "group": "Dated May 2, 2024\n\nPike Mills Ltd is a wholly owned subsidiary of Tolvik plc. Rook Dairy Ltd is a 70% "
    "owned subsidiary of Tolvik plc. Rook Dairy Ltd is incorporated in Ireland. Tolvik plc has agreed to acquire "
    "Sorrel "
    "Foods Ltd. Tolvik plc was formerly known as Tolvik Grain plc.",
    "holders": "Dated May 2, 2024\n\nAsh Capital LLC holds between 20% and 25% of Tolvik plc. Birch Fund LP owns more "
    "than 10% of Tolvik plc. Cedar AG owns 7,5% of Tolvik plc. Dell Trust Ltd owns 80% of the preferred shares of "
    "Tolvik plc.",
    "trade": "Dated May 2, 2024\n\nIn 2021, Elm Stores Inc. accounted for 44% of Tolvik plc's revenue. In 2023, Fir "
    "Retail Inc. accounted for 31% of Tolvik plc's revenue. In 2023, Gorse Markets Inc. accounted for 12% of Tolvik "
    "plc's revenue.",
    "before": "Dated May 2, 2018\n\nHazel Ltd owns 65% of Quill Ltd. Ivy Ltd owns 90% of Yarrow Ltd.",
    "after": "Dated May 2, 2024\n\nJuniper Ltd owns 100% of Quill Ltd. Larch Ltd owns 100% of Yarrow Ltd. Ivy Ltd owns "
    "90% of Maple Ltd. Maple Ltd owns 100% of Larch Ltd.",
    "licence": "LICENSE AGREEMENT\n\nThis License Agreement is made as of March 1, 2023 between Tolvik plc and Wick "
    "Labs, Inc.\n\nWick Labs, Inc. shall pay Tolvik plc an upfront fee of $[***] on signing.\n\nThe annual audit cost "
    "is $4,000.",
    "norway": "Coastal Union Bank is a wholly owned subsidiary of Fjeld Holding AS. Coastal Union Bank is incorporated "
    "in Norway.",
    "chile": "Coastal Union Bank owns 75% of Andes Cargo Ltda. Coastal Union Bank is incorporated in Chile.",
}


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("papers") / "kb") as kb:
        kb.ingest(Document(id=name, text=text) for name, text in PAPERS.items())
        yield kb


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who is Tolvik's deputy COO?", "Ivo Marr"),
        ("Tolvik's treasurer?", "Jun Okada"),
        ("Who was Tolvik's COO in Q2 2024?", "Hedda Crane"),
        ("List Tolvik's non-executive directors.", ["Moss Garn", "Nell Hove"]),
        ("Who are the executive directors of Tolvik?", ["Lena Fisk"]),
        ("Is Orla Venn a director of Tolvik?", "no"),
        ("Is Rook Dairy wholly owned by Tolvik?", "no"),
        ("Is Pike Mills wholly owned by Tolvik?", "yes"),
        ("Is Rook Dairy incorporated in France?", "no"),
        ("Which of Tolvik's subsidiaries are wholly owned?", ["Pike Mills Ltd"]),
        ("What percentage does Tolvik hold in Rook Dairy?", "70%"),
        ("Who is buying Sorrel Foods?", "Tolvik plc"),
        ("What did Tolvik use to be called?", "Tolvik Grain plc"),
        ("What is Ash Capital's stake in Tolvik?", "between 20% and 25%"),
        ("How much of Tolvik does Birch Fund own?", "more than 10%"),
        ("What is Cedar AG's stake in Tolvik?", "7.5%"),
        ("What is Dell Trust's stake in Tolvik?", "80% of the preferred shares"),
        ("Who is Tolvik's largest customer?", "Fir Retail Inc."),
        ("Who was Tolvik's biggest customer in 2021?", "Elm Stores Inc."),
        ("Who owns Quill Ltd?", "Juniper Ltd"),
    ],
)
def test_a_qualifier_is_applied(papers, question, expected):
    answer = papers.ask(question)
    assert (sorted(answer.short) if isinstance(answer.short, list) else answer.short, answer.leads) == (expected, [])


@pytest.mark.parametrize(
    "question",
    [
        "Who is Tolvik's interim COO?",
        "Who is the deputy treasurer of Tolvik?",
        "Who was Tolvik's COO in 2027?",
        "Which of Tolvik's subsidiaries are insolvent?",
        "What are Tolvik's subsidiaries in Brazil?",
        "Who is Tolvik's parent?",
        "Who is Tolvik's oldest customer?",
        "Who is Tolvik's largest shareholder?",
        "Who owns the parent of Andes Cargo?",
    ],
)
def test_what_is_not_accounted_for_is_no_answer(papers, question):
    assert papers.ask(question).short is None


def test_a_near_miss_is_a_lead_with_its_quote_and_the_reason(papers):
    answer = papers.ask("Who is Tolvik's interim COO?")
    lead = answer.leads[0]
    assert (lead.text, lead.reason) == ("Hedda Crane", "Its quote does not say 'interim'.")
    assert lead.citations[0].quote == "Hedda Crane is the Chief Operating Officer of Tolvik plc."
    assert answer.text.startswith("Not established. Closest evidence: Hedda Crane.")
    assert lead.citations[0].quote in answer._repr_html_()
    assert Answer.model_validate_json(answer.model_dump_json()) == answer


def test_a_redacted_value_is_reported_as_redacted(papers):
    answer = papers.ask("How much is the upfront fee that Wick Labs pays Tolvik?")
    assert answer.short is None and "redacted" in answer.gaps[0]
    assert "[***]" in answer.leads[0].citations[0].quote


def test_a_name_that_fits_two_companies_asks_which_by_their_documents(papers):
    paused = papers.ask("Who owns Coastal Union Bank?")
    assert paused.status == "paused" and "(in chile)" in paused.pause.message and "(in norway)" in paused.pause.message


def test_a_sole_owner_ends_earlier_stakes_unless_they_are_in_its_chain(papers):
    ended = papers.cypher("MATCH (a)-[r:OWNS]->(b) WHERE r.valid_to IS NOT NULL RETURN a.name AS a, b.name AS b")
    assert ended.values.tolist() == [["Hazel Ltd", "Quill Ltd"]]


def test_an_old_name_can_be_queried_and_still_finds_its_company(papers):
    query = "MATCH (a)-[:FORMERLY_KNOWN_AS]->(:Entity {name: 'Tolvik Grain plc'}) RETURN a.name AS name"
    assert list(papers.cypher(query).name) == [papers.entity("Tolvik Grain plc").name] == ["Tolvik plc"]


def test_an_audit_dates_a_concentration_by_its_sentence(papers):
    def flagged(**when):
        return sorted(papers.audit(only=["concentration"], remember=False, **when).findings.message)

    assert flagged(as_of="2021") == ["Elm Stores Inc. accounts for 44% of the revenue of Tolvik plc in 2021."]
    assert [message.split()[0] for message in flagged()] == ["Fir", "Gorse"]
