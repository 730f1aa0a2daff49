"""The loop and the local reasoner, through `ask`. All names are fiction."""

import asyncio
import random

import pytest

from hoptrail import Answer, Budget, Document, KnowledgeBase

CHAIN = "Who audits the parent of Brightwater Sensors?"
REPORT_2016 = """Norvane Industries, Inc. Annual Report 2015

Norvane Industries, Inc. (the "Company") is headquartered in Dayton, Ohio. Edith Marsh is the Chief Financial Officer \
of the Company. Paul Ostrow is a director of the Company. Greta Lindahl is a director of the Company. The Company is \
audited by Harte & Bloom LLP."""
REPORT_2023 = """# Norvane Industries, Inc. Annual Report 2022

Norvane Industries, Inc. (the "Company") is headquartered in Austin, Texas. Victor Anand is the Chief Financial \
Officer of the Company. Greta Lindahl is a director of the Company. Hugo Benn is a director of the Company.

In March 2021 we acquired Kestrel Tools Ltd for $80 million, and in May 2022 we acquired Marlin Pumps Ltd for $140 \
million. We own 30% of Tern Logistics GmbH. We do not own Petrel Marine LLC. Orrin Steel Corporation is a supplier of \
the Company. Bexley Glass Ltd is a supplier of the Company. Marine segment revenue was $212 million in 2022.

| (In millions) | 2022 | 2021 |
| --- | --- | --- |
| Total revenue | $1,480 | $1,205 |
| Research and development | 96 | 88 |
| Net income | 131 | 102 |
"""
NOTES = {
    "kestrel": "Kestrel Tools Ltd is a subsidiary of Norvane Industries, Inc. Kestrel Blades Ltd is a subsidiary of "
    "Kestrel Tools Ltd.",
    "sable": "Orrin Steel Corporation is a supplier of Sable Motors Corporation. Fenn Rubber Ltd is a supplier of "
    "Sable Motors Corporation. Sable Motors Corporation is headquartered in Austin, Texas.",
    "port": "Brill Shipping Ltd owns 75% of Cove Terminals Ltd. Cove Terminals Ltd has 320 employees.",
    "twins": "Corvid Holdings Ltd is audited by Ames Reed LLP. Corvid Holdings LLC is audited by Birch Lowe LLP.",
}


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    folder = tmp_path_factory.mktemp("group")
    with KnowledgeBase(folder / "kb") as kb:
        for name, text, date in (("2016.txt", REPORT_2016, "2016-02-20"), ("2023.md", REPORT_2023, "2023-02-24")):
            (folder / name).write_text(text)
            kb.ingest(folder / name, metadata={"date": date})
        kb.ingest(Document(id=name, text=text) for name, text in NOTES.items())
        yield kb


def test_a_chain_is_answered_with_a_verbatim_quote_for_each_hop(demo):
    answer = demo.ask(CHAIN)
    assert (answer.status, answer.short, answer.gaps) == ("answered", "Pemberton & Vale LLP", [])
    assert [(hop.tool, hop.verdict, hop.parents) for hop in answer.trail] == [
        ("cypher", "keep", []),
        ("cypher", "keep", [0]),
    ]
    assert answer.citations == [citation for hop in answer.trail for citation in hop.evidence]
    texts = {passage.chunk_id: passage.text for passage in answer.passages}
    hashes = dict(demo.documents()[["id", "hash"]].values)
    for number, citation in enumerate(answer.citations, 1):
        assert citation.quote in texts[citation.chunk_id]
        assert citation.document_hash == hashes[citation.document_id]
        assert f"[{number}]" in answer.text
    assert (answer.reasoner, answer.usage.dollars, answer.usage.input_tokens) == ("local", 0, 0)
    assert Answer.model_validate_json(answer.model_dump_json()) == answer


