import inspect
import json

import pytest
from claude_script import (
    AUDITOR,
    QUESTION,
    answer_with,
    in_turn,
)
from typer.testing import CliRunner

from hoptrail import Budget, Document, HoptrailError, KnowledgeBase
from hoptrail.interfaces.cli.main import app

CONTRACTS = {
    "supply.txt": "SUPPLY AGREEMENT\n\n9.2 Change of Control. Either party may end this Agreement if another person "
    "comes to own most of the other.\n\nThis Agreement is governed by the laws of the State of New York.",
    "loan.txt": "LOAN AGREEMENT\n\nUpon a change in control of the Borrower, the Lender may demand repayment at once."
    "\n\nGoverning Law. The governing law of this Agreement is the law of Ireland.",
    "lease.txt": "LEASE\n\nThe Tenant shall control pests, and may change the locks only with consent in writing.",
    "licence.txt": "LICENCE\n\nFor the avoidance of doubt, this licence contains no change of control provision.",
}
CLAUSE, LAW = "Which contracts have a change-of-control clause?", "What is the governing law?"


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    room = tmp_path_factory.mktemp("review") / "room"
    room.mkdir()
    for name, text in CONTRACTS.items():
        (room / name).write_text(text)
    (room / "scan.pdf").write_bytes(b"%PDF-1.4 torn")
    with KnowledgeBase(room.parent / "kb") as kb:
        kb.ingest([room, Document(id="blank", text="")])
        yield kb


def test_paths_run_either_way_with_quotes_and_never_through_a_place(demo):
    (path,) = demo.paths("Tidewell Charts GmbH", "Whitlock Grange LLP", limit=1).paths
    assert [link.relation for link in path][1:] == ["COMPETES_WITH", "AUDITED_BY"]
    assert all(link.citations for link in path)
    (siblings,) = demo.paths("Harrowgate Europe Limited", "Harrowgate Finance Limited").paths
    assert "Ireland" not in [link.object for link in siblings]
    assert demo.paths("Tidewell Charts GmbH", "Whitlock Grange LLP", max_hops=2).table.empty
    assert not demo.paths("Brightwater Sensors", "Harrowgate Holdings", relations=["ACQUIRED"], as_of="2020").paths
    with pytest.raises(HoptrailError, match="No entity is called 'Zed'"):
        demo.paths("Zed", "Tidewell Charts GmbH")


def test_a_timeline_tells_stated_dates_from_those_of_documents(demo):
    events = dict(demo.timeline("Harrowgate Holdings")[["event", "date"]].values)
    assert events["Harrowgate Holdings, Inc. acquired Brightwater Sensors, Inc."] == "2022-06-14"
    reported = dict(demo.timeline("Whitlock Grange")[["event", "date"]].values)
    assert reported == {"Reported: Ostrander Marine Corporation is audited by Whitlock Grange LLP": "2025-02-11"}
    assert list(events.values()) == sorted(events.values())
    assert "planned" in set(demo.profile("Larkspur Optics").table.modality)


def test_an_ending_in_a_timeline_cites_what_ended_it(kb):
    years = {"2020": "Vale LLP", "2023": "Crane LLP"}
    kb.ingest(Document(id=y, text=f"Acme Ltd is audited by {firm}.", metadata={"date": y}) for y, firm in years.items())
    assert "Crane" in kb.timeline("Vale LLP").set_index("date").quote["2023"]


def test_screening_overlooks_order_slips_and_forms_and_lists_the_misses(demo):
    names = ["OKONKWO, Rafael", "Ostrander Marine Ltd", "Quilon Castings", "I. Thackeray", "Zed Corp"]
    table = demo.screen(names).drop_duplicates("name")
    assert list(table.name) == names and table.match.iloc[-1] == "none"
    assert list(table.entity[:4]) == [
        "Rafael Okonkwo",
        "Ostrander Marine Corporation",
        "Quillon Castings Ltd",
        "Imogen Thackeray",
    ]
    assert "Quillon Castings Ltd" in table.quote.iloc[2] and table.match.iloc[1] == "near"


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("names.txt", "Acme, Inc.\r\n\r\nRené Roe\r\n".encode("utf-16")),
        ("names.csv", 'id;Full name\n1;Acme, Inc.\n2;"René Roe"\n'.encode("cp1252")),
        ("names.csv", b'\xef\xbb\xbf"Acme, Inc."\nRen\xc3\xa9 Roe'),
        ("names.jsonl", b'{"name": "Acme, Inc."}\n{"name": "Ren\\u00e9 Roe"}'),
    ],
)
def test_a_list_is_read_however_it_was_saved(demo, tmp_path, file, content):
    (tmp_path / file).write_bytes(content)
    assert list(demo.screen(tmp_path / file).name) == ["Acme, Inc.", "René Roe"]


@pytest.mark.parametrize("content", ["Company,Country\nOstrander,US", "First name,Last name\nImogen,Thackeray"])
def test_a_table_with_no_clear_column_is_refused_and_not_screened_as_clean(demo, tmp_path, content):
    (tmp_path / "names.csv").write_text(content)
    with pytest.raises(HoptrailError, match="several columns"):
        demo.screen(tmp_path / "names.csv")


def test_themes_are_cited_and_keep_to_the_scope(demo):
    answer = demo.ask("What are the main themes across these documents?")
    assert answer.status == "answered" and "Harrowgate Holdings" in answer.short[0] and demo.verify(answer).stands
    assert any("Ostrander" in title for title in demo.communities().title)
    narrow = demo.communities(where={"id": "demo_corpus/ostrander_press_release.txt"})
    assert {one.document_id for cited in narrow.citations for one in cited} == {
        "demo_corpus/ostrander_press_release.txt"
    }
    assert demo.ask("What is Brightwater Sensors about?").trail[0].tool != "themes"


def test_claude_has_the_themes_as_a_tool(claude, api):
    api.script["researcher"] = in_turn(("themes", {}), then=lambda it: answer_with(it.sources[0]["quote"])(it))
    answer = claude.ask("What are the main themes?")
    assert answer.trail[0].tool == "themes" and answer.citations


def test_a_review_covers_every_document_and_counts_the_unreadable(contracts):
    review = contracts.review([CLAUSE, LAW], progress=False)
    cells = {(cell.document_id[5:-4], cell.question): cell for cell in review.cells}

    assert {name for (name, asked), cell in cells.items() if asked == CLAUSE and cell.short} == {"supply", "loan"}
    assert cells["licence", CLAUSE].status == "partial" and cells["lease", LAW].status == "not_found"
    assert "Ireland" in cells["loan", LAW].short and "New York" in cells["supply", LAW].citations[0].quote
    assert all(one.document_id == cell.document_id for cell in review.cells for one in cell.citations)
    assert review.summary == "4 documents examined, 2 unreadable"
    assert [one.source for one in review.unreadable] == ["room/scan.pdf", "blank"]
    assert "Upon a change in control" in review.table.set_index("document").loc["room/loan.txt", CLAUSE]
    assert contracts.review(LAW, where={"id": "room/loan.txt"}, progress=False).examined == ["room/loan.txt"]


def test_a_question_for_an_absence_gets_no_yes_from_a_presence(contracts):
    questions = [CLAUSE.replace("have a", words) for words in ("have no", "do not have a")]
    cells = contracts.review(questions, where={"id": "room/supply.txt"}, progress=False).cells
    assert [cell.short for cell in cells] == [None, None] and cells[0].status == "partial"


def test_a_review_by_claude_keeps_to_its_cap(contracts, api):
    api.script["reviewer"] = {"cells": [{"column": 1, "citations": [], "answer": [], "confidence": 0}]}
    api.spends_all = True
    with KnowledgeBase(contracts.path, reasoner="claude") as kb:
        review = kb.review(CLAUSE, dollars=0.04, progress=False)
    assert 0 < api.dollars <= 0.04 and [one.status for one in review.cells][::3] == ["not_found", "budget_spent"]


def test_a_file_is_unreadable_until_it_is_mended_pruned_or_removed(kb, room):
    def unreadable():
        return [one.source for one in kb.review([], progress=False).unreadable]

    for name in "abc":
        (room / f"{name}.pdf").write_bytes(b"%PDF-1.4 torn")
    kb.ingest(room)
    (room / "a.pdf").write_text("Mended.")
    (room / "b.pdf").unlink()
    kb.ingest(room)
    assert unreadable() == ["room/b.pdf", "room/c.pdf"]
    kb.ingest(room, prune=True)
    assert unreadable() == ["room/c.pdf"]
    kb.remove("room/c.pdf")
    assert unreadable() == []