def test_a_hops_cypher_can_be_run_again(demo):
    hop = demo.ask(CHAIN).trail[1]
    assert list(demo.cypher(hop.query, hop.parameters).target) == [demo.entity("Pemberton & Vale LLP").id]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who is the CFO of Harrowgate Holdings?", "Rafael Okonkwo"),
        ("Where was Anneliese Varga born?", "Szeged"),
        ("How many employees did Harrowgate have at the end of 2024?", "4,200"),
    ],
)
def test_a_simple_question_takes_one_lookup(demo, question, expected):
    answer = demo.ask(question)
    assert (answer.short, len(answer.trail)) == (expected, 1)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where was the founder of Brightwater Sensors born?", "Szeged"),
        ("Where was the CEO of Harrowgate's principal competitor born?", "Kalmar"),
        ("who audits the parent of brightwater sensors", "Pemberton & Vale LLP"),
        ("Who is younger, Imogen Thackeray or Tobias Lindqvist?", "Tobias Lindqvist"),
        ("Do Imogen Thackeray and Anneliese Varga have the same nationality?", "no"),
        ("How many subsidiaries does Harrowgate have?", "4"),
        (
            "Which of Harrowgate's subsidiaries are incorporated in Ireland?",
            ["Harrowgate Europe Limited", "Harrowgate Finance Limited"],
        ),
    ],
)
def test_graph_hops_and_reading_mix(demo, question, expected):
    short = demo.ask(question).short
    assert (sorted(short) if isinstance(short, list) else short) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who is Norvane's CFO?", "Victor Anand"),
        ("Who was Norvane's CFO in 2016?", "Edith Marsh"),
        ("Who is Norvane's former CFO?", "Edith Marsh"),
        ("How many employees does Cove Terminals have?", "320"),
        ("Who was the CFO of Norvane before Victor Anand?", "Edith Marsh"),
        ("In which city was Norvane headquartered in 2018?", "Dayton"),
        ("Who sat on Norvane's board in both February 2016 and February 2023?", ["Greta Lindahl"]),
        ("Which company did Norvane buy for $140 million?", "Marlin Pumps Ltd"),
        ("Which company did Norvane acquire in 2021?", "Kestrel Tools Ltd"),
        ("When did Norvane acquire Marlin Pumps?", "May 2022"),
        ("What percentage of Tern Logistics does Norvane own?", "30%"),
        ("Who ultimately owns Kestrel Blades?", "Norvane Industries, Inc."),
        ("Which supplier do both Norvane and Sable Motors use?", "Orrin Steel Corporation"),
        ("Are Norvane and Sable Motors headquartered in the same city?", "yes"),
        ("Is Kestrel Tools a subsidiary of Norvane?", "yes"),
        ("Does Norvane own Petrel Marine?", "no"),
        ("What was Norvane's revenue in 2022?", "$1,480 million"),
        ("How much did Norvane spend on R&D in 2021?", "$88 million"),
    ],
)
def test_operators_and_dates(group, question, expected):
    assert group.ask(question).short == expected


@pytest.mark.parametrize(
    "question",
    [
        "Who audits Sable Motors?",
        "Who audits Tern Logistics?",
        "Who audits Norvane Aerospace?",
        "Who is the CEO of Norvane?",
        "Who is the CFO of Marlin Pumps?",
        "Who was Norvane's CFO in 2005?",
        "What was Norvane's revenue in 2019?",
        "Who owns Norvane?",
        "How many employees does Brill Shipping have?",
        "Who owns Petrel Marine?",
        "Which company did Norvane buy for $900 million?",
        "Is Norvane a subsidiary of Kestrel Tools?",
        "What is the capital of Peru?",
    ],
)
def test_a_near_miss_gets_no_answer(group, question):
    answer = group.ask(question)
    assert (answer.short, answer.status in ("not_found", "partial"), bool(answer.gaps)) == (None, True, True)


def test_an_announced_deal_is_not_a_completed_one(demo):
    assert demo.ask("Which company did Harrowgate agree to buy?").short == "Larkspur Optics LLC"
    answer = demo.ask("When did Harrowgate complete its acquisition of Larkspur Optics?")
    assert answer.short is None
    assert "only planned" in answer.gaps[0]
    assert "agreed to acquire" in answer.citations[0].quote