def test_a_batch_goes_on_where_it_stopped(claude, api, tmp_path):
    def interrupt(share, label):
        if share:
            raise KeyboardInterrupt

    questions, out = [QUESTION, "And who audits its parent?"], tmp_path / "answers.jsonl"
    with pytest.raises(KeyboardInterrupt):
        claude.ask_all(questions, out=out, progress=interrupt)
    out.write_text(out.read_text() + '{"key": "cut sh')
    assert list(claude.ask_all(questions, out=out, dollars=0, progress=False).status) == ["answered", "budget_spent"]
    assert list(claude.ask_all(questions, out=out, progress=False).short) == [AUDITOR] * 2 and len(api.requests) == 8

    (tmp_path / "notes.jsonl").write_text("my notes")
    with pytest.raises(HoptrailError, match="not a file of answers"):
        claude.ask_all(questions, out=tmp_path / "notes.jsonl")
    assert (tmp_path / "notes.jsonl").read_text() == "my notes"


def test_verify_follows_a_source_through_a_move_an_edit_and_a_removal(kb, tmp_path):
    text = "Acme Ltd is audited by Vale LLP."
    kb.ingest(Document(id="a", text=text))
    saved = kb.ask("Who audits Acme?").save(tmp_path / "answer.json")
    kept = kb.ask_all("Who audits Acme?", out=tmp_path / "all.jsonl", progress=False)
    states = [kb.verify(saved).sources[0].state]
    kb.ingest(Document(id="a", text=f"News. {text}"))
    states.append(kb.verify(saved).sources[0].state)
    kb.remove("a")
    states.append(kb.verify(saved).sources[0].state)
    assert not kb.verify(saved) and kept.short[0] == "Vale LLP"
    assert kb.ask_all("Who audits Acme?", out=tmp_path / "all.jsonl", progress=False).status[0] == "not_found"
    kb.ingest(Document(id="b", text=text))
    assert [*states, kb.verify(saved).sources[0].state] == ["unchanged", "edited", "gone", "moved"]
    assert not kb.verify(saved.read_text().replace("Vale", "Zed")).stands


def test_a_quote_does_not_stand_inside_a_longer_figure(kb):
    kb.ingest(Document(id="a", text="Acme Ltd is audited by Vale LLP for a fee of $30."))
    saved = kb.ask("Who audits Acme?").model_dump()
    saved["citations"][0]["quote"] = "a fee of $30"
    kb.ingest(Document(id="a", text="Acme Ltd is audited by Vale LLP for a fee of $300."))
    assert not kb.verify(saved).stands


@pytest.mark.parametrize("method", [KnowledgeBase.ask, KnowledgeBase.aask])
def test_the_options_of_a_question_can_be_inspected(method):
    assert inspect.signature(method).parameters == inspect.signature(KnowledgeBase.stream).parameters


def test_an_interrupted_question_keeps_its_trail(claude, api, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("hoptrail.retrieval.snapshot.Snapshot.cypher", interrupt)
    with pytest.raises(KeyboardInterrupt):
        claude.ask(QUESTION, budget=Budget())
    assert claude.last_answer.status == "interrupted" and [hop.tool for hop in claude.last_answer.trail] == [
        "neighbours"
    ]


def test_the_graph_goes_to_networkx(demo):
    graph = demo.to_networkx()
    assert len(graph) == len(demo.entities())
    assert graph.number_of_edges() == demo.facts().query("modality == 'asserted'").id.nunique()
    assert 60 in [percent for *_, percent in graph.edges(demo.entity("Tidewell Charts").id, data="percent")]


def test_the_commands(demo, tmp_path):
    def run(command, *arguments):
        result = CliRunner().invoke(app, [command, str(demo.path), *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    (tmp_path / "q.txt").write_text(QUESTION)
    assert json.loads(run("batch", tmp_path / "q.txt", "--json"))[0]["short"] == AUDITOR
    assert "documents examined" in run("review", "sonar arrays", "--out", tmp_path / "review.xlsx")
    assert "relation: AUDITED_BY" in run("paths", "Brightwater Sensors", "Pemberton & Vale LLP")
    assert "2022-06-14" in run("timeline", "Brightwater Sensors") and "Duluth" in run("profile", "Brightwater Sensors")
    assert json.loads(run("screen", "Imogen Thackeray", "--json"))[0]["match"] == "same"
    run("ask", QUESTION, "--out", tmp_path / "answer.json")
    assert "unchanged" in run("verify", tmp_path / "answer.json")
    run("export", tmp_path / "graph.graphml")
    assert "Tidewell" in (tmp_path / "graph.graphml").read_text()