def test_a_broken_chain_returns_the_hops_that_held_and_names_the_gap(demo):
    answer = demo.ask("Who is the CFO of Harrowgate's principal competitor?")
    assert (answer.status, answer.short) == ("partial", None)
    assert "CFO of Ostrander Marine Corporation" in answer.gaps[0]
    assert "Ostrander" in answer.citations[0].quote


def test_an_ambiguous_name_is_not_guessed(group):
    answer = group.ask("Who audits Corvid Holdings?")
    assert answer.short is None
    assert "Corvid Holdings Ltd" in answer.gaps[0] and "Corvid Holdings LLC" in answer.gaps[0]


def test_as_of_picks_the_facts_of_that_date(group):
    answers = [group.ask("Who is the CFO of Norvane?", as_of=date).short for date in ("2010", "2017-06", "2024-01-01")]
    assert answers == [None, "Edith Marsh", "Victor Anand"]
    assert set(group.facts(as_of="2017").query("relation == 'OFFICER_OF'").subject) == {"Edith Marsh"}


def test_where_limits_facts_and_passages(group):
    answer = group.ask("Who is the CFO of Norvane?", where={"id": "2016.txt"})
    assert answer.short == "Edith Marsh"
    assert {one.document_id for one in answer.passages + answer.citations} == {"2016.txt"}


@pytest.mark.parametrize(("budget", "hops"), [(Budget(hops=1), 1), (Budget(hops=0), 0), (Budget(seconds=0), 0)])
def test_the_budget_is_never_passed(demo, budget, hops):
    answer = demo.ask(CHAIN, budget=budget)
    assert (answer.status, answer.short, len(answer.trail)) == ("budget_spent", None, hops)
    assert "budget" in answer.gaps[-1]
    assert len(answer.citations) == hops


def test_stream_and_aask_give_what_ask_gives(demo):
    events = list(demo.stream(CHAIN))
    assert [event.kind for event in events] == ["plan", "hop", "hop", "answer"]

    async def in_a_running_loop():
        return [demo.ask(CHAIN), *await asyncio.gather(demo.aask(CHAIN), demo.aask(CHAIN))]

    assert {answer.text for answer in asyncio.run(in_a_running_loop())} == {events[-1].answer.text}


def test_an_empty_knowledge_base_finds_nothing(kb):
    answer = kb.ask(CHAIN)
    assert (answer.status, answer.short, answer.passages) == ("not_found", None, [])


def test_any_text_is_a_question_and_every_quote_is_verbatim(demo):
    chance = random.Random(0)
    words = """Who Which What When Is Are How many much the a of 's or and both that , ? ( ) " \\ $1 {0} \ufffc
        2024 same older more first parent CEO subsidiaries bought audits company before
        Harrowgate Tidewell Varga Ireland""".split()  # noqa: SIM905
    for _ in range(50):
        answer = demo.ask(" ".join(chance.choices(words, k=chance.randint(1, 12))), budget=Budget(hops=5))
        texts = {passage.chunk_id: passage.text for passage in answer.passages}
        assert all(citation.quote and citation.quote in texts[citation.chunk_id] for citation in answer.citations)
        assert answer.citations if answer.short else answer.gaps


def test_a_null_costs_a_column_of_integers_no_digit(demo):
    from hoptrail.agent.tools.truncation import bounded

    large = 2**53 + 1
    query = f"UNWIND [1, 2] AS n RETURN CASE WHEN n = 1 THEN {large} END AS large, CASE WHEN n = 1 THEN 7 END AS small"
    table = demo.cypher(query)
    assert int(table.large[0]) == large and list(table.large.isna()) == [False, True]
    assert list(table.dtypes) == ["Int64", "Int64"]
    assert str(bounded(demo.call_tool("cypher", {"query": query}), 1000)["rows"]) == f"[[{large}, 7], [None, None]]"
